import pytest

from tests.support.chats import ask, played, seen
from tests.support.stand_ins.soundcloud import PREVIEW_SECONDS, SoundCloud


@pytest.fixture
def soundcloud(web):
    return SoundCloud(web)


@pytest.mark.parametrize("link", ["share_url", "short_url"])
def test_a_shared_track_plays_and_its_caption_is_only_its_title(bot, soundcloud, link):
    chat = ask(bot, getattr(soundcloud.track("Night drive"), link))

    assert (played(chat), seen(chat)) == ([("audio", "mp3", 2)], [("audio", "Night drive")])


def test_a_preview_says_that_it_is_one(bot, soundcloud):
    chat = ask(bot, soundcloud.paid_track("Hit single").share_url)

    assert played(chat) == [("audio", "mp3", PREVIEW_SECONDS)]
    ((_, caption),) = seen(chat)
    assert caption.startswith("Hit single")
    assert "preview" in caption.lower()
