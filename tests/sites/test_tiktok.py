from urllib.parse import urlencode

import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.tiktok import TikTok

ANN = "Ann (@ann)\n"


@pytest.fixture
def tiktok(web):
    return TikTok(web)


def test_a_shared_video_plays(bot, tiktok):
    chat = ask(bot, tiktok.video("Dance").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], [f"{ANN}Dance"])


def test_a_mirrors_short_link_plays(bot, tiktok):
    assert titles(ask(bot, tiktok.video().share_url.replace("tiktok", "vxtiktok"))) == [
        f"{ANN}Dance"
    ]


@pytest.mark.parametrize("widths", [[100], [120, 100, 110]])
def test_a_slideshow_gives_its_pictures_and_on_request_its_sound(bot, tiktok, widths):
    post = tiktok.slideshow(*widths)
    post.mirrors[0][0].fail(403)
    chat = ask(bot, post.share_url)

    assert shown(chat) == widths
    assert caption(chat).startswith(f"{ANN}Slides")
    assert played(ask(bot, f"/audio {post.url}")) == [("audio", "aac", 2)]


def test_a_slideshows_files_are_the_originals(bot, tiktok):
    sent = ask(bot, f"/file {tiktok.slideshow(110, 100).url}").bot_messages()

    assert [it.kind for it in sent] == ["document"] * 2
    assert [it.path.read_bytes() for it in sent] == [films.jpeg(110), films.jpeg(100)]


def test_a_slideshow_that_names_no_pictures_is_not_its_music(bot, tiktok):
    assert "not a video" in only_text(ask(bot, tiktok.slideshow()))


def test_a_login_page_is_passed_if_it_names_the_video_and_else_is_a_block(bot, web, tiktok):
    named = f"https://www.tiktok.com/login?{urlencode({'redirect_url': tiktok.video().url})}"
    bare = web.redirect("https://vt.tiktok.com/ZS2/", "https://www.tiktok.com/login")

    assert titles(ask(bot, web.redirect("https://vt.tiktok.com/ZS1/", named))) == [f"{ANN}Dance"]
    assert "wants a login" in only_text(ask(bot, bare))


def test_a_wall_that_comes_and_goes_is_tried_again(bot, web, tiktok, measured):
    post = tiktok.video()
    tiktok.empty_pages = 2

    assert titles(ask(bot, post)) == [f"{ANN}Dance"]
    assert measured("ExtractorBroken") == []
