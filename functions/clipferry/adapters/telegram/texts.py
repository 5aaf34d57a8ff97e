"""Our texts and captions as Telegram's fields.

Formatting goes as entities, never as markup, so no title can break a message or add to it.
"""

from typing import Any

from clipferry.adapters.telegram import time_marks
from clipferry.domain.chat.buttons import Button, Text
from clipferry.domain.links.urls import without_login
from clipferry.domain.strings import utf16_length
from clipferry.steps.ports.chat import Caption

Fields = dict[str, Any]


def text_fields(text: Text, name: str = "text") -> Fields:
    fields: Fields = {name: text.words, "link_preview_options": {"is_disabled": True}}
    if text.is_literal:
        fields["entities"] = [_covering(text.words, "pre")]
    return fields


def keyboard_fields(text: Text) -> Fields:
    rows = [[_button(button) for button in row] for row in text.rows]
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}


def caption_fields(caption: Caption) -> Fields:
    title = caption.title if caption.shows_title else ""
    lines = [line for line in (title, *caption.notes) if line]
    # Without a title, a part still needs its link and its start, for a /clip in reply.
    head = lines[0] if lines and caption.start_seconds is not None else title
    entities = []
    if head and caption.link:
        url = time_marks.marked(without_login(caption.link), caption.start_seconds)
        entities.append(_covering(head, "text_link") | {"url": url})
    if head and caption.is_spoiler:
        entities.append(_covering(head, "spoiler"))
    fields = {"caption": "\n".join(lines), "caption_entities": entities}
    return {name: value for name, value in fields.items() if value}


def _covering(start: str, kind: str) -> Fields:
    return {"type": kind, "offset": 0, "length": utf16_length(start)}


def _button(button: Button) -> Fields:
    target = {"callback_data": str(button.action)} if button.action else {"url": button.url}
    return {"text": button.label, **target}
