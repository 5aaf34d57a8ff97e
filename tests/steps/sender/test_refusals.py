"""Telegram refuses a call. The video takes another way if there is one, or the chat hears why."""

import pytest

from clipferry_ops.simulator import Refusal
from tests.support.chats import ask, methods, only_text, seen, titles, uploads

UNKNOWN = Refusal(400, "SOMETHING_NEW")


def test_after_an_unknown_refusal_of_the_edit_a_new_message_replaces_the_status(
    bot, telegram, site
):
    telegram.fail(UNKNOWN, "editMessageMedia")
    chat = ask(bot, site.video("Cats"))

    assert methods(chat) == ["sendMessage", "editMessageMedia", "sendVideo", "deleteMessage"]
    assert seen(chat) == [("video", "Cats")]


def test_a_failure_is_told_although_its_status_cannot_be_edited(bot, telegram, site):
    telegram.fail(UNKNOWN, "editMessageText", times=100)

    assert "(ref " in only_text(ask(bot, site.status(404)))


def test_after_an_unknown_refusal_of_a_file_id_the_album_is_uploaded_once_more(bot, telegram, site):
    """The refused call has spent the chat's burst, so the upload must first wait in the queue."""
    post = site.post("Cats", site.video("One"), site.video("Two"))
    ask(bot, post)
    bot.configure(PaceChatBurst=1, PaceChatPerMinute=1)
    telegram.fail(UNKNOWN, "sendMediaGroup")
    chat = ask(bot, post)

    assert (len(titles(chat)), len(uploads(chat))) == (2, 1)


def test_a_chat_that_refuses_everything_leaves_the_file_id_to_others(bot, telegram, site):
    video, odd = site.video("Cats"), telegram.private_chat()
    ask(bot, video)
    telegram.fail(UNKNOWN, "sendVideo", chat=odd, times=100)
    odd.send(video.url)
    bot.run()
    later = ask(bot, video)

    assert [bool(call.uploads) for call in odd.calls("sendVideo")] == [False, True]
    assert "wouldn't take it" in only_text(odd)
    assert (titles(later), uploads(later)) == (["Cats"], [])


def test_an_inline_message_that_refuses_the_video_says_so(bot, telegram, site):
    bot.configure(StorageChatId=telegram.channel().id)
    chat = telegram.private_chat()
    query = chat.inline_query(site.video("Cats").url)
    bot.run()
    query.choose()
    telegram.fail(UNKNOWN, "editMessageMedia", times=100)
    bot.run()

    (placeholder,) = chat.messages()
    assert "wouldn't take it" in placeholder.text


def test_an_album_to_a_user_who_blocked_the_bot_is_no_failure(bot, telegram, site, caplog):
    caplog.set_level("INFO", "clipferry")
    chat = telegram.private_chat()
    chat.send(site.post("Cats", site.video("One"), site.video("Two")).url)
    bot.run("updates", "outbound")
    chat.block_bot()
    bot.run()

    assert methods(chat) == ["sendMessage", "sendMediaGroup"]
    assert "job_failed" not in [it.msg for it in caplog.records]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_topic_that_is_not_found_is_reached_by_a_reply_or_not_at_all(
    bot, telegram, site, is_deleted
):
    forum = telegram.group(forum=True)
    forum.lose_topic(topic_id := forum.add_topic())
    asked = forum.send(site.video("Cats").url, topic_id=topic_id)
    if is_deleted:
        forum.delete(asked)
    bot.run()

    places = [(it.kind, it.payload["message_thread_id"]) for it in forum.bot_messages()]
    assert places == ([] if is_deleted else [("video", topic_id)])


def test_a_missing_right_is_named_for_what_it_is(bot, telegram, site):
    group, video = telegram.group(), site.video("Cats")
    group.deny("audio", "document")
    for text in (f"/audio {video.url}", f"/file {video.url}"):
        group.send(text)
    bot.run()

    assert [text.partition(" in this chat")[0] for _, text in seen(group)] == [
        f"I'm not allowed to send {what}" for what in ("music", "files")
    ]
