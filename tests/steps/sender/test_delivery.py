from datetime import timedelta

import pytest

from clipferry_ops.simulator import Refusal
from tests.support.chats import methods, only_text, seen, titles
from tests.support.media import boxes


@pytest.fixture
def chat(telegram, site):
    chat = telegram.private_chat()
    chat.send(site.video("Cats").url)
    return chat


@pytest.mark.parametrize("refusal", [Refusal.flood, Refusal.upload_flood])
def test_a_flood_answer_is_waited_out_however_often_it_comes(bot, telegram, chat, refusal):
    telegram.fail(refusal(7), "editMessageMedia", times=8)
    bot.run()

    assert seen(chat) == [("video", "Cats")]
    assert [deferral.delay for deferral in bot.deferrals] == [timedelta(seconds=7)] * 8


def test_an_outage_is_waited_out(bot, telegram, chat):
    bot.run("updates", "downloads")
    telegram.fail(Refusal(502), times=30)
    bot.run()

    assert seen(chat) == [("video", "Cats")]


def test_a_file_that_telegram_keeps_failing_on_holds_its_chat_only_briefly(bot, telegram, chat):
    telegram.fail(Refusal(500), "editMessageMedia", times=100)
    bot.run()

    assert "wouldn't take it" in only_text(chat)
    assert sum((it.delay for it in bot.deferrals), timedelta()) < timedelta(minutes=3)


def test_a_lost_reply_to_the_edit_makes_no_duplicate(bot, telegram, chat):
    telegram.drop_reply("editMessageMedia")
    bot.run()

    assert seen(chat) == [("video", "Cats")]


def test_the_video_arrives_although_its_status_and_its_link_were_deleted(bot, chat):
    bot.run("updates", "outbound")
    for message in chat.messages():
        chat.delete(message)
    bot.run()

    assert seen(chat) == [("video", "Cats")]


def test_a_slow_job_arrives_as_a_new_message_so_that_it_notifies(bot, chat):
    bot.run("updates", "outbound")
    bot.skip(seconds=61)
    bot.run()

    assert methods(chat) == ["sendMessage", "sendVideo", "deleteMessage"]
    assert seen(chat) == [("video", "Cats")]


def test_a_user_who_blocked_the_bot_costs_no_retries(bot, chat):
    bot.run("updates", "outbound")
    chat.block_bot()
    bot.run()

    assert methods(chat) == ["sendMessage", "editMessageMedia"]
    assert bot.deferrals == []


def test_a_group_gets_only_the_video_as_a_reply_in_its_topic(bot, telegram, site):
    group = telegram.group(forum=True)
    topic = group.add_topic()
    asked = group.send(site.video("Cats").url, topic_id=topic)
    bot.run()

    (video,) = group.bot_messages()
    assert (video.reply_to_id, video.payload["message_thread_id"]) == (asked.id, topic)
    assert methods(group) == ["sendVideo"]


def test_a_title_stays_text_and_links_to_its_source(bot, telegram, site):
    title = '😀 <b>"a" & *b*</b> _c_ /start'
    chat, page = telegram.private_chat(), site.page(title.replace("/", "\\"))
    chat.send(page.url)
    bot.run()

    (video,) = chat.bot_messages()
    (link,) = (entity for entity in video.entities if entity["type"] == "text_link")
    assert titles(chat) == [title.replace("/", "\\")]
    assert (link["url"], link["length"]) == (page.url, len(title) + 1)


def test_a_video_and_its_thumbnail_come_back_whole_from_one_object(bot, backend, chat, site):
    backend.empty_bucket()
    bot.run()

    (video,) = chat.bot_messages()
    assert backend.aws.client("s3").list_objects_v2(Bucket=backend.bucket)["KeyCount"] == 1
    assert boxes(video.path)[-1] == "free"
    thumbnail = video.file.thumbnail_path.read_bytes()
    assert (thumbnail[:2], thumbnail[-2:]) == (b"\xff\xd8", b"\xff\xd9")
