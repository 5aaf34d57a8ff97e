"""Telegram's HTML. Unlike a browser, and Python's parser, it refuses what it does not know."""

import html
import re

from clipferry_ops.simulator.calls import Json, Refusal
from clipferry_ops.simulator.text import is_linkable, utf16_length

_TOKEN = re.compile(r"(?P<text>[^<]+)|<(?P<end>/?)(?P<tag>[^\s<>]*)(?P<attributes>[^<>]*)>|<")
_ESCAPE = re.compile(r"&(?:lt|gt|amp|quot|#\d+|#x[0-9a-fA-F]+);")  # All that Telegram decodes.
_HREF = re.compile(r"""href\s*=\s*(["'])(.*?)\1""")
_ENTITY_TYPES = {
    "a": "text_link",
    "b": "bold",
    "blockquote": "blockquote",
    "code": "code",
    "del": "strikethrough",
    "em": "italic",
    "i": "italic",
    "ins": "underline",
    "pre": "pre",
    "s": "strikethrough",
    "span": "spoiler",
    "strike": "strikethrough",
    "strong": "bold",
    "tg-spoiler": "spoiler",
    "u": "underline",
}


def parse_html(source: str) -> tuple[str, list[Json]]:
    text = ""
    entities: list[Json] = []
    open_tags: list[tuple[str, str, int]] = []
    for token in _TOKEN.finditer(source):
        tag = (token["tag"] or "").lower()
        if token["text"]:
            text += _unescape(token["text"])
        elif not token["end"]:
            if tag not in _ENTITY_TYPES or (tag == "span" and "tg-spoiler" not in token.group()):
                raise _unparsable(f'Unsupported start tag "{tag}"')
            open_tags.append((tag, token["attributes"], utf16_length(text)))
        elif open_tags and open_tags[-1][0] == tag:
            _, attributes, start = open_tags.pop()
            entities += _entities(tag, attributes, start, utf16_length(text) - start)
        else:
            raise _unparsable(f'Unexpected end tag "{tag}"')
    if open_tags:
        raise _unparsable(f'Can\'t find end tag corresponding to start tag "{open_tags[-1][0]}"')
    return text, entities


def _entities(tag: str, attributes: str, offset: int, length: int) -> list[Json]:
    entity = {"type": _ENTITY_TYPES[tag], "offset": offset, "length": length}
    if tag == "blockquote" and "expandable" in attributes:
        entity["type"] = "expandable_blockquote"
    if tag == "a":
        href = _HREF.search(attributes)
        if not href or not is_linkable(url := _unescape(href[2])):
            return []  # In HTML a bad link is no error: it is shown as plain text.
        entity["url"] = url
    return [entity] if length else []


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda escape: html.unescape(escape.group()), text)


def _unparsable(reason: str) -> Refusal:
    return Refusal(400, f"can't parse entities: {reason}")
