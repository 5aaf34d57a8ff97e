"""Promises 1 and 2: nothing is lost, and duplicates are harmless."""

from itertools import count

import pytest

from tests.support.chats import seen, titles

# After these, Telegram has a new message of which we have no record yet: the one window.
NEW_MESSAGES = {"send_text", "send_media"}


@pytest.mark.parametrize("kind", ["private_chat", "group"])
def test_the_video_arrives_whichever_side_effect_is_a_functions_last(bot, telegram, site, kind):
    for last in count(1):
        chat = getattr(telegram, kind)()
        chat.send(site.video("Cats").url)
        bot.effects.clear()
        bot.kill_after(last)
        bot.run()
        if len(bot.effects) < last:
            break

        effect = bot.effects[last - 1]
        assert "Cats" in titles(chat), (last, effect)
        is_edit = (kind, effect) == ("private_chat", "send_media")
        assert len(seen(chat)) == (2 if effect in NEW_MESSAGES and not is_edit else 1), last
    assert last > 12


def test_a_failure_is_explained_whichever_side_effect_is_a_functions_last(bot, telegram, site):
    for last in count(1):
        chat = telegram.private_chat()
        chat.send(site.status(404).url)
        bot.effects.clear()
        bot.kill_after(last)
        bot.run()
        if len(bot.effects) < last:
            break

        assert "not found" in seen(chat)[-1][1], last
    assert last > 8


def test_repeating_every_update_and_message_changes_nothing(bot, backend, telegram, site):
    chat, video = telegram.private_chat(), site.video("Cats")
    for text in ("/help", video.url, site.status(404).url):
        chat.send(text)
    delivered = []
    while bot.step():
        delivered += [message for message in bot.queued if message not in delivered]
    calls, items = len(telegram.calls()), backend.items()

    bot.skip(hours=1)  # Long past the time for which SQS drops a repeat.
    for update in telegram.updates():
        telegram.push_update(update)
    bot.queued += delivered
    bot.run()

    assert len(seen(chat)) == 3
    assert (len(telegram.calls()), video.downloads) == (calls, 1)
    assert all(item in items for item in backend.items())
