"""A range of time, as people type it and read it."""

import re
from urllib.parse import urlsplit

from clipferry.domain.links.urls import without_noise
from clipferry.domain.media.specs import END_SECONDS, Clip

MIN_CLIP_SECONDS = 0.5

_SECONDS = r"\d{1,6}(?:[.,]\d{1,3})?"
_ON_A_CLOCK = re.compile(r"(?:(\d{1,2}):(?=\d\d:))?(\d{1,4}):([0-5]\d(?:[.,]\d{1,3})?)", re.ASCII)
_IN_UNITS = re.compile(rf"(?:(\d{{1,2}})h)?(?:(\d{{1,4}})m)?(?:({_SECONDS})s?)?", re.ASCII)
_START_TIME = re.compile(r"(t|start|time_continue)=([^,]+)(,.*)?")  # A fragment may name an end.
_BETWEEN = re.compile(r"\s*(?:[-\u2010-\u2015\u2212]+|\.\.+|\bto\b)\s*|\s+")


def read_clip(text: str) -> Clip | None:
    """Reads `1:05-1:30`, `65-90`, `1m5s-1m30s`, or `1:05-` for the rest of the video.

    Returns None if it is no range, or runs backwards.
    """
    words = _BETWEEN.split(text.strip().lower())
    times = [_read_time(word) for word in words]
    if words[1:] in ([""], ["end"]):
        times[1] = float(END_SECONDS)
    match times:
        case [float(start), float(end)] if end - start >= MIN_CLIP_SECONDS:
            return Clip(start_seconds=start, end_seconds=end)
    return None


def start_seconds_in(url: str) -> float:
    """The start time that the link names, or 0. It counts only where the cache key drops it."""
    parts, plain = urlsplit(url), urlsplit(without_noise(url))
    dropped = {*parts.query.split("&"), parts.fragment} - {*plain.query.split("&"), plain.fragment}
    times = (_read_time(found[2]) for it in dropped if (found := _START_TIME.fullmatch(it)))
    return max(filter(None, times), default=0)


def write_range(start_seconds: float, end_seconds: float) -> str:
    return f"{_write_time(start_seconds)}\u2013{_write_time(end_seconds)}"


def write_clip(clip: Clip) -> str:
    """As `read_clip` reads it back, to the millisecond."""
    times = (clip.start_seconds, clip.end_seconds)
    start, end = (_write_time(it // 1) + f"{it % 1:.3f}"[1:].rstrip(".0") for it in times)
    return f"{start}-{end if clip.end_seconds < END_SECONDS else ''}"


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
