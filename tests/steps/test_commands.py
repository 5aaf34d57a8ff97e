from tests.support.chats import only_text, seen, titles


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


def test_by_default_a_stranger_is_told_their_id_and_nothing_is_fetched(bot, telegram, site):
    admin, stranger, video = telegram.private_chat(), telegram.private_chat(), site.video("Cats")
    bot.configure(Access="allowlist", AdminIds=f"1, {admin.id}")

    stranger.send(video.url)
    bot.run()
    assert str(stranger.id) in only_text(stranger)
    assert video.requests == []

    admin.send(video.url)
    bot.run()
    assert titles(admin) == ["Cats"]


def test_a_stranger_in_a_group_gets_silence(bot, telegram, site):
    bot.configure(Access="allowlist")
    group = telegram.group()
    group.send(site.video("Cats").url)
    bot.run()

    assert group.calls() == []
