"""Turns TTML into SRT. yt-dlp reads its styles, but only the plainest of its times."""

import re
from collections.abc import Iterator
from math import inf, isfinite
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from yt_dlp.utils import dfxp2srt, float_or_none

from clipferry.domain.failures import Reason, VideoUnavailable

_OPENING = re.compile(rb"<((?:\w{1,20}:)?tt)[\s>]")
_DECLARATION = re.compile(rb"<\?xml\s[^>]{0,200}>")
_NUMBER = r"\d{1,20}(?:\.\d{1,20})?"
_OFFSET = re.compile(rf"({_NUMBER})(h|ms|m|s|f|t)?")
_CLOCK = re.compile(rf"(\d{{1,6}}):(\d\d):({_NUMBER})(?::({_NUMBER}))?")
_DEFAULT_FRAME_RATE = 30


def ttml_roots(document: bytes) -> Iterator[bytes]:
    """Each document of TTML that stands in these bytes, as it may in an MP4 fragment."""
    declared, end = _DECLARATION.match(document), 0
    while opening := _OPENING.search(document, end):
        closing = b"</%s>" % opening[1]
        if (end := document.find(closing, opening.end())) < 0:
            return
        root = document[opening.start() : end] + closing
        if b"xmlns" in root or b"<body" in root:  # WebVTT may hold a `<tt>` tag too.
            yield (declared[0] if declared else b"") + root


def ttml_as_srt(document: bytes) -> str:
    try:
        root = fromstring(document)
    except (ParseError, LookupError, ValueError):
        raise VideoUnavailable(Reason.INCOMPLETE) from None
    _state_times_plainly(root)
    try:
        return str(dfxp2srt(tostring(root)))
    except ValueError:  # It has no paragraph, as in a stretch where nobody speaks.
        return ""


def _state_times_plainly(root: Element) -> None:
    """An element's times count from its parent's beginning, and end with its parent at most."""
    units = _unit_seconds(root)
    waiting = [(root, 0.0, inf)]
    while waiting:
        element, parent_begin, parent_end = waiting.pop()
        begin, end, length = (
            _seconds(element.attrib.pop(it, ""), units) for it in ("begin", "end", "dur")
        )
        begin = parent_begin + (begin or 0)
        end = min(parent_end, parent_begin + (end or inf), begin + (length or inf))
        if isfinite(end):  # yt-dlp cuts off what is under a millisecond, so half of one is added.
            element.attrib |= {"begin": f"{begin + 0.0005:.4f}", "end": f"{end + 0.0005:.4f}"}
        waiting += [(child, begin, end) for child in element]


def _unit_seconds(root: Element) -> dict[str, float]:
    stated = {name.rpartition("}")[2]: value for name, value in root.attrib.items()}
    above, _, below = stated.get("frameRateMultiplier", "").partition(" ")
    frame_rate = _rate(stated.get("frameRate"), _DEFAULT_FRAME_RATE) * _rate(above) / _rate(below)
    usual_ticks = frame_rate * _rate(stated.get("subFrameRate")) if "frameRate" in stated else 1
    tick_rate = _rate(stated.get("tickRate"), usual_ticks)
    return {"h": 3600, "m": 60, "s": 1, "ms": 0.001, "f": 1 / frame_rate, "t": 1 / tick_rate}


def _rate(stated: str | None, default: float = 1) -> float:
    rate = float(float_or_none(stated) or 0)
    return rate if 1 <= rate < 1e12 else default


def _seconds(time: str, units: dict[str, float]) -> float | None:
    if offset := _OFFSET.fullmatch(time.strip()):
        return float(offset[1]) * units[offset[2] or "s"]
    if clock := _CLOCK.fullmatch(time.strip()):
        parts = zip(clock.groups("0"), "hmsf", strict=True)
        return sum(float(count) * units[unit] for count, unit in parts)
    return None
