"""Cuts an MPEG-TS file where it was spliced, although no manifest said so.

ffmpeg would close such jumps itself, but it puts the sound out of step if the sections differ.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from clipferry.adapters.ffmpeg.framing import TS_PACKET_BYTES
from clipferry.domain.media.streams import Source

_PACKETS_OF_TABLES = 8  # They list the streams, and stand just before a section's first frame.
_BLOCK_BYTES = 1024 * 1024


def cut_at_splices(source: Source, folder: Path) -> Iterator[Path]:
    with source.path.open("rb") as file:
        starts = [_with_tables(file, it) for it in source.splice_positions]
        for start, end in pairwise([0, *starts, source.path.stat().st_size]):
            file.seek(start)
            with (path := folder / uuid4().hex).open("wb") as section:
                for position in range(start, end, _BLOCK_BYTES):
                    section.write(file.read(min(_BLOCK_BYTES, end - position)))
            yield path


def _with_tables(file: BinaryIO, position: int) -> int:
    for start in range(position, position - _PACKETS_OF_TABLES * TS_PACKET_BYTES, -TS_PACKET_BYTES):
        file.seek(max(start, 0))
        if file.read(3) == b"G\x40\x00":  # The start of the table of programmes.
            return max(start, 0)
    return position
