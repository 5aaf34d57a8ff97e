"""Turns a rich message, such as a pasted list or table, into ordinary text with entities."""

from typing import Any

from clipferry.adapters.telegram.wire import Entity, WireMessage
from clipferry.domain.strings import utf16_length

_TEXT_FIELDS = ("text", "caption", "credit", "summary")


def as_plain(message: WireMessage) -> WireMessage:
    if message.rich_message is None:
        return message
    writer = _Writer()
    writer.write(list(message.rich_message.blocks), is_text=False)
    entities = sorted(writer.entities, key=lambda it: it.offset)
    return message.but(text="".join(writer.pieces), entities=tuple(entities))


class _Writer:
    """It goes by the shape of the fields and not by a block's type, since Telegram adds types."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.entities: list[Entity] = []
        self._units = 0

    def write(self, value: Any, *, is_text: bool) -> None:
        if isinstance(value, str) and is_text:
            self.pieces.append(value)
            self._units += utf16_length(value)
        elif isinstance(value, list):
            for item in value:
                self.write(item, is_text=is_text)
        elif isinstance(value, dict):
            self._write_object(value, is_block=not is_text)

    def _write_object(self, fields: dict[str, Any], *, is_block: bool) -> None:
        start, kind, url = self._units, fields.get("type"), fields.get("url")
        is_link = kind == "url" and isinstance(url, str)
        for name, value in fields.items():
            self.write(value, is_text=name in _TEXT_FIELDS)
            is_own_line = name in _TEXT_FIELDS and (is_block or name != "text")
            if is_own_line and not is_link:
                self.write("\n", is_text=True)
        if is_link and self._units == start:
            self.write(f"{url}", is_text=True)
        if is_link or kind in ("spoiler", "bot_command"):
            span = {"offset": start, "length": self._units - start}
            marked = {"type": "text_link", "url": url} if is_link else {"type": kind}
            self.entities.append(Entity.model_validate(span | marked))
