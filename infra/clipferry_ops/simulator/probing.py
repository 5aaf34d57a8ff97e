"""A cheap look at a file's headers. Starting ffprobe for each upload would skew the benchmark."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_JPEG_FRAME_MARKERS = {0xC0, 0xC1, 0xC2}


@dataclass(frozen=True)
class Movie:
    width: int
    height: int
    duration_seconds: int
    has_sound: bool


def probe_mp4(path: Path) -> Movie | None:
    """None unless the file is an MP4 with a picture."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            movie = data[next(_boxes(data, b"moov"))]
            tracks = {_handler(movie[track]): movie[track] for track in _boxes(movie, b"trak")}
            # A track's header ends with its size, as two 16.16 fixed-point numbers.
            width, height = struct.unpack(">H2xH2x", _box(tracks[b"vide"], b"tkhd")[-8:])
            header = _box(movie, b"mvhd")
            ticks_per_second, ticks = struct.unpack_from(
                ">20xIQ" if header[0] else ">12xII", header
            )
            return Movie(width, height, round(ticks / ticks_per_second), b"soun" in tracks)
        except (StopIteration, LookupError, ZeroDivisionError, struct.error):
            return None


def jpeg_size(data: bytes) -> tuple[int, int] | None:
    """Width and height, or None if this is no JPEG."""
    position = 2
    while data.startswith(b"\xff\xd8") and position + 9 <= len(data):
        marker, length, height, width = struct.unpack_from(">xBHxHH", data, position)
        if marker in _JPEG_FRAME_MARKERS:
            return width, height
        position += 2 + length
    return None


def _handler(track: bytes) -> bytes:
    return _box(_box(track, b"mdia"), b"hdlr")[8:12]


def _box(data: bytes, name: bytes) -> bytes:
    return data[next(_boxes(data, name))]


def _boxes(data: bytes | mmap.mmap, name: bytes) -> Iterator[slice]:
    """Where the content of each top-level box of this name lies."""
    position = 0
    while position + 8 <= len(data):
        size, found = struct.unpack_from(">I4s", data, position)
        header_bytes = 8
        if size == 1:  # The true size follows, in 64 bits.
            (size,) = struct.unpack_from(">Q", data, position + 8)
            header_bytes = 16
        if size < header_bytes:
            return
        if found == name:
            yield slice(position + header_bytes, position + size)
        position += size
