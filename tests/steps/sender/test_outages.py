"""Telegram is down or slow. Nothing is lost, and little is sent twice."""

from datetime import timedelta

import pytest

from clipferry.handlers import worker
from clipferry.steps.shared.dispositions import TIME_TO_REPORT_TIMEOUT
from clipferry_ops.simulator import Refusal
from clipferry_ops.template import Template
from tests.support.chats import ask, only_text, seen, titles


@pytest.fixture
def group(bot, telegram, site):
    """Its video is ready. It will be a new message, which a repeated call would duplicate."""
    group = telegram.group()
    group.send(site.video("Cats").url)
    bot.run("updates", "downloads")
    return group


def retry_for_hours(bot, hours):
    end = bot.now() + timedelta(hours=hours)
    while bot.now() < end and bot.step():
        bot.skip(minutes=10)


def test_a_long_outage_uses_up_no_tries_and_repeats_only_the_call_that_met_it(bot, telegram, group):
    other = telegram.private_chat()
    with telegram.outage():
        while not bot.deferrals:
            bot.step()
        other.send("/help")
        retry_for_hours(bot, 2)
    bot.run()

    assert seen(group) == [("video", "Cats")] * 2
    assert len(seen(other)) == 1


def test_a_text_is_not_sent_again_until_the_outage_is_over(bot, telegram):
    chat = telegram.private_chat()
    chat.send("/help")
    with telegram.outage():
        retry_for_hours(bot, 1)
    bot.run()
    pings = len(telegram.calls("getMyCommands"))
    ask(bot, "/help")

    assert len(seen(chat)) == 2
    assert len(telegram.calls("getMyCommands")) == pings


def test_a_video_that_is_never_confirmed_is_sent_twice_and_the_chat_is_told(bot, telegram, group):
    telegram.drop_reply("sendVideo", times=100)
    bot.run()

    assert titles(group) == ["Cats"] * 2
    assert "didn't confirm" in seen(group)[-1][1]


def test_server_errors_cannot_duplicate_and_so_have_more_tries(bot, telegram, group):
    telegram.fail(Refusal(500), "sendVideo", times=4)
    bot.run()

    assert seen(group) == [("video", "Cats")]


def test_a_status_that_became_the_video_unconfirmed_needs_no_word(bot, telegram, site):
    telegram.drop_reply("editMessageMedia", times=100)

    assert seen(ask(bot, site.video("Cats"))) == [("video", "Cats")]


def test_nothing_is_lost_while_the_bot_is_logged_out(bot, telegram, group):
    chat = telegram.private_chat()
    chat.send("/help")
    telegram.set_logged_out(True)
    retry_for_hours(bot, 1)
    telegram.set_logged_out(False)
    bot.run()

    assert seen(group) == [("video", "Cats")]
    assert only_text(chat)


def test_a_failure_is_counted_once_however_long_it_waits_to_be_told(bot, telegram, site, caplog):
    caplog.set_level("INFO", "clipferry")
    chat = telegram.private_chat()
    chat.send(site.status(404).url)
    bot.run("updates", "outbound")
    telegram.fail(Refusal.flood(1), "editMessageText", times=3)
    bot.run()
    chat.press(chat.bot_messages()[0], "Retry")
    bot.run("updates", "downloads")
    chat.block_bot()
    bot.run()

    events = [it.msg for it in caplog.records if it.msg in ("job_failed", "job_finished")]
    assert events == ["job_failed", "job_finished"] * 2


def test_an_update_waits_for_a_server_that_hangs_and_ends_before_its_timeout(
    bot, telegram, monkeypatch
):
    timeout = Template.load().resources("AWS::Serverless::Function")["WorkerFunction"]["Timeout"]
    assert timeout - TIME_TO_REPORT_TIMEOUT.total_seconds() > 2 * worker.TELEGRAM_CALL_SECONDS
    monkeypatch.setattr(worker, "TELEGRAM_CALL_SECONDS", 0.3)
    bot.configure()
    group = telegram.group()
    group.send("/settings")
    bot.run()
    hold = telegram.hold("getChatMember")
    group.press(group.bot_messages()[-1], "Captions: on")
    bot.step()
    hold.release()

    assert bot.deferrals[-1].reason == "telegram_ReadTimeout"
    bot.run()
    assert len(telegram.calls("editMessageText")) == 1
