import pytest

from tests.support.chats import seen, titles, uploads
from tests.support.media import boxes, streams


@pytest.mark.parametrize("kind", ["video", "page", "hls", "dash"])
def test_a_link_becomes_a_playable_video(stack, site, kind):
    chat = stack.telegram.private_chat()
    chat.send(getattr(site, kind)("Cats").url)
    video = chat.wait_for_message(kind="video")

    assert seen(chat) == [("video", "Cats")]
    assert [stream["codec_name"] for stream in streams(video.path)] == ["h264", "aac"]
    assert boxes(video.path).index("moov") < boxes(video.path).index("mdat")
    shown = video.payload["video"]
    assert (shown["width"], shown["height"], shown["duration"]) == (160, 90, 3)


def test_links_are_found_however_they_are_written(stack, site):
    chat = stack.telegram.private_chat()
    hidden = {"type": "text_link", "offset": 5, "length": 4, "url": site.video("Hidden").url}
    chat.send(
        f"😀😀 this and 🎬{site.video('Bare').url.removeprefix('http://')}", entities=[hidden]
    )
    chat.send(f"Look: {site.video('Caption').url}", photo=True)

    chat.wait_for(lambda: len(titles(chat)) == 3)
    assert titles(chat) == ["Hidden", "Bare", "Caption"]


def test_simultaneous_requests_share_one_resolve_one_download_and_one_upload(stack, site):
    """Promise 5."""
    video = site.video("Viral", held=True)
    chats = [stack.telegram.private_chat() for _ in range(5)]
    for chat in chats:
        chat.send(video.url)
    video.wait_until_downloading()
    for chat in chats:
        chat.wait_for_message("Getting")
    video.release()

    for chat in chats:
        chat.wait_for_message("Viral", kind="video")
    assert len(video.requests) == 1
    assert len(uploads(*chats)) == 1
