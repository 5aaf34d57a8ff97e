"""Promise 1, with real processes."""

import json
from uuid import uuid4

import pytest

from tests.support.chats import history, seen
from tests.support.stack import wait_until


def test_the_video_arrives_after_kill_9_of_the_downloader_and_of_the_sender(stack, site):
    chat, video = stack.telegram.private_chat(), site.video("Cats", held=True, size_bytes=5_000_000)
    with stack.telegram.hold(chat=chat, mid_upload=True) as upload:
        chat.send(video.url)
        video.wait_until_downloading()
        stack.kill("DownloaderFunction")
        chat.wait_for_message("attempt 2 of 3", timeout=60)
        video.release()

        upload.wait_until_begun(60)
        stack.kill("SenderFunction")

    arrived = chat.wait_for_message(kind="video", timeout=60)
    assert seen(chat) == [("video", "Cats")]
    assert arrived.path.read_bytes() == video.files["Cats.mp4"]


def test_a_download_longer_than_its_lease_is_not_started_twice(stack, site):
    chat, waiter = stack.telegram.private_chat(), stack.telegram.private_chat()
    video = site.video("Long", held=True)
    chat.send(video.url)
    video.wait_until_downloading()
    waits = stack.log("DownloaderFunction").count("link_leased")
    waiter.send(video.url)
    # Each wait is a second or more, and the stack's leases last six.
    wait_until(lambda: stack.log("DownloaderFunction").count("link_leased") > waits + 7)
    video.release()

    assert not any("retrying" in it for it in history(chat.wait_for_message(kind="video")))
    waiter.wait_for_message(kind="video")
    assert len(video.requests) == 1


@pytest.mark.parametrize("queue", ["Updates", "Outbound"])
def test_a_corrupt_message_is_set_aside_and_its_chat_goes_on(stack, queue):
    chat, body = stack.telegram.private_chat(), json.dumps({"v": 1, "noise": uuid4().hex})
    stack.aws("sqs").send_message(
        QueueUrl=stack.resources[f"{queue}Queue"],
        MessageBody=body,
        MessageGroupId=str(chat.id),
        MessageDeduplicationId=uuid4().hex,
    )
    chat.send("/start")

    chat.wait_for_message("Send me a link")
    assert stack.dead_letters(f"{queue}DeadLetters") == [body]
