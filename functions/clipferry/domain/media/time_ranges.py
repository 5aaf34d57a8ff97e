"""A range of time, as people type it and read it."""

import re

from clipferry.domain.media.specs import Clip

MIN_CLIP_SECONDS = 0.5

_SECONDS = r"\d{1,6}(?:[.,]\d{1,3})?"
_ON_A_CLOCK = re.compile(r"(?:(\d{1,2}):(?=\d\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d{1,3})?)", re.ASCII)
_IN_UNITS = re.compile(rf"(?:(\d{{1,2}})h)?(?:(\d{{1,4}})m)?(?:({_SECONDS})s?)?", re.ASCII)
_BETWEEN = re.compile(r"\s*(?:[-\u2010-\u2015\u2212]+|\.\.+|\bto\b)\s*|\s+")


def read_clip(text: str) -> Clip | None:
    """Reads `1:05-1:30`, `65-90` or `1m5s-1m30s`. None if it is no range, or runs backwards."""
    match [_read_time(word) for word in _BETWEEN.split(text.strip().lower())]:
        case [float(start), float(end)] if end - start >= MIN_CLIP_SECONDS:
            return Clip(start_seconds=start, end_seconds=end)
    return None


def write_range(start_seconds: float, end_seconds: float) -> str:
    return f"{_write_time(start_seconds)}\u2013{_write_time(end_seconds)}"


def _write_time(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _read_time(word: str) -> float | None:
    found = _ON_A_CLOCK.fullmatch(word) or _IN_UNITS.fullmatch(word)
    if not word or not found:
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
    return round(hours * 3600 + minutes * 60 + seconds, 3)
