from itertools import count, dropwhile
from unittest.mock import patch

import pytest

from clipferry.domain.broadcasts import Control
from clipferry.domain.chat.updates import Origin
from clipferry_ops.simulator import Refusal
from tests.support.bugs import StagedBug
from tests.support.chats import press, seen


@pytest.fixture
def admin(bot, telegram):
    chat = telegram.private_chat()
    bot.configure(AdminIds=chat.id)
    return chat


@pytest.fixture
def chats(bot, telegram, admin):
    chats = [telegram.private_chat(), telegram.private_chat(), telegram.group()]
    for chat in chats:
        chat.send("/start")
    bot.run()
    return chats


def preview(bot, admin, text="News", when=""):
    admin.send(f"/broadcast {when}", reply_to=admin.send(text))
    bot.run()
    return admin.bot_messages()[-1]


def now_shown(admin, panel):
    return next(message for message in admin.bot_messages() if message.id == panel.id)


def copies(chats, text="News"):
    return [seen(chat).count(("text", text)) for chat in chats]


def finish(bot):
    for _ in range(2):
        bot.run()
        bot.tick()
    bot.run()


def broadcast(bot, admin, text="News"):
    panel = preview(bot, admin, text)
    admin.press(panel, "Send")
    finish(bot)
    return now_shown(admin, panel)


def test_nothing_goes_out_before_the_preview_is_confirmed_and_then_at_once(bot, admin, chats):
    panel = preview(bot, admin)
    bot.tick()
    bot.run()
    assert "Chats: 4. It will take about 0:00:01." in panel.text
    assert copies(chats) == [0, 0, 0]

    assert [press(bot, admin, panel, "Send") for _ in range(2)] == [None, "Please wait…"]
    bot.run()
    assert copies(chats) == [1, 1, 1]


def test_each_recipient_has_its_status_in_the_report(bot, telegram, admin, chats):
    sent, blocked, failed = chats
    telegram.fail(Refusal(403, "bot was blocked by the user"), chat=blocked)
    failed.deny("text")
    panel = broadcast(bot, admin)
    assert "done\nSent 2, blocked 1, failed 1, skipped 0, pending 0." in panel.text

    admin.press(panel, "Report")
    bot.run()
    header, *rows = admin.bot_messages()[-1].path.read_text().splitlines()
    assert header == "chat_id,status,reason"
    assert {
        f"{sent.id},sent,",
        f"{blocked.id},blocked,blocked_by_user",
        f"{failed.id},failed,no_rights",
    } < set(rows)


def test_the_admin_is_told_of_a_report_that_cannot_be_made(bot, admin, chats):
    admin.press(broadcast(bot, admin), "Report")
    with patch("clipferry.steps.sender.broadcasts.report_lines", side_effect=StagedBug):
        bot.run()

    assert "went wrong on my side" in admin.bot_messages()[-1].text
    assert len(bot.dead_letters) == 1


def test_a_user_who_blocked_the_bot_is_skipped_until_they_return(bot, telegram, admin, chats):
    user = chats[0]
    telegram.fail(Refusal(403, "bot was blocked by the user"), chat=user)
    broadcast(bot, admin, "One")
    broadcast(bot, admin, "Two")
    user.unblock_bot()
    broadcast(bot, admin, "Three")

    assert [text for _, text in seen(user)[1:]] == ["Three"]


def test_an_opt_out_holds_for_a_given_list_and_past_forget(bot, admin, chats):
    user = chats[0]
    broadcast(bot, admin, "One")
    assert "No more" in press(bot, user, user.bot_messages()[-1], "Unsubscribe")
    user.send("/forget")
    broadcast(bot, admin, "Two")
    broadcaster = bot.worker.broadcaster
    broadcaster.control(broadcaster.draft("b", "Two", chat_ids=[user.id]), Control.CONFIRM)
    finish(bot)
    assert copies([user], "Two") == [0]

    user.send("/subscribe")
    broadcast(bot, admin, "Three")
    assert copies([user], "Three") == [1]


def test_a_pause_holds_what_is_queued_and_a_resume_sends_it(bot, admin, chats):
    panel = preview(bot, admin)
    admin.press(panel, "Send")
    bot.run("updates", "outbound")
    bot.step("broadcasts")
    press(bot, admin, now_shown(admin, panel), "Pause")
    finish(bot)
    assert sum(copies(chats)) == 1

    admin.press(now_shown(admin, panel), "Resume")
    finish(bot)
    assert copies(chats) == [1, 1, 1]


@pytest.mark.parametrize("how", ["button", "deleting the message"])
def test_a_cancelled_broadcast_sends_no_more(bot, admin, chats, how):
    panel = preview(bot, admin)
    press(bot, admin, panel, "Send")
    if how == "button":
        press(bot, admin, panel, "Cancel")
    else:
        admin.delete(admin.messages()[0])
    finish(bot)

    assert copies(chats) == [0, 0, 0]
    assert "cancelled" in now_shown(admin, panel).text


def test_a_scheduled_broadcast_goes_once_at_its_time(bot, admin, chats):
    admin.press(preview(bot, admin, when="+2h"), "Send")
    finish(bot)
    assert copies(chats) == [0, 0, 0]

    bot.skip(hours=2, seconds=5)
    bot.tick(), bot.tick()
    finish(bot)
    assert copies(chats) == [1, 1, 1]


@pytest.mark.parametrize("when", ["soon", "2020-01-01 10:00", "+31d", "+0m"])
def test_a_bad_time_gets_the_usage(bot, admin, when):
    assert "Reply to any message" in preview(bot, admin, when=when).text


def test_only_admins_may_broadcast(bot, admin, chats):
    panel, user = preview(bot, admin), chats[0]
    data = panel.buttons["Send"]["callback_data"]
    assert "Only an admin" in press(bot, user, user.bot_messages()[0], data=data)
    assert preview(bot, user).buttons == {}


def test_a_chat_that_becomes_known_behind_the_cursor_does_not_hold_it_up(bot, telegram, admin):
    panel = preview(bot, admin)
    press(bot, admin, panel, "Send")
    late = telegram.group()
    late.send("/start")
    finish(bot)

    assert copies([late]) == [1]
    assert "done" in now_shown(admin, panel).text


def test_only_two_minutes_worth_is_queued_at_a_time(bot, admin):
    bot.configure(PaceOverallPerSecond=2)
    broadcaster = bot.worker.broadcaster
    draft = broadcaster.draft("b", "News", chat_ids=range(1, 2501))
    broadcaster.control(draft, Control.CONFIRM)
    queued = []
    while bot.queued:
        bot.tick()
        assert len(bot.queued) <= 120 + 100
        queued += [bot.queued.pop(0).group for _ in bot.queued[:-1] or bot.queued[:]]
        if len(queued) > 2400:
            break

    assert queued == [str(number) for number in range(1, len(queued) + 1)]


def test_nobody_is_missed_whichever_side_effect_is_a_functions_last(bot, admin, chats):
    for last in count(1):
        text = f"News {last}"
        panel = preview(bot, admin, text)
        admin.press(panel, "Send")
        bot.effects.clear()
        bot.kill_after(last)
        finish(bot)
        bot.after_effect = lambda *_: None
        if len(bot.effects) < last:
            break

        assert min(copies(chats, text)) == 1, last
        assert max(copies(chats, text)) == 1 or bot.effects[last - 1] == "copy", last
        assert "done" in now_shown(admin, panel).text, last
    assert last > 20


def test_losing_the_chat_that_it_copies_from_blames_no_recipient(bot, telegram, admin, chats):
    source, broadcaster = telegram.channel(), bot.worker.broadcaster
    post = Origin.chat(source.id).but(message_id=source.send("News").id)
    source.block_bot()
    telegram.fail(Refusal(403, "bot was kicked from the channel chat"), "copyMessage")
    broadcaster.control(broadcaster.draft("b", post), Control.CONFIRM)
    finish(bot)

    assert "Sent 4, blocked 0" in broadcast(bot, admin, "Later").text


def test_a_429_in_a_private_chat_holds_the_whole_broadcast(bot, telegram, admin, chats):
    telegram.fail(Refusal.flood(3600), "copyMessage", chat=admin)
    broadcast(bot, admin)

    calls = telegram.calls("copyMessage")
    refused, *later = (call.time for call in dropwhile(lambda it: it.ok, calls))
    assert (len(later), min(later) - refused >= 3600) == (3, True)


def test_a_flood_slows_a_broadcast_that_goes_only_to_groups(bot, telegram, admin):
    groups = [telegram.group() for _ in range(5)]
    for group in groups:
        group.send("/start")
    bot.run()
    telegram.fail(Refusal.flood(3600), "copyMessage", times=5)
    broadcast(bot, admin)

    refused = [call.time for call in telegram.calls("copyMessage") if not call.ok]
    assert copies(groups) == [1] * 5
    assert refused[-1] - refused[0] >= 1 + 2 + 4 + 8


def test_a_groups_slow_mode_holds_only_that_group(bot, telegram, admin, chats):
    *others, group = chats
    group.set_slow_mode(3600)
    group.send("/help")
    broadcast(bot, admin)

    refused, sent = (call.time for call in group.calls("copyMessage"))
    waits = [call.time - refused for chat in others for call in chat.calls("copyMessage")]
    assert copies(chats) == [1, 1, 1]
    assert 0 < max(waits) < 600 < sent - refused


def test_the_preview_warns_that_only_one_item_of_an_album_is_sent(bot, admin):
    assert "album" not in preview(bot, admin).text
    admin.send("/broadcast", reply_to=admin.send_file("photo", album_id="1"))
    bot.run()

    assert "Only this one item" in admin.bot_messages()[-1].text
