import pytest

from tests.support.chats import ask, played, titles
from tests.support.stand_ins.vk import VK


@pytest.fixture
def vk(web):
    return VK(web)


@pytest.mark.parametrize(
    "start", ["vk.com/video", "vkvideo.ru/video", "vk.com/clip", "vk.ru/video"]
)
def test_a_shared_video_plays(bot, vk, start):
    chat = ask(bot, f"https://{start}{vk.video('Метель').id}")

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Метель"])


@pytest.mark.parametrize("host", ["vk.com", "vk.ru"])
def test_a_wall_post_gives_its_video(bot, vk, host):
    chat = ask(bot, f"https://{host}/wall{vk.wall_post(vk.video('Метель')).id}")

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Метель"])


def test_a_wall_post_gives_both_of_its_videos(bot, vk):
    chat = ask(bot, vk.wall_post(vk.video(seconds=2), vk.video(seconds=3)))

    # yt-dlp collects a post's videos in a set, so their order differs between processes.
    assert sorted(played(chat)) == [("video", "h264+aac", 2), ("video", "h264+aac", 3)]
    assert titles(chat)[0].startswith("Film club")
