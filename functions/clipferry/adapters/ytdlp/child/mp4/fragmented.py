"""Cuts whole fragments out of a fragmented MP4, by the segment index (sidx) that lists them."""

import struct
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from itertools import accumulate

from clipferry.adapters.ytdlp.child.mp4.boxes import (
    MARGIN_SECONDS,
    Box,
    Excerpt,
    Read,
    Unreadable,
    handler_of,
    places,
    retimed,
    timescale_or_id,
)
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.media.specs import Clip

MAX_EXCERPT_BOXES = 500_000  # Four hours of half-second fragments have about 100,000.
MAX_SOUND_DELAY_SECONDS = 3

_TOP_BIT = 1 << 31
_HAS_BASE_OFFSET = 0x1
_IS_NO_KEYFRAME = 0x10000


def cut_fragments(
    brands: bytes, movie: Box, indexes: Iterable[tuple[Box, int]], size_bytes: int, clip: Clip
) -> Excerpt:
    """Each index comes with the offset at which it ends. The fragments keep their timestamps."""
    tracks = movie.children(b"trak")
    if any(it.get(b"mdia", b"minf", b"stbl", b"stts").number(4) for it in tracks):
        raise Unreadable("Not all of it is in fragments")
    lead = min(tracks, key=lambda it: handler_of(it) != b"vide")
    lead_id, has_picture = timescale_or_id(lead.get(b"tkhd")), handler_of(lead) == b"vide"
    index, index_end = next((it for it in indexes if it[0].number(4) == lead_id), (None, 0))
    if index is None:
        raise Unreadable("The fragments are not listed")
    timescale, layout = (
        index.number(8),
        struct.Struct(">12xQQ2xH" if index.is_wide else ">12xII2xH"),
    )
    earliest, gap_bytes, count = layout.unpack_from(index.body)
    entries = list(struct.iter_unpack(">III", index.read(layout.size, 12 * count)))
    offsets = list(accumulate((it[0] for it in entries), initial=index_end + gap_bytes))
    times = [it / timescale for it in accumulate((it[1] for it in entries), initial=0)]
    # What follows the last fragment can only be a short list of them all.
    if any(it[0] & _TOP_BIT for it in entries) or not 0.95 <= offsets[-1] / size_bytes <= 1:
        raise Unreadable("The index lists other indexes, or only some of the fragments")

    # The clip counts from the picture's start, and a sound that comes apart may start after it.
    delay_seconds = 0 if has_picture else min(earliest / timescale, MAX_SOUND_DELAY_SECONDS)
    wanted = (
        clip.start_seconds - delay_seconds - MARGIN_SECONDS,
        clip.end_seconds + MARGIN_SECONDS,
    )
    first, last = (max(bisect_right(times, it, hi=count) - 1, 0) for it in wanted)
    while has_picture and first and not entries[first][2] & _TOP_BIT:  # It marks a keyframe.
        first -= 1
    header, span = brands + bytes(_without_lengths(movie)), range(offsets[first], offsets[last + 1])
    facts = PieceFacts(
        start_seconds=times[first],
        least_seconds=max(min(times[last + 1], clip.end_seconds) - times[first], 0),
    )
    picture_id = lead_id if has_picture and first else None
    check = partial(_check, len(header), len(header) + len(span), picture_id)
    return Excerpt(header, [span], facts, check)


def _without_lengths(movie: Box) -> Box:
    """Those of the whole would make the excerpt look cut off."""
    unknown = partial(retimed, duration=0)
    in_track = {b"tkhd": unknown, b"mdia": partial(Box.changed, changes={b"mdhd": unknown})}
    return movie.changed(
        {
            b"mvhd": unknown,
            b"mvex": lambda it: it.changed({b"mehd": lambda _: None}),
            b"trak": lambda it: it.changed(dict(in_track)),
        }
    )


def _check(start: int, end: int, picture_id: int | None, read: Read) -> None:
    """The index does not tell whether the fragments play without what came before them."""
    for place in places(read, start, end, most=MAX_EXCERPT_BOXES):
        for run in place.load(read).children(b"traf") if place.kind == b"moof" else ():
            header = run.get(b"tfhd")
            if header.number(0) & _HAS_BASE_OFFSET or not run.find(b"tfdt"):
                raise Unreadable("A fragment counts its bytes or its time from the file's start")
            if header.number(4) == picture_id:
                if _first_sample_flags(header, run.get(b"trun")) & _IS_NO_KEYFRAME:
                    raise Unreadable("The fragment does not start at a keyframe")
                picture_id = None


def _first_sample_flags(header: Box, samples: Box) -> int:
    """Each box's own flags tell which fields it has. It is 0 if the fragment does not say."""
    for box, flag, widths in (
        (samples, 0x4, {0x1: 4}),
        (samples, 0x400, {0x1: 4, 0x100: 4, 0x200: 4}),
        (header, 0x20, {0x2: 4, 0x8: 4, 0x10: 4}),
    ):
        if (fields := box.number(0)) & flag:
            return box.number(8 + sum(width for it, width in widths.items() if fields & it))
    return 0
