"""What people write beside a link: a quality such as `360p`, and a range such as `1:05-1:30`."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from clipferry.domain.media.specs import BEST_SIDE_PIXELS, Clip
from clipferry.domain.media.time_ranges import read_clip
from clipferry.domain.values import Stored

# The second letter is Cyrillic, as a Russian keyboard types it.
_QUALITY = re.compile(r"(144|240|360|480|540|720|1080|1440|2160)[p\u0440]", re.IGNORECASE)
_PUNCTUATION = ",;!?()[]"
_MOST_WORDS_IN_RANGE = 3  # As in `1:05 to 1:30`.
# Among other words, `3-1` is more likely a score and `10:00 11:00` two times than a range.
_UNMISTAKABLE_RANGE = re.compile(r"\S*\d[:hms]\S* ?([-\u2010-\u2015\u2212]|\.\.|to ).*")
_LIKE_A_RANGE = re.compile(r"\d:\d|\d[hms]?[-\u2010-\u2015\u2212]+\d")


class LinkOptions(Stored):
    url: str = ""
    """It is empty if the link stands elsewhere, as in the message that is replied to."""
    side_pixels: int = 0
    clip: Clip | None = None

    @property
    def is_stated(self) -> bool:
        return bool(self.side_pixels or self.clip)

    def filled_from(self, other: "LinkOptions") -> Self:
        side_pixels = self.side_pixels or other.side_pixels
        return self.but(side_pixels=side_pixels, clip=self.clip or other.clip)


class Reading(NamedTuple):
    options: tuple[LinkOptions, ...]
    """One for each link, or one with no link. It is empty if the text states no option."""
    other_words: tuple[str, ...]


def read_options(
    gaps: Sequence[str], links: Sequence[str] = (), *, is_talk: bool = False
) -> Reading:
    """Reads the text around the links, of which `gaps` holds one piece more than there are links.

    Options go with the links before them on their line, or else with those after them on it. On a
    line of their own they go with the links above, or else with all.
    """
    pieces, link_lines, line = [], [], 0
    for position, gap in enumerate(gaps):
        texts = gap.split("\n")
        pieces += [(position, line + number, text) for number, text in enumerate(texts)]
        line += len(texts) - 1
        link_lines.append(line)
    options = [LinkOptions(url=url) for url in links or [""]]
    other_words, since, everything = list[str](), 0, range(len(options))
    for position, line, text in pieces:
        stated, rest = _read_piece(text, is_talk=is_talk)
        other_words += rest
        if stated.is_stated:
            on_line = [it for it in everything if link_lines[it] == line]
            before = range(since, position)
            for it in [it for it in on_line if it in before] or on_line or before or everything:
                options[it] = options[it].filled_from(stated)
            since = position
    is_stated = any(it.is_stated for it in options)
    return Reading(tuple(options) if is_stated else (), tuple(other_words))


def is_like_a_range(word: str) -> bool:
    return _LIKE_A_RANGE.search(word) is not None


def _read_piece(text: str, *, is_talk: bool) -> tuple[LinkOptions, list[str]]:
    """Takes the first quality and the first range, and returns the other words too."""
    words = [word for it in text.split() if (word := _without_punctuation(it))]
    options = LinkOptions()
    if quality := next(filter(None, map(_QUALITY.fullmatch, words)), None):
        words.remove(quality[0])
        options = options.but(side_pixels=min(int(quality[1]), BEST_SIDE_PIXELS))
    for start in (number for number, word in enumerate(words) if word[0].isdigit()):
        for stop in range(min(start + _MOST_WORDS_IN_RANGE, len(words)), start, -1):
            written = " ".join(words[start:stop]).lower()
            # Before a further word, a dash may be a pause or half of a mistyped range.
            is_whole = (
                written[-1].isalnum()
                or stop == len(words)
                or not (is_talk or words[stop][0].isdigit())
            )
            is_clear = not is_talk or _UNMISTAKABLE_RANGE.fullmatch(written)
            if is_whole and is_clear and (clip := read_clip(written)):
                return options.but(clip=clip), words[:start] + words[stop:]
    return options, words


def _without_punctuation(word: str) -> str:
    """Drops a sentence's full stop, but not the two dots of a range."""
    return (word if word.endswith("..") else word.removesuffix(".")).strip(_PUNCTUATION)
