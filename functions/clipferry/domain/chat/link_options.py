"""What people write beside a link: a quality such as `360p`, and a range such as `1:05-1:30`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from clipferry.domain.media.specs import BEST_SIDE_PIXELS, END_SECONDS, Clip
from clipferry.domain.media.time_ranges import read_clip
from clipferry.domain.values import Stored

# The second letter is Cyrillic, as a Russian keyboard types it.
_QUALITY = re.compile(r"(144|240|360|480|540|720|1080|1440|2160)[p\u0440]", re.IGNORECASE)
_PUNCTUATION = ",;!?()[]"
_MOST_WORDS_IN_RANGE = 3  # As in `1:05 to 1:30`.
_LONGEST_RANGE = 40
_DASH = r"[-\u2010-\u2015\u2212]"
_CLOCK_RANGE = re.compile(rf"\d+[:hm]\S*? ?({_DASH}|\.\.|to ).*")
_SECONDS_RANGE = re.compile(rf"\d{{1,3}}s? ?{_DASH} ?\d{{1,3}}s?")  # Four digits are a year.
_SPACED_DASH = re.compile(rf"(?<=\d) ?({_DASH}) ?(?=\d)")  # A mistyped range is one word.
_LIKE_A_RANGE = re.compile(rf"\d:\d|\d[hms]?{_DASH}\d")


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
    options: tuple[LinkOptions, ...] = ()
    """One for each link, or one with no link. It is empty if the text states no option."""
    other_words: tuple[str, ...] = ()


class _Piece(NamedTuple):
    """A stretch of text that holds no link and no line break."""

    text: str
    line: int
    links_before: int
    ends_at_link: bool


def read_options(
    gaps: Sequence[str], links: Sequence[str] = (), *, is_commanded: bool = False
) -> Reading:
    """Reads the text around the links, of which `gaps` holds one piece more than there are links.

    Options before the first link hold for all that have none of their own.
    """
    pieces = [*_pieces(gaps)]
    link_lines = [it.line for it in pieces if it.ends_at_link]
    options = [LinkOptions(url=url) for url in links or [""]]
    common, other_words, first_open = LinkOptions(), list[str](), 0
    for piece in (it for it in pieces if it.text.strip()):
        # Before one commanded link, `1-` cannot be the number in a list.
        is_last = not piece.ends_at_link or (is_commanded and len(links) == 1)
        stated, rest = _read_piece(piece.text, is_commanded=is_commanded, is_last=is_last)
        other_words += rest
        if stated.is_stated and piece.links_before == 0:
            common = common.filled_from(stated)
        elif stated.is_stated:
            for it in _links_beside(piece, link_lines, first_open):
                options[it] = options[it].filled_from(stated)
            first_open = piece.links_before
    filled = tuple(it.filled_from(common) for it in options)
    return Reading(filled if any(it.is_stated for it in filled) else (), tuple(other_words))


def is_like_a_range(word: str) -> bool:
    return _LIKE_A_RANGE.search(word) is not None


def _pieces(gaps: Sequence[str]) -> Iterator[_Piece]:
    line = 0
    for links_before, gap in enumerate(gaps):
        *whole_lines, last = gap.split("\n")
        for text in whole_lines:
            yield _Piece(text, line, links_before, ends_at_link=False)
            line += 1
        yield _Piece(last, line, links_before, ends_at_link=links_before < len(gaps) - 1)


def _links_beside(piece: _Piece, link_lines: Sequence[int], first_open: int) -> Sequence[int]:
    """The links since the last options, of which those on the piece's own line come first."""
    recent = range(min(first_open, piece.links_before - 1), piece.links_before)
    if on_line := [it for it, line in enumerate(link_lines) if line == piece.line]:
        return [it for it in on_line if it in recent] or on_line
    return recent


def _read_piece(text: str, *, is_commanded: bool, is_last: bool) -> tuple[LinkOptions, list[str]]:
    """Takes the first quality and the first range, and returns the other words too."""
    words = [word for it in text.split() if (word := _without_punctuation(it))]
    options = LinkOptions()
    if quality := next(filter(None, map(_QUALITY.fullmatch, words)), None):
        words.remove(quality[0])
        options = options.but(side_pixels=min(int(quality[1]), BEST_SIDE_PIXELS))
    for start in (number for number, word in enumerate(words) if word[0].isdigit()):
        for stop in range(min(start + _MOST_WORDS_IN_RANGE, len(words)), start, -1):
            written = " ".join(words[start:stop]).lower()
            clip = read_clip(written) if len(written) <= _LONGEST_RANGE else None
            if clip is None:
                continue
            is_on_clock = _CLOCK_RANGE.fullmatch(written) is not None
            # Without a command, `we won 1-3` is a score, and `10:00 11:00` two times of day.
            is_alone = stop - start == len(words) and _SECONDS_RANGE.fullmatch(written)
            if clip.end_seconds == END_SECONDS and (words[stop:] or not is_last):
                # In `1 - LINK` the dash is a pause, and `1:30- 1:05` is a mistyped range.
                is_half = stop < len(words) and words[stop][0].isdigit()
                is_meant = is_on_clock and stop - start == 1 and not is_half
            else:
                is_meant = bool(is_on_clock or is_commanded or is_alone)
            if is_meant:
                return options.but(clip=clip), words[:start] + words[stop:]
    return options, _SPACED_DASH.sub(r"\1", " ".join(words)).split()


def _without_punctuation(word: str) -> str:
    """Drops a sentence's full stop, but not the two dots of a range."""
    return (word if word.endswith("..") else word.removesuffix(".")).strip(_PUNCTUATION)
