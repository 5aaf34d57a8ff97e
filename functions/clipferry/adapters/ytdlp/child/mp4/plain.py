"""Cuts the samples that a clip needs out of a plain MP4, and writes an index of only those."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate, pairwise

from clipferry.adapters.ytdlp.child.mp4.boxes import (
    MARGIN_SECONDS,
    Box,
    Excerpt,
    Unreadable,
    handler_of,
    retimed,
    timescale_or_id,
)
from clipferry.adapters.ytdlp.child.mp4.tracks import (
    MAX_SAMPLES,
    Chunk,
    Track,
    edit_list,
    sample_count,
)
from clipferry.adapters.ytdlp.messages import PieceFacts
from clipferry.domain.media.specs import Clip

MAX_SPANS = 32  # Each costs a request. Beyond it, the narrowest gaps between them are fetched too.
MAX_BRIDGED_BYTES = 32 * 1024  # A gap this narrow costs less than another request.
TIMESCALE = 1_000_000


@dataclass(frozen=True)
class _Cut:
    track: Track
    samples: range
    chunks: list[Chunk]
    start_seconds: float
    end_seconds: float

    @classmethod
    def of(cls, track: Track, start_seconds: float, end_seconds: float) -> "_Cut":
        run_up_seconds = 0 if track.is_picture else MARGIN_SECONDS
        first = track.keyframe_before(start_seconds - run_up_seconds)
        samples = track.samples(first, end_seconds)
        start_seconds = max(start_seconds, track.start_seconds, track.seconds_of(first))
        return cls(track, samples, [*track.chunks(samples)], start_seconds, track.end_of(samples))

    def as_box(self, moved: Callable[[int], int]) -> Box:
        """An empty edit keeps the source's clock, which a stream that came apart shares."""
        track, samples = self.track, self.samples
        delay, end = round(self.start_seconds * TIMESCALE), round(self.end_seconds * TIMESCALE)
        tables = track.tables(samples, self.chunks, (moved(it.span.start) for it in self.chunks))
        media = track.box.get(b"mdia").changed(
            {
                b"mdhd": lambda it: retimed(it, track.ticks_in(samples)),
                b"minf": lambda it: it.changed({b"stbl": lambda _: tables}),
            }
        )
        edits = edit_list(delay, track.ticks_into(samples, self.start_seconds), end - delay)
        return Box.of(b"trak", retimed(track.box.get(b"tkhd"), end), edits, media)


def cut_samples(brands: bytes, movie: Box, size_bytes: int, clip: Clip) -> Excerpt:
    tracks = _tracks(movie)
    zero_seconds = min(it.start_seconds for it in tracks)
    last_second = max(it.end_seconds for it in tracks) - 1
    start = max(min(zero_seconds + clip.start_seconds, last_second), zero_seconds)
    end = zero_seconds + clip.end_seconds + MARGIN_SECONDS
    pictures = [it for it in tracks if it.is_picture]
    keyframes = (it.seconds_of(it.keyframe_before(start)) for it in pictures)
    start = max(min([start, *keyframes]), zero_seconds)
    cuts = [_Cut.of(it, start + 1e-7, end) for it in tracks]
    cuts = [it for it in cuts if it.end_seconds > it.start_seconds]
    if any(
        it.track.is_picture and len(it.samples) == 1 < sample_count(it.track.box) for it in cuts
    ):
        raise Unreadable("A single frame would pass for a photo")
    start, end = min(it.start_seconds for it in cuts), max(it.end_seconds for it in cuts)
    spans = _joined(chunk.span for it in cuts for chunk in it.chunks)
    if spans[-1].stop > size_bytes:
        raise Unreadable("The file ends before its samples do")
    offsets = list(accumulate(map(len, spans), initial=0))

    def header(header_bytes: int) -> bytes:
        def moved(offset: int) -> int:
            span = bisect_right(spans, offset, key=lambda it: it.start) - 1
            return header_bytes + offsets[span] + offset - spans[span].start

        index = Box.of(
            b"moov",
            retimed(movie.get(b"mvhd"), round(end * TIMESCALE), timescale=TIMESCALE),
            *(it.as_box(moved) for it in cuts),
            *(
                it for it in movie.children() if it.kind in (b"udta", b"meta")
            ),  # They hold the tags.
        )
        return brands + bytes(index) + struct.pack(">I4sQ", 1, b"mdat", 16 + offsets[-1])

    facts = PieceFacts(
        start_seconds=start - zero_seconds,
        # A sound that came apart is placed by its picture's clock, whose zero it cannot know.
        clock_seconds=start if pictures else None,
        least_seconds=max(min(end, zero_seconds + clip.end_seconds) - start, 0),
    )
    return Excerpt(header(len(header(0))), spans, facts)


def _tracks(movie: Box) -> list[Track]:
    """Its pictures and sounds. The pictures of chapters would pass for a video."""
    boxes = movie.children(b"trak")
    lists = filter(None, (it.find(b"tref", b"chap") for it in boxes))
    chapters = {it.number(at) for it in lists for at in range(0, min(len(it.body), 32), 4)}
    boxes = [
        it
        for it in boxes
        if handler_of(it) in (b"vide", b"soun")
        and timescale_or_id(it.get(b"tkhd")) not in chapters
        and sample_count(it)
    ]
    if sum(map(sample_count, boxes)) > MAX_SAMPLES:
        raise Unreadable("There are too many samples")
    return [Track(it, timescale_or_id(movie.get(b"mvhd"))) for it in boxes]


def _joined(spans: Iterable[range]) -> list[range]:
    """A few ranges that cover them all."""
    ordered = sorted(spans, key=lambda it: it.start)
    reached = list(accumulate((it.stop for it in ordered), max))
    gaps = (range(stop, it.start) for stop, it in zip(reached, ordered[1:], strict=False))
    widest = sorted((it for it in gaps if len(it) > MAX_BRIDGED_BYTES), key=len)[1 - MAX_SPANS :]
    edges = [range(ordered[0].start), *sorted(widest, key=lambda it: it.start)]
    edges.append(range(reached[-1], reached[-1]))
    return [range(before.stop, after.start) for before, after in pairwise(edges)]
