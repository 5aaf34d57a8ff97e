"""The name that Telegram gives an uploaded file, after `clean_filename` in its library, TDLib."""

import unicodedata

MAX_STEM_CHARACTERS = 64
MAX_EXTENSION_CHARACTERS = 16
_FORBIDDEN_ASCII = set("<>:\"/\\|?*&`'")


def cleaned_name(name: str) -> str:
    """If nothing is left of the stem, the extension becomes the whole name."""
    name = name.rpartition("/")[2]
    stem, dot, extension = name.rpartition(".")
    if not (dot and stem):
        stem, extension = name, ""
    parts = _cleaned(stem, MAX_STEM_CHARACTERS), _cleaned(extension, MAX_EXTENSION_CHARACTERS)
    return ".".join(part for part in parts if part)


def _cleaned(part: str, limit: int) -> str:
    return "".join(map(_replacement, part)).lstrip(" .")[:limit].rstrip(" .")


def _replacement(character: str) -> str:
    if " " <= character <= "~":
        return " " if character in _FORBIDDEN_ASCII else character
    category = unicodedata.category(character)[0]
    return {"L": character, "N": character, "M": ""}.get(category, " ")
