"""Strings are measured and cut in UTF-16 units, as Telegram counts them."""

import pytest

from clipferry.domain.strings import utf16_length, utf16_slice


@pytest.mark.parametrize(
    ("text", "units"), [("", 0), ("clip", 4), ("видео", 5), ("a🎉", 3), ("🇪🇸", 4), ("\ud83c", 1)]
)
def test_a_character_outside_the_basic_plane_counts_twice(text, units):
    assert utf16_length(text) == units


@pytest.mark.parametrize(
    ("start", "stop", "kept"),
    [
        (0, None, "a🎉b"),
        (1, 3, "🎉"),
        (0, 0, ""),
        (0, 2, "a"),
        (2, None, "b"),
        (-2, None, "b"),
        (-3, None, "🎉b"),
        (-9, 9, "a🎉b"),
    ],
)
def test_a_slice_keeps_only_whole_characters(start, stop, kept):
    assert utf16_slice("a🎉b", start, stop) == kept


def test_half_a_character_in_the_input_becomes_a_question_mark():
    assert utf16_slice("a\ud83cb", 0) == "a?b"
