"""Measures and cuts strings. Telegram counts UTF-16 units, of which most emoji take two."""

import unicodedata

MAX_NAME_BYTES = 120  # File systems allow 255, and clients add to the name.


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def utf16_slice(text: str, start: int, stop: int | None = None) -> str:
    """`text[start:stop]`, counted in UTF-16 units. A character that is cut in half is dropped."""
    units = text.encode("utf-16-le", "replace")
    return units[2 * start : None if stop is None else 2 * stop].decode("utf-16-le", "ignore")


def plain_name(text: str) -> str:
    """Letters, marks and digits of any script: nothing that reads as a path, link or command."""
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "-_()" else " " for c in text)
    name = " ".join("".join(kept).split()).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return name.strip(" -")
