"""Our texts and captions as Telegram's fields.

Formatting goes as entities, never as markup, so no title can break a message or add to it.
"""

from typing import Any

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
    words = "\n".join(filter(None, (title, *caption.notes)))
    entities = []
    if title and caption.link:
        entities.append(_covering(title, "text_link") | {"url": without_login(caption.link)})
    if title and caption.is_spoiler:
        entities.append(_covering(title, "spoiler"))
    fields = {"caption": words, "caption_entities": entities}
    return {name: value for name, value in fields.items() if value}


def _covering(start: str, kind: str) -> Fields:
    return {"type": kind, "offset": 0, "length": utf16_length(start)}


def _button(button: Button) -> Fields:
    target = {"callback_data": str(button.action)} if button.action else {"url": button.url}
    return {"text": button.label, **target}
