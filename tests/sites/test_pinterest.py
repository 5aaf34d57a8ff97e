import pytest

from tests.support.chats import ask, played, titles
from tests.support.stand_ins.pinterest import Pinterest


@pytest.fixture
def pinterest(web):
    return Pinterest(web)


def test_a_shared_video_plays(bot, pinterest):
    chat = ask(bot, pinterest.video("Origami").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Origami"])


def test_a_short_link_is_followed_only_as_far_as_the_pins_address(bot, pinterest, web):
    chat = ask(bot, pinterest.video("Origami").share_url)

    assert (titles(chat), web.asked(r"www\.pinterest\.com/pin/.*")) == (["Origami"], [])
