"""One track of a plain MP4: when each of its samples is shown, and where in the file it lies."""

import struct
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, repeat
from typing import NamedTuple

from clipferry.adapters.ytdlp.child.mp4.boxes import Box, Unreadable, handler_of, timescale_or_id

MAX_SAMPLES = (
    2_000_000  # In all tracks. Four hours at 60 frames a second, with sound, are 1.6 million.
)

_NORMAL_RATE = 1 << 16


class Chunk(NamedTuple):
    """Samples that lie one after another."""

    span: range
    samples: int
    description: int


def sample_count(track: Box) -> int:
    return track.get(b"mdia", b"minf", b"stbl", b"stsz").number(8)


class Track:
    """Times in seconds are on the movie's clock, which is what ffmpeg shows as timestamps."""

    def __init__(self, box: Box, movie_timescale: int) -> None:
        self.box, self.is_picture = box, handler_of(box) == b"vide"
        self.timescale = timescale_or_id(box.get(b"mdia", b"mdhd"))
        self._tables = tables = box.get(b"mdia", b"minf", b"stbl")
        sizes, self._count = tables.get(b"stsz"), sample_count(box)
        self._durations = self._expanded(tables.get(b"stts"), "I")
        if not self.is_picture and sizes.number(4) and self._durations[0] == 1:
            raise Unreadable("The sizes of uncompressed sound are not in its table")
        same_size = array("I", [sizes.number(4)])
        self._sizes = same_size * self._count if same_size[0] else _numbers(sizes, "I", start=8)
        self._decoded = array("q", accumulate(self._durations, initial=0))
        shifts = tables.find(b"ctts")
        self._shifts = self._expanded(shifts, "i") if shifts else array("i", [0]) * self._count
        keys = tables.find(b"stss")
        self._keyframes = _numbers(keys, "I") if keys else range(1, self._count + 1)

        earliest = min(map(self._shown, range(min(self._count, 32))))
        edit = _edit(box, movie_timescale)
        self.start_seconds, skipped, seconds = edit or (earliest / self.timescale, earliest, 0)
        self._zero_seconds = self.start_seconds - max(skipped, earliest) / self.timescale
        self.end_seconds = self._zero_seconds + (earliest + self._decoded[-1]) / self.timescale
        if seconds:
            self.end_seconds = min(self.end_seconds, self.start_seconds + seconds)

    def seconds_of(self, sample: int) -> float:
        return self._zero_seconds + self._shown(sample) / self.timescale

    def keyframe_before(self, seconds: float) -> int:
        """The last one that is shown by then, or else the first."""
        later = bisect_right(self._keyframes, seconds, key=lambda it: self.seconds_of(it - 1))
        return self._keyframes[max(later - 1, 0)] - 1

    def samples(self, first: int, end_seconds: float) -> range:
        """From this one, all that must be decoded to show the track until then."""
        ticks = (end_seconds - self._zero_seconds) * self.timescale - min(self._shifts)
        return range(first, max(bisect_right(self._decoded, ticks, hi=self._count), first + 1))

    def end_of(self, samples: range) -> float:
        ticks = max(self._shown(it) + self._durations[it] for it in samples[-32:])
        return min(self._zero_seconds + ticks / self.timescale, self.end_seconds)

    def ticks_into(self, samples: range, seconds: float) -> int:
        """What the clock of a track with only these samples reads at that moment."""
        return round((seconds - self._zero_seconds) * self.timescale) - self._decoded[samples[0]]

    def ticks_in(self, samples: range) -> int:
        return self._decoded[samples.stop] - self._decoded[samples.start]

    def chunks(self, samples: range) -> Iterator[Chunk]:
        wide = self._tables.find(b"co64")
        offsets = _numbers(wide, "Q") if wide else _numbers(self._tables.get(b"stco"), "I")
        runs = _numbers(self._tables.get(b"stsc"), "I", columns=3)
        first, chunk = 0, 0
        ends = chain((it - 1 for it in runs[3::3]), [len(offsets)])
        for end, count, description in zip(ends, runs[1::3], runs[2::3], strict=True):
            if end < chunk or not count:
                raise Unreadable("The chunks are out of order")
            skipped = min(max(samples.start - first, 0) // count, end - chunk)
            first, chunk = first + skipped * count, chunk + skipped
            while chunk < end:
                start, stop = max(first, samples.start), min(first + count, samples.stop)
                offset = offsets[chunk] + sum(self._sizes[first:start])
                span = range(offset, offset + sum(self._sizes[start:stop]))
                yield Chunk(span, stop - start, description)
                if stop == samples.stop:
                    return
                first, chunk = first + count, chunk + 1
        raise Unreadable("Some samples are in no chunk")

    def tables(self, samples: range, chunks: Sequence[Chunk], offsets: Iterable[int]) -> Box:
        """The sample tables of a track with only these samples, whose chunks lie at the offsets."""
        part = slice(samples.start, samples.stop)
        chunk_rows = ((n, it.samples, it.description) for n, it in enumerate(chunks, start=1))
        sizes = _table(b"stsz", ">I", zip(self._sizes[part]))
        tables = [
            self._tables.get(b"stsd"),
            _table(b"stts", ">II", _runs(self._durations[part])),
            _table(b"stsc", ">III", chunk_rows),
            Box(b"stsz", bytes(4) + sizes.body),
            _table(b"co64", ">Q", zip(offsets)),
        ]
        if shifts := self._tables.find(b"ctts"):
            rows = _runs(self._shifts[part])
            tables.append(_table(b"ctts", ">Ii", rows, version=shifts.body[0]))
        if self._tables.find(b"stss"):
            kept = (it - samples.start for it in self._keyframes if it - 1 in samples)
            tables.append(_table(b"stss", ">I", zip(kept)))
        return Box.of(b"stbl", *tables)

    def _shown(self, sample: int) -> int:
        return self._decoded[sample] + self._shifts[sample]

    def _expanded(self, table: Box, code: str) -> "array[int]":
        """A value for each sample, from rows that each give a count and a value."""
        counts, values = (
            _numbers(table, "I", columns=2)[::2],
            _numbers(table, code, columns=2)[1::2],
        )
        if sum(counts) != self._count:
            raise Unreadable("The tables disagree about the number of samples")
        return array(code, chain.from_iterable(map(repeat, values, counts)))


def edit_list(delay: int, skipped: int, duration: int) -> Box:
    """It shows nothing for the delay, and then the track from the tick that is not skipped."""
    rows = [(delay, -1, _NORMAL_RATE)] * (delay > 0) + [(duration, skipped, _NORMAL_RATE)]
    return Box.of(b"edts", _table(b"elst", ">QqI", rows, version=1))


def _edit(track: Box, movie_timescale: int) -> tuple[float, int, float] | None:
    """The track's delay in seconds, the ticks that it skips, and the seconds that it shows."""
    edits = track.find(b"edts", b"elst")
    if edits is None or not edits.number(4):
        return None
    layout = struct.Struct(">QqI" if edits.is_wide else ">IiI")
    rows = layout.iter_unpack(edits.read(8, min(edits.number(4), 3) * layout.size))
    *pauses, (duration, skipped, rate) = rows
    if (
        edits.number(4) > 2
        or any(it[1] != -1 for it in pauses)
        or skipped < 0
        or rate != _NORMAL_RATE
    ):
        raise Unreadable("The edit list does more than delay and trim")
    return sum(it[0] for it in pauses) / movie_timescale, skipped, duration / movie_timescale


def _numbers(table: Box, code: str, *, columns: int = 1, start: int = 4) -> "array[int]":
    """A table's rows, which follow their count."""
    numbers, count = array(code), table.number(start) * columns
    numbers.frombytes(table.read(start + 4, count * numbers.itemsize))
    if len(numbers) != count:
        raise Unreadable("A table is shorter than it says")
    if sys.byteorder == "little":
        numbers.byteswap()
    return numbers


def _runs(values: Iterable[int]) -> Iterator[tuple[int, int]]:
    return ((len(list(run)), value) for value, run in groupby(values))


def _table(kind: bytes, layout: str, rows: Iterable[tuple[int, ...]], *, version: int = 0) -> Box:
    packed = [struct.pack(layout, *row) for row in rows]
    return Box(kind, struct.pack(">B3xI", version, len(packed)) + b"".join(packed))
