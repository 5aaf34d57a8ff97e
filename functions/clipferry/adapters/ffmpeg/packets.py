"""Reads through a file without decoding it, for what its header omits or gets wrong."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import reading, running
from clipferry.domain.media.streams import Run

# Shorter runs are joined and later ones make one, so that memory does not grow with the file.
MIN_RUN_SECONDS = 0.5
MAX_RUNS = 30_000
MAX_JUMPS = 200

_ENTRIES = "packet=codec_type,stream_index,pts_time,dts_time,duration_time,size,pos,flags"
# In a stream that may restart its clock, as HLS does at an advert, ffmpeg closes a gap this long.
_JUMP_SECONDS = 10
_RESTART_SECONDS = 0.1  # It takes a step back this long for a new start.
_GAP_SECONDS = 0.015  # Shorter ones come from rounded timestamps.


@dataclass
class PacketCounts:
    """One stream's packets."""

    is_sound: bool = False
    first_position: int = 0  # In the file's bytes.
    packets: int = 0
    size_bytes: int = 0
    start_seconds: float = inf
    end_seconds: float = -inf
    longest_pause_seconds: float = 0
    gap_seconds: float = 0
    skipped_seconds: float = 0  # The jumps ahead, which `seconds` leaves out.
    repeated_seconds: float = 0  # The jumps back, which `seconds` adds.
    jump_positions: list[int] = field(default_factory=list)  # One more than MAX_JUMPS at most.
    _runs: list[Run] = field(default_factory=list)
    _opening: tuple[int, float, int] | None = None  # The packets, time and bytes before this run.
    _latest_seconds: float | None = None
    _shift_seconds: float = 0

    @property
    def seconds(self) -> float:
        return max(0, self.end_seconds - self.start_seconds)

    @property
    def runs(self) -> tuple[Run, ...]:
        """From the first keyframe, as a copy is."""
        return (*self._runs, *self._open_run(self.end_seconds))

    def add(self, at: float | None, seconds: float, size_bytes: int, *, opens_run: bool) -> None:
        at = max(0, self.end_seconds) if at is None else at + self._shift_seconds
        if opens_run and len(self._runs) < MAX_RUNS:
            run = self._open_run(at)
            if not run or run[0].seconds >= MIN_RUN_SECONDS:
                self._runs += run
                self._opening = self.packets, at, self.size_bytes
        gap_seconds = at - self.end_seconds if self.packets else 0
        self.longest_pause_seconds = max(self.longest_pause_seconds, gap_seconds, seconds)
        self.gap_seconds += gap_seconds if gap_seconds > _GAP_SECONDS else 0
        self.packets += 1
        self.size_bytes += size_bytes
        self.start_seconds = min(self.start_seconds, at)
        self.end_seconds = max(self.end_seconds, at + seconds)

    def close_jump(self, decoded_at: float, seconds: float, position: int) -> None:
        if self._latest_seconds is not None:
            step = decoded_at - self._latest_seconds
            if not -_RESTART_SECONDS <= step <= seconds + _JUMP_SECONDS:
                self._shift_seconds += seconds - step
                self.skipped_seconds += max(step - seconds, 0)
                self.repeated_seconds += max(seconds - step, 0)
                self.jump_positions += [position] if len(self.jump_positions) <= MAX_JUMPS else []
        self._latest_seconds = decoded_at

    def _open_run(self, until: float) -> list[Run]:
        if self._opening is None:
            return []
        packets, at, size_bytes = self._opening
        return [Run(self.packets - packets, until - at, self.size_bytes - size_bytes)]


def count_packets(path: Path, *, clock_may_jump: bool, leash: Leash) -> dict[int, PacketCounts]:
    """By stream index."""
    by_stream: dict[int, PacketCounts] = defaultdict(PacketCounts)
    arguments = [*reading(path), "-show_entries", _ENTRIES, "-of", "csv"]
    with running("ffprobe", arguments, leash=leash) as lines:
        for line in lines:
            fields = line.split(b",")
            if fields[0] != b"packet" or len(fields) < 9:  # A killed ffprobe stops in mid-line.
                continue
            kind, index, shown_at, decoded_at, duration, size, position, flags = fields[1:9]
            counts, seconds = by_stream[int(index)], _number(duration) or 0
            at_byte = int(_number(position) or 0)
            if not counts.packets:
                counts.is_sound, counts.first_position = kind == b"audio", at_byte
            if clock_may_jump and (moment := _number(decoded_at)) is not None:
                counts.close_jump(moment, seconds, at_byte)
            at = _number(decoded_at if shown_at == b"N/A" else shown_at)
            counts.add(at, seconds, int(size), opens_run=kind == b"video" and b"K" in flags)
    return dict(by_stream)


def _number(text: bytes) -> float | None:
    return None if text == b"N/A" else float(text)
