from urllib.parse import urlencode

import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.tiktok import TikTok


@pytest.fixture
def tiktok(web):
    return TikTok(web)


def test_a_shared_video_plays(bot, tiktok):
    chat = ask(bot, tiktok.video("Dance").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Dance"])


def test_a_mirrors_short_link_plays(bot, tiktok):
    assert titles(ask(bot, tiktok.video().share_url.replace("tiktok", "vxtiktok"))) == ["Dance"]


def test_a_slideshow_is_not_a_video(bot, tiktok):
    assert "slideshow" in only_text(ask(bot, tiktok.slideshow().share_url))


def test_a_login_page_is_passed_if_it_names_the_video_and_else_is_a_block(bot, web, tiktok):
    named = f"https://www.tiktok.com/login?{urlencode({'redirect_url': tiktok.video().url})}"
    bare = web.redirect("https://vt.tiktok.com/ZS2/", "https://www.tiktok.com/login")

    assert titles(ask(bot, web.redirect("https://vt.tiktok.com/ZS1/", named))) == ["Dance"]
    assert "wants a login" in only_text(ask(bot, bare))


def test_a_wall_that_comes_and_goes_is_tried_again(bot, web, tiktok, measured):
    post = tiktok.video()
    tiktok.empty_pages = 2

    assert titles(ask(bot, post)) == ["Dance"]
    assert measured("ExtractorBroken") == []
