"""Joins a stream's many small documents into one WebVTT text on the viewer's clock."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf, remainder
from typing import NamedTuple

from yt_dlp.utils import parse_duration, srt_subtitles_timecode

from clipferry.adapters.ytdlp.child.streams.sections import Fragment, Section
from clipferry.domain.failures import Reason, VideoUnavailable

_TIME = r"(?:\d{1,6}:)?\d\d:\d\d[.,]\d{3}"
_CUE = re.compile(rf"^({_TIME})[ \t]+-->[ \t]+({_TIME}).*((?:\n.+)+)", re.MULTILINE)
_CLOCK = re.compile(r"^X-TIMESTAMP-MAP=.*?MPEGTS:(\d{1,12})", re.MULTILINE)
_LOCAL_TIME = re.compile(rf"^X-TIMESTAMP-MAP=.*?LOCAL:({_TIME})", re.MULTILINE)
_SIGN_OF_SUBTITLES = re.compile(r"WEBVTT|\d[ \t]+-->|/ns/ttml")  # An empty one has a header.
_TICKS_PER_SECOND = 90_000
_CLOCK_SECONDS = 2**33 / _TICKS_PER_SECOND  # MPEG-TS's clock starts again after this long.

FirstTicks = Callable[[Section], int | None]
"""Finds the video's first timestamp in the same section, which costs a request."""


class _Cue(NamedTuple):
    start_seconds: float
    end_seconds: float
    words: str


@dataclass(frozen=True)
class _Document:
    fragment: Fragment
    cues: Sequence[_Cue]
    is_mapped: bool
    clock_seconds: float
    local_seconds: float
    """HLS's map says that the video's clock reads `clock_seconds` at this time of the cues."""

    @property
    def zero_seconds(self) -> float:
        """What the video's clock reads when the cues' own times are zero."""
        return self.clock_seconds - self.local_seconds

    def shift_seconds(self, origin_seconds: float) -> float:
        """The origin is what the video's clock would read when the viewer's is at zero."""
        return remainder(self.zero_seconds - origin_seconds, _CLOCK_SECONDS)

    def cues_in_place(self, origin_seconds: float) -> int:
        """How many would be shown during the stretch that the playlist gives this fragment."""
        shift, fragment = self.shift_seconds(origin_seconds), self.fragment
        start, end = fragment.start_seconds, fragment.end_seconds if fragment.seconds else inf
        return sum(
            it.start_seconds + shift < end and it.end_seconds + shift > start for it in self.cues
        )


def joined(
    sections: Iterable[tuple[Section, Sequence[tuple[Fragment, str]]]], first_ticks: FirstTicks
) -> str:
    """Each section comes with the text of each of its fragments."""
    cues: dict[str, None] = {}  # A cue is repeated in each fragment that it reaches into.
    for section, texts in sections:
        documents = [_read(*it) for it in texts]
        for document, shift_seconds in _shifts(section, documents, first_ticks):
            cues |= dict.fromkeys(_written(it, shift_seconds) for it in document.cues)
    return "\n\n".join(("WEBVTT", *cues, ""))


def _read(fragment: Fragment, text: str) -> _Document:
    text = "\n".join(text.splitlines())
    if text.strip() and not _SIGN_OF_SUBTITLES.search(text):  # It is an error message.
        raise VideoUnavailable(Reason.INCOMPLETE)
    cues = [_Cue(_seconds(start), _seconds(end), words) for start, end, words in _CUE.findall(text)]
    if (clock := _CLOCK.search(text)) and (local := _LOCAL_TIME.search(text)):
        return _Document(
            fragment, cues, True, int(clock[1]) / _TICKS_PER_SECOND, _seconds(local[1])
        )
    return _Document(fragment, cues, False, 0, 0)


def _shifts(
    section: Section, documents: Sequence[_Document], first_ticks: FirstTicks
) -> Iterator[tuple[_Document, float]]:
    if section.clock_offset_seconds is not None:  # DASH states it.
        yield from ((it, -section.clock_offset_seconds) for it in documents)
        return
    for is_mapped in (False, True):
        if alike := [it for it in documents if it.is_mapped is is_mapped]:
            origin_seconds = _origin_seconds(section, alike, first_ticks)
            yield from ((it, it.shift_seconds(origin_seconds)) for it in alike)


def _origin_seconds(
    section: Section, documents: Sequence[_Document], first_ticks: FirstTicks
) -> float:
    """HLS does not say where the video's clock starts. Of the usual ways to write a map, this
    takes the first that puts the most cues within their own fragments."""
    first, start = documents[0], section.start_seconds
    guesses = [
        first.zero_seconds,  # The cues have the viewer's times.
        first.zero_seconds - start,  # They count from the discontinuity.
        first.clock_seconds - first.fragment.start_seconds,  # The map is of its fragment's start.
        first.clock_seconds - start,  # It is of the section's start.
    ]
    if _are_mapped_at_cues(documents) and (ticks := first_ticks(section)) is not None:
        guesses.insert(0, ticks / _TICKS_PER_SECOND - start)
    return max(guesses, key=lambda origin: sum(it.cues_in_place(origin) for it in documents))


def _are_mapped_at_cues(documents: Sequence[_Document]) -> bool:
    """If each map is of its fragment's first cue, only the video tells how late that cue is.

    Unless the video is MPEG-TS, such cues can be early by up to a fragment's length.
    """
    spoken = [it for it in documents if it.cues]
    is_anchored = all(it.cues[0].start_seconds == it.local_seconds for it in spoken)
    return is_anchored and len({it.zero_seconds for it in spoken}) > 1


def _written(cue: _Cue, shift_seconds: float) -> str:
    # yt-dlp cuts off what is under a millisecond, so half of one is added to round it.
    start, end = (
        max(it + shift_seconds, 0) + 0.0005 for it in (cue.start_seconds, cue.end_seconds)
    )
    timing = f"{srt_subtitles_timecode(start)} --> {srt_subtitles_timecode(end)}"
    return timing.replace(",", ".") + cue.words


def _seconds(time: str) -> float:
    return float(parse_duration(time.replace(",", ".")) or 0)
