"""Reads the packet headers of an MPEG-TS fragment, which has no length of its own to check."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

PACKET_BYTES = 188

_SYNC = 0x47
_TICKS_PER_SECOND = 90_000
_CLOCK_TICKS = 2**33
_MAX_DISGUISE_BYTES = 1024 * 1024
_FIVE_PACKETS = re.compile(rb"G(?:.{187}G){4}", re.DOTALL)
_OPENS_UNIT = re.compile(rb"[\x40-\x7f]")  # A packet's second byte.
# Picture, sound, and the private stream that carries AC-3 and Opus.
_MEDIA_UNIT = re.compile(rb"\x00\x00\x01[\xbd\xc0-\xef]")
_FIRST_PICTURE_ID = 0xE0
# H.264's sequence parameters or IDR slice, and HEVC's video parameters.
_KEYFRAME = re.compile(rb"\x00\x00\x01(?:[\x25\x27\x45\x47\x65\x67]|\x40\x01)")


@dataclass(frozen=True)
class Packets:
    has_media: bool
    seconds: float
    """Of its longest stream. It is 0 with a single timestamp."""
    lead_seconds: float
    """The same of its picture, or else of its sound."""
    first_ticks: int | None
    """That stream's first timestamp."""
    ends_within_frame: bool
    """Likely, and no more: one frame in 184 happens to fill its last packet."""
    keyframes: tuple[bool, ...]
    """Whether each frame of the picture is one."""
    counters: dict[int, tuple[int, int]]
    """For each stream, the four-bit counter of its first packet and of its last."""

    def seconds_until(self, following: "Packets") -> float | None:
        if self.first_ticks is None or following.first_ticks is None:
            return None
        return (following.first_ticks - self.first_ticks) % _CLOCK_TICKS / _TICKS_PER_SECOND

    def has_lost_its_end(self, following: "Packets | None") -> bool:
        """For a fragment that holds less time than it should, which may also be a pause."""
        if following is None:
            return self.ends_within_frame
        next_counters = {stream: first for stream, (first, _) in following.counters.items()}
        expected = {stream: (last + 1) % 16 for stream, (_, last) in self.counters.items()}
        if next_counters == expected and not self.seconds:  # It is one slide of a talk.
            return False
        # Some writers count afresh in each fragment.
        return self.ends_within_frame or any(
            next_counters.get(stream, first) not in (first, expected[stream])
            for stream, (first, _) in self.counters.items()
        )


def first_packet(content: bytes) -> int | None:
    """Some sites put a picture's header in front, to pass their fragments off as pictures."""
    if content and all(it == _SYNC for it in content[: 5 * PACKET_BYTES : PACKET_BYTES]):
        return 0
    found = _FIVE_PACKETS.search(content, 0, _MAX_DISGUISE_BYTES)
    return found.start() if found else None


def read_packets(content: bytes) -> Packets:
    """Takes whole packets."""
    ticks: dict[int, list[int]] = defaultdict(list)
    keyframes, shown = [], None
    for opening in _OPENS_UNIT.finditer(content[1::PACKET_BYTES]):
        start = opening.start() * PACKET_BYTES
        packet = content[start : start + PACKET_BYTES]
        adaptation = _adaptation(packet)
        unit = packet[4 + len(adaptation) :]
        if not _MEDIA_UNIT.match(unit):
            continue
        times = ticks[_stream_id(packet)]
        if len(unit) >= 14 and unit[7] & 0x80:
            times.append(_timestamp(unit[9:14]))
        if unit[3] >= _FIRST_PICTURE_ID:
            is_marked = len(adaptation) > 1 and adaptation[1] & 0x40
            keyframes.append(bool(is_marked or _KEYFRAME.search(unit)))
            shown = shown or times
    lead = shown or next(iter(ticks.values()), [])
    starts = range(0, len(content), PACKET_BYTES)
    firsts = dict(_first_of_each(content, starts, set(ticks)))
    lasts = dict(_first_of_each(content, reversed(starts), set(ticks)))
    return Packets(
        has_media=bool(ticks),
        seconds=max(map(_seconds, ticks.values()), default=0),
        lead_seconds=_seconds(lead),
        first_ticks=lead[0] if lead else None,
        ends_within_frame=bool(lasts) and not _is_padded(next(iter(lasts.values()))),
        keyframes=tuple(keyframes),
        counters={it: (firsts[it][3] & 15, lasts[it][3] & 15) for it in firsts},
    )


def _stream_id(packet: bytes) -> int:
    return (packet[1] & 0x1F) << 8 | packet[2]


def _adaptation(packet: bytes) -> bytes:
    return packet[4 : 5 + packet[4]] if packet[3] & 0x20 else b""


def _is_padded(packet: bytes) -> bool:
    """A frame's last packet is filled up in its adaptation field, which else holds only a clock."""
    adaptation = _adaptation(packet)
    flags = adaptation[1] if len(adaptation) > 1 else 0
    return len(adaptation) > (8 if flags & 0x10 else 2 if flags else 0)


def _timestamp(field: bytes) -> int:
    marked = int.from_bytes(field)
    return (marked >> 33 & 7) << 30 | (marked >> 17 & 0x7FFF) << 15 | marked >> 1 & 0x7FFF


def _seconds(ticks: list[int]) -> float:
    if len(ticks) < 2:
        return 0
    # The clock may wrap round within the fragment.
    times = [(it - ticks[0] + _CLOCK_TICKS // 2) % _CLOCK_TICKS for it in ticks]
    return (max(times) - min(times)) * len(times) / (len(times) - 1) / _TICKS_PER_SECOND


def _first_of_each(
    content: bytes, starts: Iterable[int], streams: set[int]
) -> Iterator[tuple[int, bytes]]:
    for start in starts:
        if not streams:
            return
        packet = content[start : start + PACKET_BYTES]
        if (stream := _stream_id(packet)) in streams and packet[3] & 0x10:
            streams.remove(stream)
            yield stream, packet
