"""GroupMembers: the members of an allowed group, in their private chats."""

from types import SimpleNamespace

import pytest

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.telegram.responder import TelegramResponder
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.steps.worker.members import MAX_GROUPS_ASKED
from clipferry_ops.simulator import Refusal
from tests.steps.test_broadcasts import copies, finish, preview
from tests.support.chats import member, seen, titles
from tests.support.people import store_old_profile


@pytest.fixture
def order(bot, telegram):
    admin = telegram.private_chat()
    bot.configure(Access="allowlist", AdminIds=admin.id, GroupMembers="on")

    def order(command):
        admin.send(command)
        bot.run()

    return order


@pytest.fixture
def group(telegram, order):
    group = telegram.group()
    order(f"/allow {group.id}")
    return group


def is_served(bot, user):
    chat = bot.telegram.private_chat(user)
    chat.send("hello")
    bot.run()
    return "I see no link" in seen(chat)[-1][1]


def test_a_member_who_never_wrote_there_is_served_until_they_leave(bot, telegram, site, group):
    user = member(bot, group)
    chat = telegram.private_chat(user)
    chat.send(site.video("Cats").url)
    bot.run()
    assert titles(chat) == ["Cats"]
    assert not is_served(bot, telegram.user())
    assert bot.worker.broadcaster.draft("a", "News").recipients == 2

    group.remove_member(user)
    assert not is_served(bot, user)
    assert bot.worker.broadcaster.draft("b", "News").recipients == 1


def test_it_is_off_by_default_and_asks_telegram_nothing(bot, group):
    bot.configure(Access="allowlist")

    assert not is_served(bot, member(bot, group))
    assert group.calls() == []


@pytest.mark.parametrize("what", ["user", "group", "bot"])
def test_a_removal_ends_it_at_once(bot, order, group, what):
    user = member(bot, group)
    assert is_served(bot, user)
    if what == "bot":
        group.block_bot()
    else:
        order(f"/remove {user.id if what == 'user' else group.id}")

    assert not is_served(bot, user)


def test_a_channel_and_a_group_that_is_not_allowed_let_nobody_in(bot, telegram, order):
    channel, group, user = telegram.channel(), telegram.group(), telegram.user()
    order(f"/allow {channel.id}")
    channel.add_member(user)
    group.send("/help", by=user)

    assert not is_served(bot, user)


def test_a_stranger_costs_few_calls_and_writing_in_a_group_finds_it(bot, backend, telegram, order):
    first, *others = [telegram.group() for _ in range(MAX_GROUPS_ASKED + 1)]
    for group in (first, *others):
        store_old_profile(backend, group.id, standing="allowed")
    bot.stop_clock()
    user = member(bot, first)
    assert [is_served(bot, user) for _ in range(2)] == [False, False]
    assert len(telegram.calls("getChatMember")) == MAX_GROUPS_ASKED

    first.send("/help", by=user)
    assert is_served(bot, user)
    assert len(telegram.calls("getChatMember")) == MAX_GROUPS_ASKED + 1


def test_one_who_joins_after_a_refusal_is_served_a_minute_later(bot, telegram, group):
    user = telegram.user()
    assert not is_served(bot, user)
    group.add_member(user)
    bot.skip(seconds=60)

    assert is_served(bot, user)


def test_an_outage_delays_a_member_and_does_not_refuse_them(bot, telegram, group):
    telegram.fail(Refusal(502, "Bad Gateway"), "getChatMember")

    assert is_served(bot, member(bot, group))


@pytest.mark.parametrize(
    ("answer", "is_member"),
    [
        ({"status": "creator"}, True),
        ({"status": "restricted", "is_member": True}, True),
        ({"status": "restricted", "is_member": False}, False),
        ({"status": "kicked"}, False),
    ],
)
def test_telegrams_statuses(answer, is_member):
    responder = TelegramResponder(SimpleNamespace(call=lambda *_: answer))

    assert responder.is_member(-1, 1) is is_member


@pytest.mark.parametrize(
    ("change", "count", "received"),
    [("remove", 3, [0, 1, 1]), ("off", 2, [0, 0, 1]), ("remove_later", 4, [0, 1, 1])],
)
def test_a_broadcast_passes_over_former_members(bot, telegram, change, count, received):
    admin, groups = telegram.private_chat(), [telegram.group(), telegram.group()]
    bot.configure(Access="allowlist", AdminIds=admin.id, GroupMembers="on")
    for group in groups:
        admin.send(f"/allow {group.id}")
    users = [member(bot, it) for it in (*groups, groups[0])]
    assert all(is_served(bot, it) for it in users)
    admin.send(f"/allow {users[2].id}")
    if change == "remove":
        admin.send(f"/remove {groups[0].id}")
    elif change == "off":
        bot.configure(Access="allowlist", AdminIds=admin.id, GroupMembers="off")
    panel = preview(bot, admin)
    assert f"Chats: {count}." in panel.text
    if change == "remove_later":
        admin.send(f"/remove {groups[0].id}")
    admin.press(panel, "Send")
    finish(bot)

    assert copies([telegram.private_chat(it) for it in users]) == received


def test_only_the_first_stranger_causes_a_scan(bot, telegram, group, monkeypatch):
    assert not is_served(bot, telegram.user())
    monkeypatch.setattr(DynamoTable, "unlisted", lambda *_, **__: pytest.fail("It scanned again."))

    assert not is_served(bot, telegram.user())


def test_one_who_was_refused_stops_waiting_once_a_group_lets_them_in(bot, telegram, group):
    user = telegram.user()
    assert not is_served(bot, user)
    group.send("/help", by=user)

    assert is_served(bot, user)
    assert not bot.worker.table.get(ChatProfile, str(user.id)).is_waiting
