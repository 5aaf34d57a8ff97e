"""Reading a simulated chat as its members would."""

from tests.support.media import ffmpeg, streams


def videos(chat):
    return [message for message in chat.bot_messages() if message.kind == "video"]


def titles(chat):
    return [message.text for message in videos(chat)]


def seen(chat):
    """Each of the bot's messages, as its kind and its text or caption."""
    return [(message.kind, message.text) for message in chat.bot_messages()]


def played(chat):
    """Each of the bot's messages, as its kind, its codecs and its seconds. All must decode."""
    results = []
    for message in chat.bot_messages():
        assert message.kind != "text", message.text
        ffmpeg("-xerror", "-i", message.path, "-f", "null", "-")
        tracks = streams(message.path)
        codecs = "+".join(track["codec_name"] for track in tracks)
        results.append((message.kind, codecs, round(float(tracks[0]["duration"]))))
    return results


def only_text(chat):
    """The bot's one message, which is a text."""
    ((kind, text),) = seen(chat)
    assert kind == "text"
    return text


def history(message):
    return [version.text for version in (*message.earlier, message)]


def methods(chat):
    """The calls that Telegram paces."""
    unpaced = {"sendChatAction", "setMessageReaction", "getChatMember"}
    return [call.method for call in chat.calls() if call.method not in unpaced]


def uploads(*chats):
    return [call for chat in chats for call in chat.calls() if call.uploads and call.ok]


def ask(bot, text):
    """A new user sends this in private, and the bot does all that follows."""
    chat = bot.telegram.private_chat()
    chat.send(getattr(text, "url", text))
    bot.run()
    return chat


def press(bot, chat, message, label="", **options):
    """Returns the toast, which is None if it has no words. Only the worker runs."""
    pressed = chat.press(message, label, **options)
    bot.run("updates")
    return pressed.answer.get("text")


def member(bot, group, *, admin=False):
    return group.add_member(bot.telegram.user(), admin=admin)


def ask_in_group(bot, text):
    """A member of a new group sends this, and the bot does all that follows."""
    group = bot.telegram.group()
    group.send(getattr(text, "url", text))
    bot.run()
    return group
