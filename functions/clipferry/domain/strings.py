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
    """Letters and digits of any script, with their marks: nothing that reads as a path or link."""
    kept = [" "]
    # Telegram drops the marks from a file's name, so each joins its letter where Unicode allows.
    for character in unicodedata.normalize("NFC", text):
        group = unicodedata.category(character)[0]
        if group != "M":
            kept.append(character if group in "LN" or character in "-_()" else " ")
        elif unicodedata.category(kept[-1])[0] in "LM":  # An emoji leaves its marks behind.
            kept.append(character)
    name = " ".join("".join(kept).split()).encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    return name.strip(" -")
