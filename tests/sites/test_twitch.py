import pytest

from tests.support.chats import ask, played, titles
from tests.support.stand_ins.twitch import Twitch


@pytest.mark.parametrize(
    "link",
    [
        "https://clips.twitch.tv/{}?tt_content=url&tt_medium=clips_api",
        "https://www.twitch.tv/ann/clip/{}?filter=clips&range=7d&sort=time",
    ],
)
def test_a_shared_clip_plays(bot, web, link):
    chat = ask(bot, link.format(Twitch(web).clip("Last second win").slug))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Last second win"])
