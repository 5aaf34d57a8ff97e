import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.vimeo import Vimeo


@pytest.fixture
def vimeo(web):
    return Vimeo(web)


def test_a_shared_video_plays(bot, vimeo):
    chat = ask(bot, vimeo.video("Short film").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Short film"])


def test_an_unlisted_video_plays_only_for_a_link_with_its_hash(bot, vimeo):
    video = vimeo.video("Rough cut", unlisted_hash="0a1b2c3d4e")

    chat = ask(bot, video.share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Rough cut"])
    for guess in (video.id, f"{video.id}/ffffffffff"):
        assert "not found" in only_text(ask(bot, f"https://vimeo.com/{guess}"))


def test_the_operators_cookies_are_tried_where_the_player_knows_no_video(bot, web, vimeo, log_in):
    log_in("vimeo.com", "vimeo", "member")
    ask(bot, "https://vimeo.com/7")

    assert [request.cookies.get("vimeo") for request in web.requests[:2]] == [None, "member"]
