"""A private chat and a group, as their people use them."""

from tests.support.chats import seen, videos
from tests.support.stack import wait_until


def test_a_slow_download_shows_progress_and_can_be_cancelled_and_retried(stack, site):
    chat = stack.telegram.private_chat()
    slow = site.video("Slow", held=True, size_bytes=2_000_000)
    chat.send(slow.url)

    chat.press(chat.wait_for_message("% of 2.0 MB"), "Cancel")
    cancelled = chat.wait_for_message("Cancelled")
    slow.release()
    chat.press(cancelled, "Retry")

    chat.wait_for(lambda: seen(chat) == [("video", "Slow")])


def test_a_cancelled_download_goes_on_for_another_chat(stack, site):
    first, second = stack.telegram.private_chat(), stack.telegram.private_chat()
    slow, waits = site.video("Slow", held=True), stack.log().count('"link_leased"')
    first.send(slow.url)
    slow.wait_until_downloading()
    second.send(slow.url)
    wait_until(lambda: stack.log().count('"link_leased"') > waits)

    first.press(first.wait_for_message("Getting"), "Cancel")
    first.wait_for_message("Cancelled")
    waits = stack.log().count('"link_leased"')
    # The waiter polls once a second, so by its second poll the downloader has seen the Cancel.
    wait_until(lambda: stack.log().count('"link_leased"') >= waits + 2)
    slow.release()

    second.wait_for(lambda: seen(second) == [("video", "Slow")])
    assert (sum(it.is_download for it in slow.requests), videos(first)) == (1, [])


def test_a_group_gets_only_the_video_and_its_requester_can_delete_it(stack, site):
    group = stack.telegram.group(forum=True)
    topic, requester = group.add_topic(), stack.telegram.user()
    group.send(site.page("Article", sources=()).url, by=requester, topic_id=topic)
    group.send(f"{site.video('Skipped').url} #skip", by=requester, topic_id=topic)
    asked = group.send(site.video("Cats").url, by=requester, topic_id=topic)

    video = group.wait_for_message("Cats", kind="video")
    assert seen(group) == [("video", "Cats")]
    assert (video.reply_to_id, video.payload["message_thread_id"]) == (asked.id, topic)

    group.send("/delete", by=requester, reply_to=video, topic_id=topic)
    group.wait_for(lambda: not videos(group))
    assert seen(group) == []
