from collections.abc import Mapping
from dataclasses import asdict
from string import Formatter

import pytest

from clipferry.domain.chat.chat_profiles import AccessStatus
from clipferry.domain.chat.settings import CHOICES
from clipferry.domain.failures import Reason
from clipferry.domain.views.wording import LANGUAGES


def blanks(entry):
    if isinstance(entry, Mapping):
        return {key: blanks(text) for key, text in entry.items()}
    return {name for _, name, _, _ in Formatter().parse(entry) if name}


@pytest.mark.parametrize("language", sorted(LANGUAGES.keys() - {"en"}))
def test_a_translation_has_the_same_entries_and_blanks(language):
    assert blanks(asdict(LANGUAGES[language])) == blanks(asdict(LANGUAGES["en"]))


def test_every_reason_standing_and_setting_has_words():
    words = LANGUAGES["en"]
    assert (words.failures.keys(), words.standings.keys()) == (set(Reason), set(AccessStatus))
    assert words.setting_names.keys() == CHOICES.keys()
