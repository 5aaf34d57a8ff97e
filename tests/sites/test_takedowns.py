"""On the big sites, a takedown reaches every link that would deliver the video."""

import pytest

from tests.support.chats import ask, only_text
from tests.support.operator import operator_of, store_as_format_1
from tests.support.stand_ins.instagram import Instagram
from tests.support.stand_ins.tiktok import TikTok
from tests.support.stand_ins.x import X


@pytest.fixture
def take_down(bot, tmp_path):
    def take_down(link):
        operator.run("cache", "remove", link, "--bar")
        kinds = {it["pk"]["S"].partition("#")[0] for it in bot.backend.items()}
        assert not kinds & {"link", "blob", "upload"}

    with operator_of(bot, tmp_path) as operator:
        yield take_down


def is_refused(bot, text):
    return "taken that video down" in only_text(ask(bot, text))


def test_a_post_is_taken_down_with_the_links_to_its_items(bot, web, take_down):
    x = X(web)
    post = x.tweet("Look", x.video(2), x.video(3)).url
    ask(bot, f"/audio {post}/video/2")

    take_down(post)

    assert is_refused(bot, f"/audio {post}/video/2")
    assert is_refused(bot, f"{post}/video/1")


def test_an_item_is_taken_down_with_the_post_that_holds_it(bot, web, take_down):
    post = Instagram(web).carousel(2, None, 3).url
    ask(bot, post)

    take_down(f"{post}?img_index=3")

    assert is_refused(bot, post)


def test_what_format_1_holds_under_a_short_link_is_found(bot, web, take_down):
    video = TikTok(web).video("Dance")
    ask(bot, f"/audio {video.share_url}")
    store_as_format_1(bot)

    take_down(video.url)

    assert is_refused(bot, f"/audio {video.share_url}")
