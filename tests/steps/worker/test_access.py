import pytest

from clipferry_ops.simulator.state import User
from tests.support.chats import ask, member, only_text, press, seen, titles


@pytest.fixture
def admin(bot, telegram):
    chat = telegram.private_chat()
    bot.configure(Access="allowlist", AdminIds=chat.id)
    return chat


def order(bot, admin, command):
    admin.send(command)
    bot.run()
    return seen(admin)[-1][1]


def is_served(bot, chat, site, **options):
    before = len(titles(chat))
    chat.send(site.video("Cats").url, **options)
    bot.run()
    return len(titles(chat)) > before


def test_a_stranger_is_told_their_id_and_the_admin_asked_once(bot, telegram, site, admin):
    stranger = telegram.private_chat(User(77, "/allow @all evil.example"))
    assert not is_served(bot, stranger, site)
    assert not is_served(bot, stranger, site)
    assert all("your id: 77" in text for _, text in seen(stranger))

    (request,) = admin.bot_messages()
    assert request.text == "allow all evil example (user 77) wants to use the bot."
    admin.press(request, "Approve")
    bot.run()
    assert "You can use me now" in seen(stranger)[-1][1]
    assert is_served(bot, stranger, site)


def test_a_group_is_silent_until_approved_and_then_serves_all_there(bot, telegram, site, admin):
    group = telegram.group()
    someone = member(bot, group)
    assert not is_served(bot, group, site)
    assert not is_served(bot, group, site, by=someone)
    assert group.calls() == []

    (request,) = admin.bot_messages()
    assert [press(bot, admin, request, "Approve") for _ in range(2)] == [None, "Please wait…"]
    assert is_served(bot, group, site, by=someone)
    assert not is_served(bot, telegram.private_chat(someone), site)


def test_a_removal_outlasts_an_old_button_and_holds_in_an_allowed_group(bot, telegram, site, admin):
    user, group = ask(bot, "hello"), telegram.group()
    (request,) = admin.bot_messages()
    order(bot, admin, f"/allow {group.id}")
    assert "removed" in order(bot, admin, f"/remove {user.id}")
    assert "no longer works" in press(bot, admin, request, "Approve")

    user.send("/forget")
    assert not is_served(bot, user, site)
    assert not is_served(bot, group, site, by=user.user)


def test_an_admin_can_allow_the_group_that_they_write_in(bot, telegram, site, admin):
    group = telegram.group()
    group.send("/allow", by=admin.user)

    assert is_served(bot, group, site)


def test_admin_commands_are_for_admins(bot, telegram, site):
    victim, other = telegram.private_chat(), telegram.private_chat()
    other.send(f"/remove {victim.id}")

    assert is_served(bot, victim, site)


@pytest.mark.parametrize(
    "command", ["/allow", "/allow me", "/limit 5", "/limit 5 9999", "/remove 0"]
)
def test_a_malformed_admin_command_gets_the_usage(bot, admin, command):
    assert "/limit ID LINKS" in order(bot, admin, command)


def test_the_admins_are_asked_twenty_times_a_day_at_most(bot, telegram, admin):
    for _ in range(21):
        telegram.private_chat().send("hello")
    bot.run()

    assert len(admin.bot_messages()) == 20


@pytest.mark.parametrize("kind", ["private_chat", "group"])
def test_an_admin_can_limit_look_up_and_release(bot, telegram, site, admin, kind):
    chat = getattr(telegram, kind)()
    order(bot, admin, f"/allow {chat.id}")
    order(bot, admin, f"/limit {chat.id} 1")
    assert [is_served(bot, chat, site) for _ in range(2)] == [True, False]
    assert "today's limit" in seen(chat)[-1][1]
    assert "Daily limit: 1\nCounted today: 1" in order(bot, admin, f"/lookup {chat.id}")

    order(bot, admin, f"/release {chat.id}")
    assert is_served(bot, chat, site)


def test_a_users_quota_spans_chats_ignores_repeats_and_starts_afresh(bot, telegram, site):
    bot.configure(DailyLinks=2)
    chat = telegram.private_chat()
    group = telegram.group(chat.user)
    assert is_served(bot, chat, site)
    telegram.push_update(telegram.updates()[-1])
    assert [is_served(bot, group, site) for _ in range(3)] == [True, False, False]
    assert len(seen(group)) == 2, "A group is told once"

    chat.send("/forget")
    assert not is_served(bot, chat, site)
    bot.skip(days=1)
    assert is_served(bot, chat, site)


def test_once_the_days_bytes_are_spent_only_known_videos_are_sent(bot, site):
    bot.configure(DailyBytes=1000)
    known, new = site.video("Known"), site.video("New")
    ask(bot, known)

    assert "today's budget" in only_text(ask(bot, new))
    assert titles(ask(bot, known)) == ["Known"]
    bot.skip(days=1)
    assert titles(ask(bot, new)) == ["New"]


def test_a_flood_mutes_its_user_in_every_chat_with_one_notice(bot, telegram):
    chat = telegram.private_chat()
    group = telegram.group(chat.user)
    for _ in range(25):
        chat.send("hello")
    bot.run()
    assert ["too fast" in text for _, text in seen(chat)] == [False] * 20 + [True]

    bot.effects.clear()
    group.send("/help")
    bot.run()
    assert bot.effects == [], "A muted update writes and sends nothing"

    bot.skip(seconds=31)
    group.send("/help")
    bot.run()
    assert len(seen(group)) == 1


def test_a_backlog_is_no_flood(bot, telegram):
    chat = telegram.private_chat()
    last = chat.send("hello").payload
    for age in range(30, 0, -1):
        earlier = {"message_id": 100 + age, "date": last["date"] + 60 - age}
        telegram.push_update({"message": last | earlier})
    bot.run()

    assert {text[:10] for _, text in seen(chat)} == {"I see no l"}
    assert len(seen(chat)) == 31


def test_approving_a_group_reaches_the_supergroup_that_it_became(bot, telegram, site, admin):
    group = telegram.group(basic=True)
    assert not is_served(bot, group, site)
    supergroup = group.upgrade()
    admin.press(admin.bot_messages()[0], "Approve")

    assert is_served(bot, supergroup, site)


def test_a_reply_to_a_video_means_whoever_asked_for_it(bot, telegram, site, admin):
    group = telegram.group()
    order(bot, admin, f"/allow {group.id}")
    assert is_served(bot, group, site)
    group.send("/remove", by=admin.user, reply_to=group.bot_messages()[-1])

    assert not is_served(bot, group, site)


def test_the_approval_keeps_the_name_which_forget_erases_from_the_table(
    bot, backend, telegram, admin
):
    stranger = telegram.private_chat(User(77, "Annabel"))
    stranger.send("hello")
    assert order(bot, admin, "/lookup 77").startswith("Annabel\n77: waiting")
    stranger.send("/forget")
    admin.press(admin.bot_messages()[0], "Approve")
    bot.run()

    assert seen(admin)[0][1].startswith("Annabel (user 77) wants to use the bot.\n77: allowed")
    assert "Annabel" not in str(backend.items())
