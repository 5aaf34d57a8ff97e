"""Finds the links and the command in a message's text."""

import re
from collections.abc import Iterator

from clipferry.adapters.telegram.wire import Entity, WireMessage
from clipferry.domain.chat.updates import Command
from clipferry.domain.links.urls import web_links
from clipferry.domain.strings import utf16_length, utf16_slice

MAX_ARGUMENTS_LENGTH = 100

# Telegram marks no link inside code, nor one whose host has no dot.
_UNMARKED_LINK = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?')\]]""", re.IGNORECASE)


def command_in(message: WireMessage) -> Command | None:
    first = next(iter(message.marks), None)
    if not first or first.type != "bot_command" or first.offset != 0:
        return None
    name, _, addressee = _covered(message.words, first)[1:].lower().partition("@")
    arguments = message.words[first.length :]
    for _, link in _written_links(message):
        arguments = arguments.replace(link, " ")
    arguments = " ".join(arguments.split())[:MAX_ARGUMENTS_LENGTH]
    return Command(name=name, addressee=addressee or None, arguments=arguments)


def links_in(message: WireMessage) -> list[str]:
    return web_links(link for _, link in sorted(_written_links(message)))


def spoilers_in(message: WireMessage) -> list[str]:
    spoilers = [entity for entity in message.marks if entity.type == "spoiler"]
    written = sorted(_written_links(message))
    return web_links(link for offset, link in written if any(it.holds(offset) for it in spoilers))


def _written_links(message: WireMessage) -> Iterator[tuple[int, str]]:
    """Yields each link as a pair of its UTF-16 offset and its text."""
    text = message.words
    marked = [entity for entity in message.marks if entity.type in ("url", "text_link")]
    for entity in marked:
        yield entity.offset, entity.url or _covered(text, entity)
    for match in _UNMARKED_LINK.finditer(text):
        offset = utf16_length(text[: match.start()])
        if not any(entity.holds(offset) for entity in marked):
            yield offset, match.group()


def _covered(text: str, entity: Entity) -> str:
    return utf16_slice(text, entity.offset, entity.offset + entity.length)
