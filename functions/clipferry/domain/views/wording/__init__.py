"""Every sentence that the bot says, by language. To add a language, copy en.py and list it here."""

from clipferry.domain.views.wording import en, es, ru
from clipferry.domain.views.wording.catalogue import Words

__all__ = ["LANGUAGES", "Words", "words_for"]

LANGUAGES = {"en": en.WORDS, "es": es.WORDS, "ru": ru.WORDS}


def words_for(language: str | None) -> Words:
    """Takes a tag such as `es-MX`."""
    return LANGUAGES.get((language or "").lower().partition("-")[0], en.WORDS)
