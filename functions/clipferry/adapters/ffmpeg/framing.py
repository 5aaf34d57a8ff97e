"""Reads a container's outer framing, for what ffprobe does not tell.

ffprobe reports neither where an MP4's index is nor that a file stops short, and ffmpeg converts
such a file without failing. A few small reads answer both.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

MAX_ELEMENTS = 100_000  # Where a walk stops. In MP4, half a day of one-second fragments.

_MP4_OPENINGS = (b"ftyp", b"styp", b"moov", b"mdat", b"wide", b"free")
_MP4_ESSENTIALS = (b"moov", b"moof", b"mdat")
_MATROSKA_MAGIC = bytes.fromhex("1a45dfa3")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
TS_PACKET_BYTES = 188
_TS_SYNC = b"G"
_GIF_ENDING = b"\x00;"
_EDGE_BYTES = 1024
# HLS's packed audio has no timestamps, so an ID3 tag gives its first on MPEG-TS's clock.
# A gap within such a sound cannot be seen.
_PACKED_AUDIO_CLOCK = re.compile(
    rb"ID3.*?com\.apple\.streaming\.transportStreamTimestamp\0(.{8})", re.DOTALL
)
_TS_TICKS_PER_SECOND = 90_000


@dataclass(frozen=True)
class Framing:
    is_cut_off: bool
    is_streamable_mp4: bool = False
    is_fragmented_mp4: bool = False
    clock_seconds: float | None = None
    dialect: str | None = None  # The extension, where one demuxer reads several formats.


@dataclass(frozen=True)
class _Box:
    kind: bytes
    end: int | None  # None where the box runs to the end of the file, wherever that is.


def read_framing(path: Path) -> Framing:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_EDGE_BYTES)
        if head[4:8] in _MP4_OPENINGS:
            return _mp4_framing(list(_boxes(file)), head, size)
        if head.startswith(_MATROSKA_MAGIC):
            return Framing(
                is_cut_off=_stops_inside_matroska_element(file, size),
                dialect="webm" if b"webm" in head[:64] else None,
            )
        file.seek(max(0, size - _EDGE_BYTES))
        tail = file.read()
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        declared = int.from_bytes(head[4:8], "little")
        return Framing(is_cut_off=size < declared + 8 and declared != 0xFFFFFFFF)
    if head.startswith(b"GIF8"):
        return Framing(is_cut_off=_GIF_ENDING not in tail[-32:])  # Some writers pad the end.
    clock = _PACKED_AUDIO_CLOCK.match(head)
    return Framing(
        is_cut_off=_stops_inside_ts_packet(tail),
        clock_seconds=int.from_bytes(clock[1]) / _TS_TICKS_PER_SECOND if clock else None,
    )


def _boxes(file: BinaryIO) -> Iterator[_Box]:
    start = 0
    for _ in range(MAX_ELEMENTS):
        file.seek(start)
        header = file.read(16)
        if len(header) < 8:
            return
        length = int.from_bytes(header[:4])
        if length == 1:  # The true length follows, in 64 bits.
            length = int.from_bytes(header[8:])
        if length < 8:
            yield _Box(header[4:8], None)
            return
        start += length
        yield _Box(header[4:8], start)
        if start >= 2**62:  # Too far to seek to.
            return


def _mp4_framing(boxes: list[_Box], head: bytes, size: int) -> Framing:
    # Only these count: some cameras append bytes that read as a box of any length.
    essentials = [box for box in boxes if box.kind in _MP4_ESSENTIALS]
    kinds = [box.kind for box in essentials]
    is_photo = any(box.kind == b"meta" for box in boxes)  # AVIF and HEIC have this index instead.
    is_quicktime = head[4:8] != b"ftyp" or head[8:12] == b"qt  "
    return Framing(
        is_cut_off=(
            any(box.end is not None and box.end > size for box in essentials)
            or (b"moov" not in kinds and not is_photo)
            or b"mdat" not in kinds
            or kinds[-1] == b"moof"
        ),
        is_streamable_mp4=(
            kinds == [b"moov", b"mdat"] and essentials[1].end is not None and not is_quicktime
        ),
        is_fragmented_mp4=b"moof" in kinds,
        dialect="mov" if is_quicktime else "3gp" if head[8:11] == b"3gp" else None,
    )


def _stops_inside_matroska_element(file: BinaryIO, size: int) -> bool:
    """Steps over each element, or into it if its length is unknown, as in a live recording."""
    start = 0
    for _ in range(MAX_ELEMENTS):
        if start >= size:
            break
        file.seek(start)
        header = file.read(18).ljust(18, b"\x80")
        # An id, then a length. In each, the first set bit tells how many bytes it takes.
        id_bytes = 9 - header[0].bit_length()
        length_bytes = 9 - header[id_bytes].bit_length()
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(header[id_bytes : id_bytes + length_bytes]) & unknown
        start += id_bytes + length_bytes
        if length != unknown:
            start += length
            if header.startswith(_MATROSKA_SEGMENT):  # It holds everything else.
                break
    return start > size


def _stops_inside_ts_packet(tail: bytes) -> bool:
    """MPEG-TS declares no length, but its packets are all one size and open with one byte."""

    def packet_starts(back: int) -> bool:
        return tail[-back::-TS_PACKET_BYTES][:5] == _TS_SYNC * 5

    return not packet_starts(TS_PACKET_BYTES) and any(map(packet_starts, range(1, TS_PACKET_BYTES)))
