"""Finds the links and the command in a message's text.

Telegram waits while this runs, so nothing here goes over the text or the entities once per link.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from clipferry.adapters.telegram import time_marks
from clipferry.adapters.telegram.wire import WireText
from clipferry.domain.chat.updates import Command
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE, web_links
from clipferry.domain.strings import utf16_length

MAX_ARGUMENTS_LENGTH = 100
MAX_MENTIONS = 5

# Telegram marks no link inside code, nor one whose host has no dot.
_UNMARKED_LINK = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?')\]]""", re.IGNORECASE)
_BOT_MENTION = re.compile(r"(?<!\S)@(\w{1,29}bot)\b", re.IGNORECASE | re.ASCII)


class _Span(NamedTuple):
    """A part of the text, in characters. A link's `url` need not be the text that it covers."""

    start: int
    stop: int
    url: str = ""


class Layout(NamedTuple):
    """A message's first links, and its text before, between and after them."""

    links: list[str]
    gaps: list[str]
    """They hold no command, and no mention of a bot."""


def command_in(message: WireText) -> Command | None:
    """Finds the command that opens the text, or that follows only the mention of a bot."""
    text = message.words
    if (span := _command_span(message)) is None:
        return None
    name, _, addressee = text[span.start + 1 : span.stop].lower().partition("@")
    addressee = addressee or "".join(mentioned_bots(text[: span.start]))
    kept, position = [], span.stop
    for link in _links(message):
        if text[link.start : link.stop] == link.url:
            kept.append(text[position : link.start])
            position = max(position, link.stop)
    arguments = " ".join(" ".join([*kept, text[position:]]).split())[:MAX_ARGUMENTS_LENGTH]
    return Command(name=name, addressee=addressee or None, arguments=arguments)


def mentioned_bots(text: str) -> tuple[str, ...]:
    return tuple(name.lower() for name in _BOT_MENTION.findall(text)[:MAX_MENTIONS])


def layout_of(message: WireText) -> Layout:
    text, command = message.words, _command_span(message)
    layout, position = Layout([], []), command.stop if command else 0
    for span in _links(message):
        if urls := web_links([span.url]):
            layout.gaps.append(text[position : span.start])
            position = span.stop
            if len(layout.links) == MAX_LINKS_PER_MESSAGE:
                break
            layout.links.extend(urls)
    else:
        layout.gaps.append(text[position:])
    return layout._replace(gaps=[_BOT_MENTION.sub("", gap) for gap in layout.gaps])


def links_in(message: WireText) -> list[str]:
    return web_links(link.url for link in _links(message))


def spoilers_in(message: WireText) -> list[str]:
    hidden = _positions(_marked(message, "spoiler"))
    return web_links(link.url for link in _links(message) if link.start in hidden)


def time_mark_in(message: WireText) -> float:
    """The seconds in the mark of the hidden link that opens the message, or else 0."""
    opening = (it for it in message.marks if it.type == "text_link" and it.offset == 0)
    return next((time_marks.seconds_in(it.url or "") for it in opening), 0)


def _command_span(message: WireText) -> _Span | None:
    if not any(it.type == "bot_command" for it in message.marks):
        return None
    span = next(_marked(message, "bot_command"))
    before = message.words[: span.start]
    return span if not before or _BOT_MENTION.fullmatch(before.strip()) else None


def _links(message: WireText) -> list[_Span]:
    text, links = message.words, list[_Span]()
    for span in _marked(message, "url", "text_link"):
        if not links or span.start >= links[-1].stop:  # Telegram never puts one link in another.
            url = time_marks.unmarked(span.url) or text[span.start : span.stop]
            links.append(span._replace(url=url))
    taken = _positions(links)
    unmarked = (_Span(*match.span(), match.group()) for match in _UNMARKED_LINK.finditer(text))
    return sorted([*links, *(link for link in unmarked if link.start not in taken)])


def _marked(message: WireText, *types: str) -> Iterator[_Span]:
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
