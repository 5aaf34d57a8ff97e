"""Has yt-dlp read a DASH manifest one representation at a time, and notes what it drops.

yt-dlp is right about formats, codecs and addresses. It is wrong about a period's length, fails on a
byte range, and keeps no times. So each representation is put in a manifest of its own, in a form
that yt-dlp reads rightly, and its format gets a Layout with the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from xml.etree.ElementTree import Element

from yt_dlp.utils import float_or_none, parse_duration

from clipferry.adapters.ytdlp.child.client import Info

_ADDRESSING = ("SegmentBase", "SegmentList", "SegmentTemplate")
_NESTED = ("Period", "AdaptationSet", "Representation", *_ADDRESSING)
# A period whose every stream begins later than this has left its presentationTimeOffset unsaid.
_MAX_LEAD_IN_SECONDS = 1

Parse = Callable[[Element], Iterable[Info]]
"""yt-dlp's parser, which gives a manifest's periods."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """One representation in one period."""

    period_seconds: float | None
    clock_seconds: float
    """What its timestamps read when the period begins."""
    timescale: int
    timeline: Sequence[tuple[int, int, int]]
    """Each entry's start and length in ticks, and how many fragments follow one another so."""
    is_listed: bool
    has_init: bool
    init_range: range | None
    ranges: Sequence[range | None]
    is_main: bool
    is_live: bool


def read_periods(manifest: Element, parse: Parse) -> Iterator[Info]:
    periods = manifest.findall("{*}Period")
    lengths = _lengths(periods, parse_duration(manifest.get("mediaPresentationDuration")))
    for number, (period, seconds) in enumerate(zip(periods, lengths, strict=True)):
        entry: Info = {"id": period.get("id", f"period-{number}"), "formats": [], "subtitles": {}}
        for group in period.iterfind("{*}AdaptationSet"):
            for representation in group.iterfind("{*}Representation"):
                formats, texts = _read((manifest, period, group, representation), seconds, parse)
                entry["formats"] += formats
                entry["subtitles"] = texts | entry["subtitles"]
        _settle_clocks(entry["formats"])
        if seconds != 0 or len(periods) == 1:
            yield entry


def _lengths(periods: Sequence[Element], total_seconds: float | None) -> Iterator[float | None]:
    starts = [parse_duration(it.get("start")) for it in periods]
    start = first_start = (starts[0] if starts else 0) or 0
    ends = [*starts[1:], total_seconds and first_start + total_seconds]
    for period, stated_start, end in zip(periods, starts, ends, strict=False):
        start = start if stated_start is None else stated_start
        seconds = parse_duration(period.get("duration"))
        if end is not None and end >= start and not seconds:
            seconds = end - start
        yield seconds
        start += seconds or 0


def _read(
    levels: Sequence[Element], seconds: float | None, parse: Parse
) -> tuple[list[Info], dict[str, Info]]:
    """A representation's format, or else its subtitles by their language."""
    manifest, period, group, representation = map(_without_nested, levels)
    manifest.attrib.pop("mediaPresentationDuration", None)
    period.attrib.pop("duration", None)
    if seconds:
        period.set("duration", f"PT{seconds:.6f}S")
    addressing = _inherited_addressing(levels[1:])
    timescale = int(addressing.get("timescale") or 1) or 1
    offset_ticks = float_or_none(addressing.get("presentationTimeOffset")) or 0
    init, listed = addressing.find("{*}Initialization"), addressing.findall("{*}SegmentURL")
    layout = Layout(
        period_seconds=seconds or None,
        clock_seconds=offset_ticks / timescale,
        timescale=timescale,
        timeline=list(_timeline(addressing, offset_ticks + (seconds or 0) * timescale)),
        is_listed=bool(listed),
        has_init=init is not None or bool(addressing.get("initialization")),
        init_range=None if init is None else _byte_range(init.get("range")),
        ranges=[_byte_range(it.get("mediaRange")) for it in listed],
        is_main=group.find("{*}Role[@value='main']") is not None,
        is_live=manifest.get("type") == "dynamic",
    )
    # Without an address of its own, a fragment is a range of the representation's file.
    for fragment in listed:
        fragment.attrib.setdefault("media", "")
    if init is not None:
        init.attrib.setdefault("sourceURL", "")
    representation.append(addressing)
    group.append(representation)
    period.append(group)
    manifest.append(period)
    entries = list(parse(manifest))
    formats = [it | {"layout": layout} for entry in entries for it in entry["formats"]]
    # TTML can be read out of MP4 fragments as it stands, but WebVTT there has lost its times.
    if (representation.get("codecs") or group.get("codecs") or "").startswith("wvtt"):
        return formats, {}
    texts = (it for entry in entries for it in entry["subtitles"].items())
    return formats, {language: tracks[0] | {"layout": layout} for language, tracks in texts}


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _without_nested(element: Element) -> Element:
    bare = Element(element.tag, element.attrib)
    bare.extend([it for it in element if _name(it) not in _NESTED])
    return bare


def _inherited_addressing(levels: Sequence[Element]) -> Element:
    """The innermost element that tells where the fragments are, with what it inherits."""
    stated = [it for level in levels for it in level if _name(it) in _ADDRESSING]
    fragmented = [it for it in stated if _name(it) != "SegmentBase"]
    merged = Element(fragmented[-1].tag if fragmented else "SegmentBase")
    children: dict[str, list[Element]] = {}
    for element in stated:
        merged.attrib |= element.attrib
        children |= {tag: element.findall(tag) for tag in {it.tag for it in element}}
    merged.extend([it for each in children.values() for it in each])
    return merged


def _timeline(addressing: Element, end_ticks: float) -> Iterator[tuple[int, int, int]]:
    """Also writes out each `r="-1"`, which repeats up to the next entry or the period's end."""
    entries, start = addressing.findall("{*}SegmentTimeline/{*}S"), 0
    for entry, following in zip(entries, [*entries[1:], Element("S")], strict=False):
        start, length = int(entry.get("t") or start), int(entry.attrib["d"])
        count = int(entry.get("r") or 0) + 1
        if count < 1:
            count = max(ceil((float(following.get("t") or end_ticks) - start) / (length or 1)), 1)
            entry.set("r", str(count - 1))
        yield start, length, count
        start += length * count


def _byte_range(stated: str | None) -> range | None:
    first, _, last = (stated or "").strip().partition("-")
    return range(int(first), int(last) + 1) if first.isdecimal() and last.isdecimal() else None


def _settle_clocks(formats: Sequence[Info]) -> None:
    layouts = [it["layout"] for it in formats if it["layout"].timeline]
    lead_ins = (it.timeline[0][0] / it.timescale - it.clock_seconds for it in layouts)
    if (lead_in := min(lead_ins, default=0)) > _MAX_LEAD_IN_SECONDS and len(layouts) == len(
        formats
    ):
        for details in formats:
            layout = details["layout"]
            details["layout"] = replace(layout, clock_seconds=layout.clock_seconds + lead_in)
