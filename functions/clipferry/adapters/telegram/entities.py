"""Finds the links and the command in a message's text.

Telegram waits while this runs, so nothing here goes over the text or the entities once per link.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from clipferry.adapters.telegram import time_marks
from clipferry.adapters.telegram.wire import WireMessage
from clipferry.domain.chat.updates import Command
from clipferry.domain.links.urls import web_links
from clipferry.domain.strings import utf16_length, utf16_slice

MAX_ARGUMENTS_LENGTH = 100

# Telegram marks no link inside code, nor one whose host has no dot.
_UNMARKED_LINK = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?')\]]""", re.IGNORECASE)


class _Span(NamedTuple):
    """A part of the text, in characters. A link's `url` need not be the text that it covers."""

    start: int
    stop: int
    url: str = ""


def command_in(message: WireMessage) -> Command | None:
    first, text = next(iter(message.marks), None), message.words
    if not first or first.type != "bot_command" or first.offset != 0:
        return None
    name, _, addressee = utf16_slice(text, 1, first.length).lower().partition("@")
    kept, position = [], first.length
    for link in _links(message):
        if text[link.start : link.stop] == link.url:
            kept.append(text[position : link.start])
            position = max(position, link.stop)
    arguments = " ".join(" ".join([*kept, text[position:]]).split())[:MAX_ARGUMENTS_LENGTH]
    return Command(name=name, addressee=addressee or None, arguments=arguments)


def links_in(message: WireMessage) -> list[str]:
    return web_links(link.url for link in _links(message))


def spoilers_in(message: WireMessage) -> list[str]:
    hidden = _positions(_marked(message, "spoiler"))
    return web_links(link.url for link in _links(message) if link.start in hidden)


def time_mark_in(message: WireMessage) -> float:
    """The seconds in the mark of the hidden link that opens the message, or else 0."""
    opening = (it for it in message.marks if it.type == "text_link" and it.offset == 0)
    return next((time_marks.seconds_in(it.url or "") for it in opening), 0)


def _links(message: WireMessage) -> list[_Span]:
    text, links = message.words, list[_Span]()
    for span in _marked(message, "url", "text_link"):
        if not links or span.start >= links[-1].stop:  # Telegram never puts one link in another.
            url = time_marks.unmarked(span.url) or text[span.start : span.stop]
            links.append(span._replace(url=url))
    taken = _positions(links)
    unmarked = (_Span(*match.span(), match.group()) for match in _UNMARKED_LINK.finditer(text))
    return sorted([*links, *(link for link in unmarked if link.start not in taken)])


def _marked(message: WireMessage, *types: str) -> Iterator[_Span]:
    """Yields the entities of these types in order, with their UTF-16 offsets converted."""
    ends = list(accumulate(map(utf16_length, message.words)))
    for entity in sorted(message.marks, key=lambda it: it.offset):
        if entity.type in types:
            start, stop = entity.offset, entity.offset + entity.length
            yield _Span(bisect_right(ends, start), bisect_right(ends, stop), entity.url or "")


def _positions(ordered: Iterable[_Span]) -> set[int]:
    positions, reached = set[int](), 0
    for span in ordered:
        positions.update(range(max(span.start, reached), span.stop))
        reached = max(reached, span.stop)
    return positions
