import pytest

from tests.support.chats import ask, only_text, seen, titles


def test_start_and_help_say_what_to_send(bot, telegram):
    chat = telegram.private_chat()
    chat.send("/start")
    chat.send("/HELP")
    bot.run()

    start, help_ = (text for _, text in seen(chat))
    assert "Send me a link" in start
    assert "up to 10 links" in help_


def test_a_private_message_without_a_link_gets_a_hint(bot, telegram):
    chat = telegram.private_chat()
    chat.send("hello")
    bot.run()

    assert "no link" in only_text(chat)


def test_a_command_is_answered_only_by_the_bot_that_it_names(bot, telegram):
    group = telegram.group()
    group.send("/help@some_other_bot")
    asked = group.send(f"/help@{telegram.bot.username.upper()}")
    bot.run()

    assert [message.reply_to_id for message in group.bot_messages()] == [asked.id]


def test_start_offers_to_join_a_group(bot, telegram):
    (start,) = ask(bot, "/start").bot_messages()

    assert start.buttons["Add to a group"]["url"].startswith(
        f"https://t.me/{telegram.bot.username}?startgroup"
    )


@pytest.mark.parametrize(
    ("language", "words"), [("es-MX", "No veo"), ("ru", "вижу"), ("de", "I see no")]
)
def test_the_bot_speaks_the_users_language_or_else_english(bot, telegram, language, words):
    chat = telegram.private_chat(telegram.user(language_code=language))
    chat.send("hello")
    bot.run()

    assert words in only_text(chat)


def test_verbose_tells_what_was_tried_and_chosen_and_no_secret(bot, site):
    video = site.video("Cats")
    ask(bot, video)
    url = video.url.replace("://", "://me:planted@") + "?token=planted"
    arrived, report = ask(bot, f"/verbose {url}").bot_messages()

    assert arrived.kind == "video"
    assert "extractor: Generic" in report.text
    assert "video: 160x90 3.0 s" in report.text
    assert "planted" not in report.text
    assert report.entities[0]["type"] == "pre"


def test_an_edit_fetches_a_new_link_and_nothing_else(bot, telegram, site):
    chat, kept = telegram.private_chat(), site.video("Kept")
    message, chatter = chat.send(f"{kept.url} {site.status(404).url}"), chat.send("/help")
    bot.run()
    calls = len(chat.calls())

    chat.edit(message, f"look: {message.text}")
    chat.edit(chatter, "/start")
    bot.run()
    assert len(chat.calls()) == calls

    chat.edit(message, f"{kept.url} {site.video('Fixed').url}")
    bot.run()
    assert titles(chat) == ["Kept", "Fixed"]


def test_a_reaction_that_arrives_as_an_edit_of_an_old_message_does_nothing(bot, telegram, site):
    chat = telegram.private_chat()
    old = {"message_id": 1, "chat": {"id": chat.id, "type": "private"}, "date": 1_000}
    for edit in ({}, {"edit_date": 1_010}, {"edit_date": int(bot.now().timestamp())}):
        telegram.push_update({"edited_message": old | edit | {"text": site.video("Old").url}})
    bot.run()

    assert chat.calls() == []


def test_forget_leaves_no_link_or_choice_of_the_users(bot, backend, telegram, site):
    chat = telegram.private_chat(telegram.user(language_code="es"))
    group, video = telegram.group(chat.user), site.video("Cats")
    for place in (chat, group):
        place.send(video.url)
    chat.send("/settings")
    bot.run()
    chat.press(chat.bot_messages()[-1], "Calidad: 1080p")
    chat.send("/forget")
    bot.run()

    lasting = (str(it) for it in backend.items() if not it["pk"]["S"].startswith("pace#"))
    about_them = [item for item in lasting if str(chat.id) in item]
    assert len(about_them) == 2, "Only today's counts stay"
    assert not any(held in "".join(about_them) for held in (video.url, "quality", "language"))
    assert "He borrado" in seen(chat)[-1][1]
