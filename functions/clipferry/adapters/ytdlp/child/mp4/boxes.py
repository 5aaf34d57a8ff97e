"""The boxes that an MP4 is made of (ISO 14496-12), and the excerpt that is cut from them."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from clipferry.adapters.ytdlp.messages import PieceFacts

MAX_INDEX_BYTES = 32 * 1024 * 1024  # Four hours at 60 frames a second take about 20 MB.
MAX_BOXES = 256  # In one parent, or ahead of the index. Real files have a dozen or two.
# A clip is fetched with this margin, because sound needs a run-up to be decoded and an index may be
# off by a few frames.
MARGIN_SECONDS = 0.25

Read = Callable[[int, int], bytes]
"""Gives this many bytes of a file from this offset, or fewer at its end."""


class Unreadable(Exception):
    """It is no MP4 that an excerpt can be cut from."""


@dataclass(frozen=True)
class Excerpt:
    """A file that plays by itself: a header, and then these ranges of the source."""

    header: bytes
    spans: list[range]
    facts: PieceFacts
    check: Callable[[Read], None] = lambda read: None
    """Reads the file once it is complete, and may still find it Unreadable."""

    @property
    def size_bytes(self) -> int:
        return len(self.header) + sum(map(len, self.spans))


@dataclass(frozen=True)
class Place:
    """Where a box lies in its file."""

    kind: bytes
    start: int
    body_start: int
    end: int

    def load(self, read: Read) -> "Box":
        if self.end - self.body_start > MAX_INDEX_BYTES:
            raise Unreadable("The index is too large")
        return Box(self.kind, read(self.body_start, self.end - self.body_start))


def places(read: Read, start: int, end: int, *, most: int = MAX_BOXES) -> Iterator[Place]:
    for _ in range(most):
        if end - start < 8:
            return
        header = read(start, min(16, end - start))
        (size, kind), body_start = struct.unpack_from(">I4s", header), start + 8
        if size == 1:
            size, body_start = int.from_bytes(header[8:]), start + 16
        box_end = start + size if size else end
        if not (kind.isascii() or kind[0] == 0xA9) or not body_start <= box_end <= end:
            raise Unreadable("A box does not fit its parent")
        yield Place(kind, start, body_start, box_end)
        start = box_end
    raise Unreadable("There are too many boxes")


@dataclass(frozen=True)
class Box:
    kind: bytes
    body: bytes

    def __bytes__(self) -> bytes:
        return struct.pack(">I4s", 8 + len(self.body), self.kind) + self.body

    @classmethod
    def of(cls, kind: bytes, *children: "Box") -> "Box":
        return cls(kind, b"".join(map(bytes, children)))

    def read(self, start: int, count: int) -> bytes:
        return self.body[start : start + count]

    def children(self, kind: bytes | None = None) -> list["Box"]:
        found = places(self.read, 0, len(self.body))
        return [it.load(self.read) for it in found if kind in (None, it.kind)]

    def find(self, *path: bytes) -> "Box | None":
        if not path:
            return self
        found = self.children(path[0])
        return found[0].find(*path[1:]) if found else None

    def get(self, *path: bytes) -> "Box":
        if found := self.find(*path):
            return found
        raise Unreadable(f"There is no {path[-1]!r}")

    def changed(self, changes: dict[bytes, Callable[["Box"], "Box | None"]]) -> "Box":
        """With each child of these kinds replaced, or left out for None."""
        children = (changes[it.kind](it) if it.kind in changes else it for it in self.children())
        return Box.of(self.kind, *filter(None, children))

    @property
    def is_wide(self) -> bool:
        """Version 1 of a box has 64 bits for each time."""
        return self.body[0] == 1

    def number(self, offset: int, size_bytes: int = 4) -> int:
        if offset + size_bytes > len(self.body):
            raise Unreadable("A box is too short")
        return int.from_bytes(self.read(offset, size_bytes))


def timescale_or_id(header: Box) -> int:
    """The ticks in a second of an mvhd or an mdhd, or the id of a tkhd, which has that place."""
    return header.number(20 if header.is_wide else 12)


def retimed(header: Box, duration: int, *, timescale: int | None = None) -> Box:
    """An mvhd, an mdhd or a tkhd with another length. It is written wide, so any length fits."""
    first = timescale or timescale_or_id(header)
    reserved = bytes(4 if header.kind == b"tkhd" else 0)
    rest = header.body[(32 if header.is_wide else 20) + len(reserved) :]
    fields = struct.pack(">16xI", first) + reserved + struct.pack(">Q", duration)
    return Box(header.kind, b"\1" + header.body[1:4] + fields + rest)


def handler_of(track: Box) -> bytes:
    """It is `vide` for a picture and `soun` for a sound."""
    return track.get(b"mdia", b"hdlr").read(8, 4)
