"""Finds an MP4's index, and has the excerpt for a clip cut by it."""

import struct
from itertools import takewhile

from clipferry.adapters.ytdlp.child.mp4.boxes import Excerpt, Read, Unreadable, places
from clipferry.adapters.ytdlp.child.mp4.fragmented import cut_fragments
from clipferry.adapters.ytdlp.child.mp4.plain import cut_samples
from clipferry.domain.media.specs import Clip

MAX_OUTER_BOXES = 16  # Ahead of the index. Each may cost a request.

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")


def excerpt_of(read: Read, size_bytes: int, clip: Clip) -> Excerpt:
    """Raises Unreadable if the whole file must be fetched."""
    try:
        return _excerpt_of(read, size_bytes, clip)
    # A stranger's tables may contradict one another in any way.
    except (ArithmeticError, LookupError, ValueError, struct.error) as error:
        raise Unreadable(f"The index makes no sense ({type(error).__name__})") from None


def _excerpt_of(read: Read, size_bytes: int, clip: Clip) -> Excerpt:
    if read(4, 4) not in _FIRST_BOXES:
        raise Unreadable("It is no MP4")
    outer, brands = places(read, 0, size_bytes, most=MAX_OUTER_BOXES), b""
    for place in outer:
        if place.kind == b"ftyp":
            brands = bytes(place.load(read))
        elif place.kind == b"moov":
            movie = place.load(read)
            break
    else:
        raise Unreadable("There is no index")
    if not movie.find(b"mvex"):
        return cut_samples(brands, movie, size_bytes, clip)
    ahead = takewhile(lambda it: it.kind not in (b"moof", b"mdat"), outer)
    indexes = ((it.load(read), it.end) for it in ahead if it.kind == b"sidx")
    return cut_fragments(brands, movie, indexes, size_bytes, clip)
