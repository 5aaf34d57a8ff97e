import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.threads import Threads


@pytest.fixture
def threads(web):
    return Threads(web)


@pytest.mark.parametrize("domain", ["threads.com", "threads.net"])
def test_a_shared_video_plays_under_the_posts_text(bot, threads, measured, domain):
    chat = ask(bot, threads.video("Sun & sea").share_url.replace("threads.com", domain))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Sun & sea"])
    assert measured("ProfileBroken", site="threads.com") == []


def test_a_post_of_pictures_is_not_a_video(bot, threads):
    assert "not a video" in only_text(ask(bot, threads.picture().share_url))
