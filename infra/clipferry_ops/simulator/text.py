"""Text and its entities, measured in UTF-16 units as Telegram measures them."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from clipferry_ops.simulator.calls import Json, Refusal, optional, required

_COMMAND = re.compile(r"(?<![\w/<>])/[A-Za-z0-9_]{1,64}(?:@\w{3,32})?(?![\w/<>])")
_MENTION = re.compile(r"(?<!\w)@[A-Za-z0-9_]{4,32}(?!\w)")
_HASHTAG = re.compile(r"(?<!\w)#\w*[^\W\d]\w*")
# Without a scheme Telegram wants a known top-level domain, so "clip.mp4" is no link.
# It knows all of them; these are the ones that videos are commonly found under.
_DOMAINS = "app|be|cc|co|com|de|dev|edu|es|fm|fr|gg|gov|info|io|it|ly|me|net|org|ru|tv|uk|watch"
_URL = re.compile(
    rf"""(?<![\w@.-])
    (?: https?://[^\s<>"/?\#]+
      | (?: (?:[\w-]+\.)+(?:{_DOMAINS}) | \d{{1,3}}(?:\.\d{{1,3}}){{3}} ) (?::\d+)? (?![\w@-]) )
    (?:[/?\#][^\s<>"]*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_FOUND = {"url": _URL, "bot_command": _COMMAND, "mention": _MENTION, "hashtag": _HASHTAG}
_NEVER_SCANNED = {"code", "pre", "text_link", "text_mention"}
_QUOTES = {"blockquote", "expandable_blockquote"}
STYLES = {"bold", "italic", "spoiler", "strikethrough", "underline"}
_TYPES = {*_FOUND, *_NEVER_SCANNED, *_QUOTES, *STYLES} | {
    "cashtag",
    "custom_emoji",
    "date_time",
    "email",
    "phone_number",
}


def utf16_length(text: str) -> int:
    """Not shared with the bot, or a miscount would be made on both sides and go unnoticed."""
    try:
        return len(text.encode("utf-16-le")) // 2
    except UnicodeEncodeError:  # Half an emoji, from cutting a text by UTF-16 units.
        raise Refusal(400, "strings must be encoded in UTF-8") from None


def with_found_entities(text: str, given: Sequence[Json] = ()) -> list[Json]:
    """The given entities, and the links, commands, mentions and hashtags that Telegram marks."""
    entities = list(given)
    taken = [entity for entity in given if entity["type"] in _NEVER_SCANNED]
    quotes = [entity for entity in given if entity["type"] in _QUOTES]
    for kind, pattern in _FOUND.items():
        for match in pattern.finditer(text):
            found = {
                "type": kind,
                "offset": utf16_length(text[: match.start()]),
                "length": utf16_length(_without_punctuation(match.group())),
            }
            if not any(_overlap(found, other) for other in taken) and _fits(found, quotes):
                taken.append(found)
                entities.append(found)
    return _in_order(entities)


def well_nested(entities: Sequence[Json]) -> list[Json]:
    """Telegram drops, without a word, each entity that breaks its rules for nesting.

    A quote holds anything but another quote. Links and code hold neither each other nor a quote.
    Styles go anywhere. Telegram also cuts them into pieces around the rest, which is not simulated.
    """
    quotes = _first_of_overlapping([it for it in entities if it["type"] in _QUOTES])
    spans = _first_of_overlapping([it for it in entities if it["type"] not in _QUOTES | STYLES])
    styles = [it for it in entities if it["type"] in STYLES]
    return _in_order(quotes + [span for span in spans if _fits(span, quotes)] + styles)


def mentions(text: str, entities: Sequence[Json], username: str) -> bool:
    """Whether the text names this account, alone or as the end of a command."""
    units = text.encode("utf-16-le")
    marked = (
        units[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")
        for entity in entities
        if entity["type"] in {"mention", "bot_command"}
    )
    return any(words.lower().endswith(f"@{username.lower()}") for words in marked)


def check_entities(text: str, entities: Sequence[Json]) -> None:
    boundaries = {0}
    position = 0
    for character in text:
        position += utf16_length(character)
        boundaries.add(position)
    for entity in entities:
        start, length = required(entity, "offset", int), required(entity, "length", int)
        if length <= 0 or not {start, start + length} <= boundaries:
            raise Refusal(
                400,
                f"can't parse entities: entity beginning at UTF-16 offset {start} "
                "ends after the end of the text or in the middle of a symbol",
            )
        if required(entity, "type", str) not in _TYPES:
            raise Refusal(400, "can't parse MessageEntity: Unsupported type specified")
        if entity["type"] == "text_link":
            url = optional(entity, "url", str) or ""
            if not is_linkable(url):
                raise Refusal(400, f"entity URL '{url}' is invalid: Wrong HTTP URL")


def is_linkable(url: str) -> bool:
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host = parts.hostname or ""
    except ValueError:
        return False
    is_web = parts.scheme in {"http", "https"} and re.fullmatch(r"\S+[.:]\S+", host) is not None
    return is_web or parts.scheme == "tg"


def _without_punctuation(found: str) -> str:
    """A link ends before its sentence's punctuation, and before a bracket it did not open."""
    while found[-1] in ".,:;!?'" or (found[-1] == ")" and found.count(")") > found.count("(")):
        found = found[:-1]
    return found


def _in_order(entities: Sequence[Json]) -> list[Json]:
    return sorted(entities, key=lambda entity: (entity["offset"], -entity["length"]))


def _first_of_overlapping(entities: Sequence[Json]) -> list[Json]:
    kept: list[Json] = []
    for entity in _in_order(entities):
        if not (kept and _overlap(kept[-1], entity)):
            kept.append(entity)
    return kept


def _fits(entity: Json, quotes: Sequence[Json]) -> bool:
    """Whether the entity lies wholly inside or wholly outside each quote."""
    return all(_overlap(entity, quote) in {0, entity["length"]} for quote in quotes)


def _overlap(first: Json, second: Json) -> int:
    """How many UTF-16 units the two share."""
    start: int = max(first["offset"], second["offset"])
    end: int = min(first["offset"] + first["length"], second["offset"] + second["length"])
    return max(0, end - start)
