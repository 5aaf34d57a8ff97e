from datetime import timedelta

import pytest

from clipferry.domain.operations import PAUSE_ID, Pause, Probe
from clipferry.steps.downloader.dry_run import DryRun, try_link
from clipferry.steps.shared.records import update_record
from clipferry_ops.simulator import Refusal
from tests.support.chats import ask, methods, only_text, seen, titles


def probe(bot):
    bot.enqueue("updates", Probe(id=-1, at=bot.now()))
    bot.run()
    bot.skip(minutes=5)


def pause(bot, *, is_on):
    table = bot.scheduler.table
    stored = table.get(Pause, PAUSE_ID) or Pause(since=bot.now())
    update_record(table, stored, lambda it: it.switched(is_on=is_on, now=bot.now()))


def test_probes_edit_one_message_and_replace_it_if_it_is_deleted(bot, telegram, measured):
    chat = telegram.private_chat()
    bot.configure(ProbeChatId=chat.id)
    probe(bot), probe(bot)
    assert methods(chat) == ["sendMessage", "editMessageText"]

    chat.delete(chat.bot_messages()[0])
    probe(bot)
    assert "passed" in only_text(chat)
    assert len(measured("ProbeSeconds")) == 3


def test_a_probe_that_does_not_reach_telegram_neither_passes_nor_waits(bot, telegram, measured):
    with telegram.outage():
        probe(bot)

    assert (measured("ProbeSeconds"), bot.deferrals) == ([], [])
    assert measured("Retries", method="getMyCommands") == [1]


def test_a_pause_holds_new_links_for_as_long_as_it_lasts(bot, telegram, site):
    known, new, chat = site.video("Known"), site.video("New"), telegram.private_chat()
    ask(bot, known)
    pause(bot, is_on=True)
    chat.send(f"{new.url} {known.url}")
    bot.run("updates", "outbound")
    bot.step("downloads")
    bot.skip(hours=3)
    bot.tick()
    bot.run("outbound")
    assert ["paused" in seen(chat)[0][1], titles(chat), new.requests] == [True, ["Known"], []]

    pause(bot, is_on=False)
    bot.run()
    assert titles(chat) == ["Known", "New"]


@pytest.mark.parametrize("status", [None, 403])
def test_a_trial_tells_all_and_leaves_nothing(bot, backend, site, status):
    link = site.status(status) if status else site.video("Cats")
    verdict = try_link(bot.downloader, DryRun(url=link.url), bot.now() + timedelta(minutes=1))

    assert (verdict.failure, verdict.media is None) == (status and "blocked", bool(status))
    assert any("generic" in line for line in verdict.log)
    assert (backend.items(), "put" in bot.effects) == ([], False)


def test_what_happens_is_measured(bot, telegram, site, measured):
    video = site.video("Cats")
    telegram.fail(Refusal.flood(1), "sendMessage")
    for text in (video, video, site.status(404), "/help", "/planted"):
        ask(bot, text)

    size = [len(video.files["Cats.mp4"])]
    assert size <= measured("BytesFetched") < [2 * size[0]], "The resolve reads the file's start"
    assert measured("BytesUploaded") == size
    names = ("JobsBegun", "JobsFinished", "CacheHits", "ActiveChats")
    assert [sum(measured(name)) for name in names] == [3, 3, 1, 5]
    assert measured("Errors", type="request") == measured("FloodWaits", method="sendMessage") == [1]
    assert measured("Commands", command="help") == [1]
    assert measured("Commands", command="planted") == []


def test_help_and_start_outlast_a_revoked_token(bot, telegram):
    chat = telegram.private_chat()
    telegram.revoke_token()
    chat.send("/start"), chat.send("/help")
    bot.run("updates")
    assert bot.deferrals == []

    telegram.restore_token()
    bot.run()
    assert len(seen(chat)) == 2
