import json

import pytest

from clipferry.adapters.formats import encode
from clipferry.adapters.telegram.updates import read_update
from clipferry.domain.chat.admins import LINK_PREFIX
from clipferry.domain.views.wording import LANGUAGES
from clipferry.steps.shared.admins import read_admins
from clipferry.steps.worker import admin_link
from tests.support.chats import ask, only_text, press, seen, titles
from tests.support.people import start_command, store_old_profile

WELCOME, STALE = "now an admin", "has been used or has expired"


@pytest.fixture
def start(bot, backend):
    bot.configure(Access="allowlist")
    return start_command(backend)


def answer(bot, chat, text, **options):
    chat.send(text, **options)
    bot.run()
    return seen(chat)[-1][1]


def admin_ids(bot):
    return read_admins(bot.worker.table).user_ids


def test_whoever_opens_it_approves_broadcasts_and_has_no_limits(bot, telegram, site, start):
    bot.configure(Access="allowlist", DailyLinks=1)
    admin = ask(bot, start)
    assert WELCOME in only_text(admin)

    stranger = ask(bot, "hello")
    assert press(bot, admin, admin.bot_messages()[-1], "Approve") is None
    bot.run()
    assert "You can use me now" in seen(stranger)[-1][1]
    assert "Chats: 2." in answer(bot, admin, "/broadcast", reply_to=admin.send("News"))

    video, group = site.video("Cats"), telegram.group(admin.user)
    answer(bot, admin, video.url)
    answer(bot, group, video.url)
    assert titles(admin) + titles(group) == ["Cats", "Cats"]
    assert "links 2, delivered 2" in answer(bot, admin, "/stats")
    assert "don't know that command" in answer(bot, stranger, "/stats")


def test_it_works_once(bot, start):
    first, second = ask(bot, start), ask(bot, start)

    assert STALE in only_text(second)
    assert STALE in answer(bot, first, start)
    assert admin_ids(bot) == (first.id,)


def test_of_two_who_read_it_unused_one_wins(bot, start, monkeypatch):
    unused = read_admins(bot.worker.table)
    monkeypatch.setattr(admin_link, "read_admins", lambda _: unused)
    first, second = ask(bot, start), ask(bot, start)

    assert (WELCOME in only_text(first), STALE in only_text(second)) == (True, True)
    assert admin_ids(bot) == (first.id,)


def test_a_crash_and_a_repeated_update_end_in_one_welcome(bot, telegram, start):
    bot.kill_after(1, "save")
    admin = ask(bot, start)
    telegram.push_update(telegram.updates()[-1])
    bot.run()

    assert WELCOME in only_text(admin)


def test_a_voided_mistyped_or_expired_link_makes_no_admin(bot, backend, start):
    newer = start_command(backend)
    stored_hash = read_admins(bot.worker.table).link.hashed
    for text in (start, newer[:-1], newer + "0", f"/start {stored_hash}"):
        assert STALE in only_text(ask(bot, text))
    bot.skip(minutes=61)

    assert STALE in only_text(ask(bot, newer))
    assert admin_ids(bot) == ()


def test_only_opening_it_in_private_uses_it(bot, telegram, start):
    group, chat = telegram.group(), telegram.private_chat()
    chat.forward(group.send(start))
    chat.edit(chat.send("hello"), start)
    bot.run()

    assert admin_ids(bot) == ()
    assert WELCOME in answer(bot, chat, start)


def test_its_secret_passes_ingress_nowhere(bot, backend, telegram, start, logged):
    secret = start.partition(LINK_PREFIX)[2]
    url = f"https://t.me/a_bot?start={LINK_PREFIX}{secret}"
    chat = telegram.private_chat()
    chat.send(start)
    chat.send("/video", reply_to=chat.send(url))
    chat.send("here", entities=[{"type": "text_link", "offset": 0, "length": 4, "url": url}])
    chat.inline_query(url)
    telegram.group().send(start)
    queued = [encode(read_update(json.dumps(it).encode(), bot.now())) for it in telegram.updates()]
    bot.run()

    assert admin_ids(bot) == (chat.id,)
    assert all(LINK_PREFIX in it for it in queued)
    assert secret[:12] not in str([queued, backend.items(), logged()])


def test_an_admin_outlasts_forget_and_the_expiry_of_their_profile(bot, start):
    admin = ask(bot, start)
    answer(bot, admin, "/forget")
    bot.skip(days=401)
    stranger = ask(bot, "hello")

    assert f"(user {stranger.id}) wants" in seen(admin)[-1][1]
    assert "An admin" in answer(bot, admin, f"/lookup {admin.id}")


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_stats_speak_the_admins_language(bot, telegram, language):
    admin = telegram.private_chat(telegram.user(language_code=language))
    bot.configure(AdminIds=admin.id)
    words = LANGUAGES[language]

    nothing = words.stats_counts.format(links=0, delivered=0, size="0.0", failed=0)
    assert answer(bot, admin, "/stats").count(nothing) == 3
    assert "/stats" in words.admin_help


def test_one_who_asked_before_there_was_an_admin_is_announced_at_their_next_message(bot, start):
    stranger, admin = ask(bot, "hello"), ask(bot, start)
    answer(bot, stranger, "hello")

    assert f"(user {stranger.id}) wants" in seen(admin)[-1][1]


def test_it_lifts_a_removal_and_a_later_one_says_how_to_revoke(bot, backend, telegram, start):
    admin = telegram.private_chat()
    store_old_profile(backend, admin.id, standing="removed")
    answer(bot, admin, start)

    assert "Chats: 1." in answer(bot, admin, "/broadcast", reply_to=admin.send("News"))
    assert f"clipferry admin revoke {admin.id}" in answer(bot, admin, f"/remove {admin.id}")
