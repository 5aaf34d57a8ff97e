"""Offers a DASH manifest's periods as one set of formats, each of which runs through all of them.

yt-dlp joins only formats that are alike in every way, and offers the others as if each were whole.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log

from clipferry.adapters.ytdlp.child.client import Info

DASH_PROTOCOL = "http_dash_segments"


@dataclass(frozen=True)
class Period:
    """What one format plays in one period."""

    number: int
    start_seconds: float
    seconds: float | None
    stand_in: Info | None
    """None in the format's own period. An extractor may yet change that format's address."""


def merge_periods(periods: Iterable[Info]) -> list[Info]:
    """The formats are those of the longest period, which is the programme and not an advert."""
    media = [_media(it["formats"]) for it in periods]
    media = [formats for formats in media if formats]
    lengths = [_seconds(formats) for formats in media]
    longest_first = [it for _, it in sorted(zip(lengths, media, strict=True), key=_longer)]
    pictures = next(filter(None, map(_pictures, longest_first)), [])
    sounds = next(filter(None, map(_sounds, longest_first)), [])
    main_language = _main_language(sounds)
    merged = []
    for lead in (*pictures, *sounds):
        timeline, start_seconds = [], 0.0
        for number, (formats, seconds) in enumerate(zip(media, lengths, strict=True)):
            if match := _closest(lead, formats):
                timeline.append(
                    Period(number, start_seconds, seconds, None if match is lead else match)
                )
            start_seconds += seconds or 0
        details = lead | {"periods": timeline, "presentation_seconds": start_seconds or None}
        details["main_language"] = main_language
        if any(it.stand_in and it.stand_in.get("has_drm") for it in timeline):
            details["has_drm"] = True
        if len(media) > 1:
            details |= {"protocol": DASH_PROTOCOL, "filesize": None}
            if sounds and not _is_sound(lead):  # Its own sound may be in only some of the periods.
                details["acodec"] = "none"
        elif lead["layout"].clock_seconds:  # A plain file would lose its offset.
            details["protocol"] = DASH_PROTOCOL
        merged.append(details)
    return merged


def merge_subtitles(periods: Iterable[Info]) -> dict[str, list[Info]]:
    """One track for each language, which runs through all the periods that have it."""
    timelines: dict[str, list[Period]] = {}
    start_seconds = 0.0
    for number, period in enumerate(periods):
        seconds = _seconds(period["formats"]) if period["formats"] else None
        for language, track in period["subtitles"].items():
            timelines.setdefault(language, []).append(Period(number, start_seconds, seconds, track))
        start_seconds += seconds or 0
    return {
        language: [{"protocol": DASH_PROTOCOL, "periods": timeline}]
        for language, timeline in timelines.items()
    }


def _media(formats: Sequence[Info]) -> list[Info]:
    """Without storyboards. Where no codec is named, yt-dlp tells no picture from a sound."""
    media = [it for it in formats if it["ext"] != "mhtml"]
    for details in media:
        if details["format_note"].startswith("DASH audio"):
            details["vcodec"] = "none"
            details["acodec"] = None if details.get("acodec") == "none" else details.get("acodec")
    if _sounds(media):
        for details in _pictures(media):
            details.setdefault("acodec", "none")
    return media


def _seconds(formats: Sequence[Info]) -> float | None:
    seconds: float | None = formats[0]["layout"].period_seconds or max(
        sum(fragment.get("duration") or 0 for fragment in it.get("fragments", ())) for it in formats
    )
    return seconds or None


def _longer(period: tuple[float | None, list[Info]]) -> float:
    return -(period[0] or 0)


def _is_sound(details: Info) -> bool:
    return details.get("vcodec") == "none"


def _pictures(formats: Sequence[Info]) -> list[Info]:
    return [it for it in formats if not _is_sound(it)]


def _sounds(formats: Sequence[Info]) -> list[Info]:
    return [it for it in formats if _is_sound(it)]


def _main_language(sounds: Sequence[Info]) -> str | None:
    """As a player chooses: the sound with the main role, or else the first."""
    spoken = [it for it in sounds if it.get("language")]
    spoken.sort(key=lambda it: not it["layout"].is_main)
    return spoken[0]["language"] if spoken else None


def _closest(lead: Info, formats: Sequence[Info]) -> Info | None:
    if any(it is lead for it in formats):
        return lead
    candidates = _pictures(formats)
    if _is_sound(lead):
        candidates = _sounds(formats) or [it for it in candidates if it.get("acodec") != "none"]
    main_language = _main_language(candidates)

    def unlikeness(other: Info) -> tuple[float, ...]:
        return (
            bool(other.get("has_drm")),
            other.get("language") != lead.get("language"),
            other.get("language") != main_language,
            _distance(other.get("height"), lead.get("height")),
            _codec(other) != _codec(lead),
            _distance(other.get("tbr"), lead.get("tbr")),
            other["format_id"] != lead["format_id"],
        )

    return min(candidates, key=unlikeness, default=None)


def _codec(details: Info) -> str:
    return str(details.get("acodec" if _is_sound(details) else "vcodec")).partition(".")[0]


def _distance(one: float | None, other: float | None) -> float:
    return abs(log(max(one or 1, 1) / max(other or 1, 1)))
