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


def test_a_mended_range_loses_its_hint_and_a_new_slip_gets_another(bot, chat, site):
    url = site.video("Cats").url
    message = chat.send(f"/video {url} 0:02-0:01")
    bot.run()
    chat.edit(message, f"/video {url}")
    bot.run()
    assert seen(chat) == [("video", "Cats")]

    chat.edit(message, f"/video {url} hd")
    bot.run()
    assert "“hd”" in seen(chat)[1][1]


@pytest.mark.parametrize("queues", [(), ("updates",)], ids=["ended", "open"])
def test_a_command_that_is_added_gets_the_answer_that_talk_did_not(bot, telegram, site, queues):
    group, url = telegram.group(), site.file(b"<html><p>Words</p></html>", "article.html").url
    message = group.send(url)
    bot.run(*queues)
    group.edit(message, f"/video {url}")
    bot.run("updates")
    bot.run()

    assert "video" in only_text(group)


def test_each_edit_leaves_only_the_hint_that_its_text_needs(bot, chat, site):
    url, message = site.video("Cats").url, chat.send("/audio")
    for text, hint in ((f"/audio {url} 2-1", "2-1"), ("/audio 3-1", "3-1"), ("/gif", "/gif\n")):
        bot.run()
        chat.edit(message, text)
        bot.run()
        assert hint in only_text(chat)

    chat.edit(message, "never mind")
    bot.run()
    assert seen(chat) == []
