"""Turns WebVTT, SRT or ASS subtitles into an SRT file that any player shows alike.

ffmpeg is not used for this. It stops without an error at the first WebVTT block that it does not
know, and leaves entities, ASS drawings and escapes in the text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import pairwise
from typing import NamedTuple

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import Clip

MAX_SUBTITLE_BYTES = 10_000_000  # Ten hours of automatic captions, with a time for each word.
MAX_CUE_CHARACTERS = 4000

_TOUCHING_MS = 50  # A cue that starts this soon after another continues it.
_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?[.,]\d{1,3}"
_TIMING = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})")
# Its fields are the layer, the two times, six more, and the text.
_ASS_EVENT = re.compile(rf"Dialogue:[^,]*,\s*({_TIME}),\s*({_TIME}),(?:[^,]*,){{6}}(.*)")
_ASS_DRAWING = re.compile(r"\{(?=[^{}]*\\p[1-9])[^{}]*\}[^{]*")
_ASS_BRACES = re.compile(r"\{[^{}]*\}")
_ARROW = re.compile("(?<!-)--+>")  # The look back keeps a row of dashes from being slow.
_LINE_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_STYLE_TAG = re.compile(r"<(/?[biu])[. ][^<>]*>")  # Players know these three, but only bare.
_OTHER_TAG = re.compile(
    r"<rt>[^<]*|</?(?:c|v|s|lang|ruby|rt|font|span)(?:[. ][^<>]*)?>|<\d+:[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)


class Cue(NamedTuple):
    start_ms: int
    end_ms: int
    lines: tuple[str, ...]


def as_srt(text: str, clip: Clip | None) -> str:
    """Raises NO_SUBTITLES if no cue is left, or if the text is no subtitles at all."""
    lines = re.split(r"\r\n?|\n", text)
    cues = _ass_cues(lines) if text.lstrip().startswith("[Script Info]") else _timed_cues(lines)
    shown = (it for it in cues if it.lines and it.end_ms > it.start_ms)
    tidy = _unrolled(_merged(shown))
    blocks = [
        "\n".join([str(number), f"{_clock(it.start_ms)} --> {_clock(it.end_ms)}", *it.lines, "\n"])
        for number, it in enumerate(_within(tidy, clip) if clip else tidy, 1)
    ]
    if not blocks:
        raise VideoUnavailable(Reason.NO_SUBTITLES)
    return "".join(blocks)


def _timed_cues(lines: Sequence[str]) -> Iterator[Cue]:
    """In WebVTT and SRT, a cue's text runs from its times to an empty line."""
    timings = [(index, found) for index, it in enumerate(lines) if (found := _TIMING.match(it))]
    ends = [*(index for index, _ in timings[1:]), len(lines)]
    for (index, found), end in zip(timings, ends, strict=False):
        block = lines[index + 1 : end]
        if "" in block:
            block = block[: block.index("")]
        elif block and end < len(lines) and block[-1].strip().isdigit():
            block = block[:-1]  # With no empty line between them, this is the next cue's number.
        yield _cue(found[1], found[2], "\n".join(block)[:MAX_CUE_CHARACTERS])


def _ass_cues(lines: Sequence[str]) -> Iterator[Cue]:
    for found in filter(None, map(_ASS_EVENT.match, lines)):
        text = _ASS_BRACES.sub("", _ASS_DRAWING.sub("", found[3][:MAX_CUE_CHARACTERS]))
        yield _cue(found[1], found[2], re.sub(r"\\[hn]", " ", text).replace(r"\N", "\n"))


def _cue(start: str, end: str, text: str) -> Cue:
    text = _OTHER_TAG.sub("", _STYLE_TAG.sub(r"<\1>", _LINE_BREAK_TAG.sub("\n", text)))
    # A player would take a line with the arrow for the times of another cue.
    lines = (" ".join(it.split()) for it in _ARROW.sub("->", unescape(text)).splitlines())
    return Cue(_milliseconds(start), _milliseconds(end), tuple(filter(None, lines)))


def _merged(cues: Iterable[Cue]) -> list[Cue]:
    """In order of time. HLS repeats a cue, whole or cut, in each segment that it reaches into."""
    merged: list[Cue] = []
    latest: dict[tuple[str, ...], int] = {}
    for cue in sorted(cues, key=lambda it: it.start_ms):
        index = latest.get(cue.lines)
        if index is not None and cue.start_ms <= merged[index].end_ms:
            merged[index] = merged[index]._replace(end_ms=max(merged[index].end_ms, cue.end_ms))
        else:
            latest[cue.lines] = len(merged)
            merged.append(cue)
    return merged


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Automatic captions scroll, so most of their cues begin with the end of the one before."""
    carried = [_carried_lines(*pair) for pair in pairwise(cues)]
    if 2 * sum(map(bool, carried)) < len(carried):  # A song, say, has repeated a line.
        return cues
    unrolled = cues[:1]
    for cue, count in zip(cues[1:], carried, strict=True):
        if count < len(cue.lines):
            unrolled.append(cue._replace(lines=cue.lines[count:]))
        else:
            unrolled[-1] = unrolled[-1]._replace(end_ms=max(unrolled[-1].end_ms, cue.end_ms))
    return unrolled


def _carried_lines(before: Cue, cue: Cue) -> int:
    if cue.start_ms > before.end_ms + _TOUCHING_MS:
        return 0
    counts = (3, 2, 1)  # Scrolling captions show four lines at most.
    return next((it for it in counts if before.lines[-it:] == cue.lines[:it]), 0)


def _within(cues: Iterable[Cue], clip: Clip) -> Iterator[Cue]:
    first, last = round(clip.start_seconds * 1000), round(clip.end_seconds * 1000)
    for cue in cues:
        start, end = max(cue.start_ms, first), min(cue.end_ms, last)
        if start < end:
            yield Cue(start - first, end - first, cue.lines)


def _milliseconds(time: str) -> int:
    *units, fraction = re.split("[:.,]", time)
    seconds = sum(int(it) * 60**place for place, it in enumerate(reversed(units)))
    return int(seconds) * 1000 + int(fraction.ljust(3, "0"))


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02},{rest % 1000:03}"
