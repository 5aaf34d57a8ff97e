"""Whom a broadcast to everyone reaches, and what the admin is told about the others."""

from datetime import timedelta

import pytest

from clipferry.domain.broadcasts import Control
from clipferry.domain.chat.chat_profiles import AUDIENCE, UNREACHED_USERS, ChatProfile
from clipferry.domain.records import NEVER
from clipferry.steps.shared.broadcasts import report_lines
from clipferry.steps.shared.relisting import relist_profiles
from clipferry.steps.worker import broadcasts
from clipferry_ops.simulator import Refusal
from tests.steps.test_broadcasts import broadcast, copies, finish, preview
from tests.support.chats import ask
from tests.support.people import store_old_profile


@pytest.fixture
def admin(bot, telegram):
    chat = telegram.private_chat()
    bot.configure(Access="allowlist", AdminIds=chat.id)
    return chat


def test_the_approved_get_it_without_writing_again(bot, telegram, admin):
    by_button, by_command, waiting = (ask(bot, "/start") for _ in range(3))
    group, direct, silent = telegram.group(), telegram.direct_messages(), telegram.private_chat()
    group.send("/start")
    direct.send("/start")
    group.send("/start", by=silent.user)
    bot.run()
    admin.press(admin.bot_messages()[0], "Approve")
    for chat in (by_command, group, direct, silent):
        admin.send(f"/allow {chat.id}")
    panel = broadcast(bot, admin)

    assert copies([by_button, by_command, group, waiting, direct, silent]) == [1, 1, 1, 0, 0, 0]
    assert "failed 0" in panel.text
    assert "cannot be reached: 1." in panel.text


def test_those_approved_under_the_first_release_get_it(bot, backend, telegram, admin, monkeypatch):
    started, silent, removed = chats = [telegram.private_chat() for _ in range(3)]
    store_old_profile(backend, started.id, standing="allowed", active_on="2026-12-01")
    store_old_profile(backend, silent.id, standing="allowed")
    store_old_profile(backend, removed.id, standing="removed", active_on="2026-12-01")
    monkeypatch.setattr(broadcasts, "_TIME_TO_RELIST", timedelta())  # As if they were thousands.
    panel = preview(bot, admin)
    admin.press(panel, "Send")
    finish(bot)

    assert "cannot be reached: 1." in panel.text
    assert copies(chats) == [1, 0, 0]
    assert "relisting" in {it.reason for it in bot.deferrals}


def test_a_table_of_several_pages_is_gone_through_once(bot, backend):
    table = bot.worker.table
    for peer_id in range(1, 6):
        store_old_profile(backend, peer_id, standing="allowed", padding="x" * 300_000)
    assert table.unlisted(ChatProfile)[1]

    assert relist_profiles(table, bot.now, deadline=NEVER)
    store_old_profile(backend, 6, standing="allowed")
    assert relist_profiles(table, bot.now, deadline=NEVER)
    assert (table.count(UNREACHED_USERS), table.count(AUDIENCE)) == (5, 0)


def test_the_report_says_why_each_was_not_sent(bot, backend, telegram):
    deleted, unstarted, opted_out = (telegram.private_chat() for _ in range(3))
    telegram.fail(Refusal(403, "user is deactivated"), chat=deleted)
    telegram.fail(Refusal(403, "bot can't initiate conversation with a user"), chat=unstarted)
    store_old_profile(backend, opted_out.id, is_opted_out=True)
    broadcaster = bot.worker.broadcaster
    draft = broadcaster.draft("b", "News", chat_ids=[deleted.id, unstarted.id, opted_out.id, 5])
    running = broadcaster.control(draft, Control.CONFIRM)
    bot.run()

    assert "".join(report_lines(bot.worker.table, running)).split()[1:] == [
        f"{deleted.id},blocked,account_deleted",
        f"{unstarted.id},blocked,not_started",
        "5,failed,chat_gone",
        f"{opted_out.id},skipped,unsubscribed",
    ]
