import pytest

from tests.support.chats import ask, played, titles
from tests.support.stand_ins.tiktok import TikTok


@pytest.fixture
def tiktok(web):
    return TikTok(web)


def test_a_shared_video_plays(bot, tiktok):
    chat = ask(bot, tiktok.video("Dance").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Dance"])
