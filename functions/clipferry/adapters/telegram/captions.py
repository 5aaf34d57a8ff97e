"""A caption as Telegram's fields: a first line that hides the link, a post's text, and notes."""

import re

from clipferry.adapters.telegram import time_marks
from clipferry.adapters.telegram.texts import Fields, entity
from clipferry.domain.links.urls import without_login
from clipferry.domain.strings import utf16_length, utf16_slice
from clipferry.domain.views.captions import Caption

MAX_CAPTION_UNITS = 1024
_MOST_UNFOLDED_UNITS = 200
_MOST_UNFOLDED_LINES = 4
_MOST_COVERS = 20  # Telegram limits a caption's entities, and the bytes of their links.
# Telegram would make these tappable: a site's text could then run a command, and a handle on that
# site would lead to a stranger on Telegram.
_COMMAND_OR_MENTION = re.compile(r"(?:(?<![\w/])/|(?<!\w)@)[A-Za-z0-9_][A-Za-z0-9_@]*")
_WEB_LINK = re.compile(r"https?://\S+", re.IGNORECASE)


def caption_fields(caption: Caption) -> Fields:
    title = (caption.heading or caption.title) if caption.shows_title else ""
    room = MAX_CAPTION_UNITS - utf16_length("\n".join([title, "", *caption.notes]))
    text = _cut(caption.text, room) if title else ""
    lines = [line for line in (title, text, *caption.notes) if line]
    # Without a title, a part still needs its link and its start, for a /clip in reply.
    needs_link = caption.needs_link or caption.start_seconds is not None
    head = lines[0] if lines and needs_link else title
    link = without_login(caption.link)
    url = link and time_marks.marked(link, caption.start_seconds, is_needed=caption.needs_mark)
    entities = []
    if head and url:
        entities.append(entity("text_link", head) | {"url": url})
    if head and caption.is_spoiler:
        entities.append(entity("spoiler", head))
    if text:
        entities += _text_entities(text, f"{title}\n", url, is_spoiler=caption.is_spoiler)
    fields = {"caption": "\n".join(lines), "caption_entities": entities}
    return {name: value for name, value in fields.items() if value}


def has_hidden_link(fields: Fields) -> bool:
    return any("url" in it for it in fields.get("caption_entities", ()))


def _cut(text: str, units: int) -> str:
    if utf16_length(text) <= units:
        return text
    return utf16_slice(text, 0, units - 1).rstrip() + "…" if units > 1 else ""


def _text_entities(text: str, before: str, url: str, *, is_spoiler: bool) -> list[Fields]:
    is_long = utf16_length(text) > _MOST_UNFOLDED_UNITS or text.count("\n") >= _MOST_UNFOLDED_LINES
    entities = [entity("expandable_blockquote", text, after=before)] if is_long else []
    if is_spoiler:
        entities.append(entity("spoiler", text, after=before))
    without_links = _WEB_LINK.sub(lambda link: "_" * len(link[0]), text)
    spans = [found.span() for found in _COMMAND_OR_MENTION.finditer(without_links)]
    if len(spans) > _MOST_COVERS:
        spans[_MOST_COVERS - 1 :] = [(spans[_MOST_COVERS - 1][0], spans[-1][1])]
    # A tap then leads to the post. Code does without a link, but would show through a spoiler.
    kind, target = ("text_link", {"url": url}) if url else ("code", {})
    covers = (entity(kind, text[start:stop], after=before + text[:start]) for start, stop in spans)
    return entities + [cover | target for cover in covers if url or not is_spoiler]
