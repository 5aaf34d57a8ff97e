"""Our texts and buttons as Telegram's fields.

Formatting goes as entities, never as markup, so no title can break a message or add to it.
"""

from typing import Any

from clipferry.domain.chat.buttons import Button, Text
from clipferry.domain.strings import utf16_length

Fields = dict[str, Any]


def text_fields(text: Text, name: str = "text") -> Fields:
    fields: Fields = {name: text.words, "link_preview_options": {"is_disabled": True}}
    if text.is_literal:
        fields["entities"] = [entity("pre", text.words)]
    return fields


def keyboard_fields(text: Text) -> Fields:
    if text.wants_reply:
        # In a group, only the member who is replied to is asked.
        return {"reply_markup": {"force_reply": True, "selective": True}}
    rows = [[_button(button) for button in row] for row in text.rows]
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}


def entity(kind: str, covered: str, *, after: str = "") -> Fields:
    return {"type": kind, "offset": utf16_length(after), "length": utf16_length(covered)}


def _button(button: Button) -> Fields:
    target = {"callback_data": str(button.action)} if button.action else {"url": button.url}
    return {"text": button.label, **target}
