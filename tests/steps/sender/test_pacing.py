from datetime import timedelta

import pytest

from clipferry.steps.sender.pacing import MAX_CHAT_SLEEP_SECONDS
from clipferry_ops.simulator import Refusal
from tests.support.chats import ask, member, seen, titles, videos
from tests.support.pipeline import UNPACED


@pytest.fixture
def admin(bot, backend, telegram):
    """Sets the template's own pace, against a Telegram that enforces its limits.

    Telegram counts a call when it has all arrived. With a running clock, an upload that took 0.1 s
    longer than a later one would leave its window late, and earn that one a 429.
    """
    bot.stop_clock()
    chat = telegram.private_chat()
    bot.configure(AdminIds=chat.id, **{name: backend.template.parameters[name] for name in UNPACED})
    telegram.set_flood_limits(True)
    return chat


def refused(telegram):
    return [call for call in telegram.calls() if not call.ok]


def test_a_flooded_group_keeps_its_order_meets_no_429_and_holds_no_sender(bot, telegram, admin):
    group = telegram.group()
    asked = [group.send("/help", by=member(bot, group)).id for _ in range(45)]
    bot.run()

    assert [message.reply_to_id for message in group.bot_messages()] == asked
    assert refused(telegram) == []
    assert {deferral.reason for deferral in bot.deferrals} == {"paced"}
    assert max(bot.slept_seconds, default=0) <= MAX_CHAT_SLEEP_SECONDS + 0.01


def test_an_album_counts_once_an_item(bot, telegram, site, admin):
    post, group = site.post("Cats", *(site.video(str(n)) for n in range(8))), telegram.group()
    for _ in range(4):
        group.send(post.url)
    bot.run()

    assert (len(videos(group)), refused(telegram)) == (32, [])


def test_the_operator_can_give_a_chat_its_own_pace_or_none(bot, telegram, admin):
    telegram.set_flood_limits(False)
    group = telegram.group()

    def minutes_for_five_replies(pace):
        admin.send(f"/pace {group.id} {pace}")
        bot.run()
        bot.skip(minutes=2)
        bot.deferrals.clear()
        for _ in range(5):
            group.send("/help")
        bot.run()
        return sum(it.delay.total_seconds() for it in bot.deferrals) / 60

    assert minutes_for_five_replies("2") > 1.9
    assert minutes_for_five_replies("none") == 0


@pytest.mark.parametrize("refusal", [Refusal.flood, Refusal.upload_flood])
def test_every_sender_waits_out_a_429_of_fifteen_hours(bot, telegram, site, admin, refusal):
    chat = ask(bot, "/start")
    telegram.fail(refusal(15 * 3600), "sendVideo", chat=chat)
    admin.send("/broadcast", reply_to=admin.send("News #skip"))
    chat.send(site.video("Cats").url)
    bot.run("updates", "downloads")
    bot.step("outbound"), bot.step("outbound")
    admin.press(admin.bot_messages()[-1], "Send")

    for message in bot.queued:  # SQS cannot hide a message for that long.
        message.visible_at = min(message.visible_at, bot.now() + timedelta(hours=11))
    bot.run()

    first, *later = (call.time for call in chat.calls()[2:])
    assert min(later) - first >= 15 * 3600
    assert sorted(text for _, text in seen(chat)[1:]) == ["Cats", "News #skip"]


def test_a_day_with_a_revoked_token_loses_nothing(bot, telegram, site):
    chat, started = telegram.private_chat(), bot.now()
    telegram.revoke_token()
    chat.send(site.video("Cats").url)
    while bot.now() - started < timedelta(days=1):
        bot.step()
        if len(bot.deferrals) % 40 == 0:
            bot.tick()
    telegram.restore_token()
    bot.run()

    assert (titles(chat), len(seen(chat))) == (["Cats"], 1)
    assert len(bot.deferrals) < 200, "Far within the 1,000 receives that a message has"
