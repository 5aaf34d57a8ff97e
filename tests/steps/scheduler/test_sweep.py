import pytest

from tests.support.chats import only_text, seen, titles


@pytest.fixture
def chat(telegram, site):
    chat = telegram.private_chat()
    chat.send(site.video("Cats").url)
    return chat


def lose_all_messages(bot):
    bot.queued.clear()


def test_a_job_whose_message_is_gone_is_queued_again(bot, chat):
    bot.run("updates", "outbound")
    lose_all_messages(bot)
    bot.skip(minutes=119)
    bot.tick()
    assert bot.queued == []

    bot.skip(minutes=2)
    bot.tick(), bot.tick()
    assert [it.queue for it in bot.queued] == ["downloads", "outbound"], "However many fire"
    bot.run()
    assert seen(chat) == [("video", "Cats")]


def test_a_job_that_has_waited_for_a_week_is_ended_and_can_be_retried(bot, chat):
    bot.run("updates", "outbound")
    lose_all_messages(bot)
    bot.skip(days=7)
    bot.tick()
    bot.run()
    assert "gave up" in only_text(chat)

    chat.press(chat.bot_messages()[0], "Retry")
    bot.run()
    assert seen(chat) == [("video", "Cats")]


def test_a_video_whose_delivery_was_lost_is_still_sent(bot, chat):
    bot.run("updates", "downloads")
    lose_all_messages(bot)
    bot.skip(hours=3)
    bot.tick()
    bot.run()

    assert titles(chat) == ["Cats"]


def test_a_scheduler_that_dies_leaves_the_task_to_the_next(bot, chat):
    bot.run("updates", "outbound")
    lose_all_messages(bot)
    bot.skip(days=7)
    bot.kill_after(1)
    bot.tick(), bot.tick()
    bot.run()

    assert "gave up" in only_text(chat)
