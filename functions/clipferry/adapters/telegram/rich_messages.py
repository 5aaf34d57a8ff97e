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

    def write(self, value: Any, *, is_text: bool, end: str = "\n") -> None:
        """`end` follows the text of each block."""
        if isinstance(value, str) and is_text:
            self.pieces.append(value)
            self._units += utf16_length(value)
        elif isinstance(value, list):
            for item in value:
                is_row = isinstance(item, list) and not is_text  # A table's row makes one line.
                self.write(item, is_text=is_text, end=" " if is_row else end)
                self.write("\n" if is_row else "", is_text=True)
        elif isinstance(value, dict):
            self._write_object(value, end="" if is_text else end)

    def _write_object(self, fields: dict[str, Any], *, end: str) -> None:
        start, kind, url = self._units, fields.get("type"), fields.get("url")
        is_link = kind == "url" and isinstance(url, str)
        for name, value in fields.items():
            self.write(value, is_text=name in _TEXT_FIELDS)
            if name in _TEXT_FIELDS and not is_link:
                self.write(end if name == "text" else "\n", is_text=True)
        if is_link and self._units == start:
            self.write(f"{url}", is_text=True)
        if is_link or kind in ("spoiler", "bot_command"):
            span = {"offset": start, "length": self._units - start}
            marked = {"type": "text_link", "url": url} if is_link else {"type": kind}
            self.entities.append(Entity.model_validate(span | marked))
