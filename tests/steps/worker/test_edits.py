"""Editing a link withdraws what it had asked for."""

import pytest

from tests.support.chats import only_text, seen


@pytest.fixture(params=["private_chat", "group"])
def chat(request, telegram):
    return getattr(telegram, request.param)()


def test_a_fixed_link_loses_its_error_message_even_after_other_links(bot, chat, site):
    message = chat.send(site.video("Broken").fail(404).url)
    bot.run()
    assert "not found" in only_text(chat)
    chat.send(site.video("Other").url)
    bot.run()

    chat.edit(message, site.video("Fixed").url)
    bot.run()
    assert seen(chat) == [("video", "Other"), ("video", "Fixed")]


def test_a_link_that_is_edited_out_is_not_fetched_until_it_returns(bot, chat, site):
    video = site.video("Cats")
    message = chat.send(video.url)
    bot.run("updates", "outbound")
    chat.edit(message, "never mind")
    bot.run("updates")
    bot.run()
    assert (seen(chat), video.requests) == ([], [])

    chat.edit(message, video.url)
    bot.run()
    assert seen(chat) == [("video", "Cats")]


def test_a_reaction_withdraws_nothing(bot, chat, site):
    message = chat.send(f"/video {site.status(404).url} 360p")
    bot.run()
    chat.react(message)
    bot.run()

    assert "not found" in only_text(chat)
