"""Guest mode: a mention of the bot in a chat that it is not in."""

import pytest

from tests.support.chats import ask, only_text, seen

MENTION = "@clipferry_bot"


@pytest.fixture(autouse=True)
def guest_mode(bot, telegram):
    telegram.set_guest_mode(True)


def test_a_mention_in_reply_gives_the_video_there_and_never_in_a_chat_with_that_id(
    bot, telegram, site
):
    bot.configure(StorageChatId=telegram.channel().id)
    ours = telegram.group()
    guest = telegram.guest_chat(chat_id=ours.id)
    link = guest.send(site.video("Cats").url)
    guest.send(MENTION, reply_to=link)
    guest.send(f"{MENTION} /audio 0:01-0:02", reply_to=link)
    bot.run()
    guest.send("ask @other_bot about it", reply_to=guest.bot_messages()[0])
    bot.run()

    assert seen(guest) == [("video", "Cats"), ("audio", "Cats")]
    assert seen(ours) == seen(telegram.private_chat(guest.user)) == []


def test_without_a_storage_chat_only_a_known_video_can_be_sent(bot, telegram, site):
    guest, video = telegram.guest_chat(), site.video("Cats")
    guest.send(f"{MENTION} {video.url}")
    bot.run()
    assert "in private first" in only_text(guest)

    ask(bot, video)
    guest.send(f"{MENTION} {video.url}")
    bot.run()
    assert seen(guest)[1:] == [("video", "Cats")]


def test_a_stranger_is_refused_although_an_allowed_group_has_that_id(bot, telegram, site):
    ours, video = telegram.group(), site.video("Cats")
    bot.configure(Access="allowlist", AdminIds=ours.user.id, StorageChatId=telegram.channel().id)
    ours.send("/allow")
    guest = telegram.guest_chat(chat_id=ours.id)
    guest.send(f"{MENTION} {video.url}")
    bot.run()

    assert (only_text(guest), video.requests) == ("This bot is private.", [])


def test_a_mention_with_no_link_says_how_to_use_it(bot, telegram):
    guest = telegram.guest_chat()
    guest.send(f"hello {MENTION}")
    bot.run()

    assert "in a reply to a link" in only_text(guest)


def test_a_mistyped_range_gets_a_hint_in_place_of_the_whole_video(bot, telegram, site):
    guest = telegram.guest_chat()
    guest.send(f"{MENTION} /audio {site.video('Cats').url} 0:02-0:01")
    bot.run()

    assert "“0:02-0:01”" in only_text(guest)
