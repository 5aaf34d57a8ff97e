"""A language of subtitles, as people type it."""

import re
from collections.abc import Iterable

# A word that is no language passes too, and is answered with the languages that there are.
_TAG = re.compile(r"[a-z]{2,12}(-[a-z0-9]{2,8}){0,2}")
# Telegram's commonest languages, by their English names and by their own.
_NAMES = {
    "ar": ("arabic", "العربية"),
    "de": ("german", "deutsch"),
    "en": ("english", "inglés", "ingles", "английский"),
    "es": ("spanish", "español", "espanol", "испанский"),
    "fa": ("persian", "farsi", "فارسی"),
    "fr": ("french", "français", "francais"),
    "hi": ("hindi", "हिन्दी"),
    "id": ("indonesian", "indonesia"),
    "it": ("italian", "italiano"),
    "ja": ("japanese", "日本語"),
    "ko": ("korean", "한국어"),
    "nl": ("dutch", "nederlands"),
    "pl": ("polish", "polski"),
    "pt": ("portuguese", "português", "portugues"),
    "ru": ("russian", "русский", "ruso"),
    "tr": ("turkish", "türkçe"),
    "uk": ("ukrainian", "українська"),
    "zh": ("chinese", "中文"),
}


def language_tag(word: str) -> str:
    """The tag for a word such as `pt_BR` or `German`, in lower case. It may be empty."""
    word = word.lower().replace("_", "-")
    named = next((tag for tag, names in _NAMES.items() if word in names), "")
    return named or (word if _TAG.fullmatch(word) else "")


def likeliest_language(words: Iterable[str], *, is_among_talk: bool = False) -> str:
    """The word that most probably names a language, as `es` does in `in es please`.

    Among talk, a word that is no known language counts only if it is as short as a tag.
    """

    def doubt(word: str) -> tuple[bool, int]:
        base = language_tag(word).partition("-")[0]
        return base not in _NAMES, len(base)

    possible = (it for it in words if language_tag(it) and not (is_among_talk and doubt(it)[1] > 2))
    return min(possible, key=doubt, default="")
