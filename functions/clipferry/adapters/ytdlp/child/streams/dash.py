"""Turns a DASH format into sections, one for each period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf
from urllib.parse import parse_qs, urljoin

from yt_dlp.utils import determine_protocol, update_url_query

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.streams.mpd import Layout
from clipferry.adapters.ytdlp.child.streams.periods import Period
from clipferry.adapters.ytdlp.child.streams.sections import Fragment, Section

# A period lasts as long as its longest stream, so the others may end this much before it does.
MAX_OVERHANG_SECONDS = 1
_ROUNDING_SECONDS = 0.001


def dash_sections(stream: Info) -> list[Section]:
    if "periods" not in stream:  # An extractor has listed the fragments itself.
        fragments = [Fragment(url) for url in _addresses(stream)]
        return [Section(number=0, start_seconds=0, end_seconds=inf, fragments=fragments)]
    sections = (_section(stream, it) for it in stream["periods"])
    return [it for it in sections if it.fragments or it.file]


def _section(stream: Info, period: Period) -> Section:
    details: Info = {**stream, "fragments": None, **period.stand_in} if period.stand_in else stream
    layout: Layout = details["layout"]
    section = Section(
        number=period.number,
        start_seconds=period.start_seconds,
        end_seconds=period.start_seconds + (period.seconds or inf),
        clock_offset_seconds=layout.clock_seconds - period.start_seconds,
    )
    if details.get("fragments") is None:
        return replace(section, file=_as_file(details, details["url"]))
    urls, listed = _addresses(details), details["fragments"]
    if layout.has_init:
        section = replace(section, init=Fragment(urls.pop(0), layout.init_range))
    ranges = layout.ranges or [None] * len(urls)
    fragments = [Fragment(*it) for it in zip(urls, ranges, strict=False)]
    if layout.timeline:
        fragments = list(_by_timeline(fragments, layout, section))
        section = replace(section, slack_seconds=1 / layout.timescale)
    elif fragments and (seconds := listed[-1].get("duration")):
        section, fragments = _by_nominal_length(fragments, seconds, layout, section)
    if len(stream["periods"]) > 1:  # Each period may list the same fragments, and play a part.
        return replace(section, fragments=[it for it in fragments if _is_within(it, section)])
    if section.init and _is_one_file([section.init, *fragments]):
        section = replace(section, file=_as_file(details, section.init.url))
    return replace(section, fragments=fragments)


def _addresses(details: Info) -> list[str]:
    base, query = details.get("fragment_base_url"), details.get("extra_param_to_segment_url")
    urls = [it.get("url") or urljoin(base or "", it["path"]) for it in details["fragments"]]
    return [update_url_query(it, parse_qs(query)) for it in urls] if query else urls


def _as_file(details: Info, url: str) -> Info:
    return details | {"url": url, "protocol": determine_protocol({"url": url})}


def _by_timeline(
    fragments: Sequence[Fragment], layout: Layout, section: Section
) -> Iterator[Fragment]:
    ticks = (
        (at + n * length, length) for at, length, count in layout.timeline for n in range(count)
    )
    for fragment, (start, length) in zip(fragments, ticks, strict=False):
        yield replace(
            fragment,
            start_seconds=section.start_seconds + start / layout.timescale - layout.clock_seconds,
            seconds=length / layout.timescale,
            least_seconds=length / layout.timescale,
        )


def _by_nominal_length(
    fragments: Sequence[Fragment], seconds: float, layout: Layout, section: Section
) -> tuple[Section, list[Fragment]]:
    """A fragment may begin up to half of that length from its place, and the last may be short."""
    last_seconds = section.end_seconds - section.start_seconds - seconds * (len(fragments) - 1)
    if not -seconds <= last_seconds <= 2 * seconds:  # The length does not even hold on average.
        return section, list(fragments)
    timed = [
        replace(it, start_seconds=section.start_seconds + n * seconds, seconds=seconds)
        for n, it in enumerate(fragments)
    ]
    is_optional = not layout.is_listed and len(timed) > 1 and last_seconds < MAX_OVERHANG_SECONDS
    timed[-1] = replace(timed[-1], is_optional=is_optional)
    full = len(timed) - 1 - is_optional
    timed[:full] = [replace(it, least_seconds=seconds) for it in timed[:full]]
    return replace(section, drift_seconds=seconds / 2, slack_seconds=seconds), timed


def _is_within(fragment: Fragment, section: Section) -> bool:
    return fragment.seconds is None or (
        fragment.start_seconds < section.end_seconds - _ROUNDING_SECONDS
        and fragment.end_seconds > section.start_seconds + _ROUNDING_SECONDS
    )


def _is_one_file(fragments: Sequence[Fragment]) -> bool:
    ranges = [range(0), *(it.byte_range for it in fragments)]
    return len({it.url for it in fragments}) == 1 and all(
        one is not None and other is not None and one.stop == other.start
        for one, other in pairwise(ranges)
    )
