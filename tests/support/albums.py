"""Reading the albums that the stand-ins' posts become."""


def shown(chat):
    """Each of the bot's messages: a photo as its width, and a video as its kind and seconds."""
    return [_shown(message) for message in chat.bot_messages()]


def caption(chat):
    return chat.bot_messages()[0].text


def _shown(message):
    assert message.kind != "text", message.text
    content = message.payload[message.kind]
    if message.kind == "photo":
        return content[-1]["width"]
    return f"{message.kind} {content['duration']}"
