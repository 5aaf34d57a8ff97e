"""Reads the boxes of a fragment of MP4."""

from collections.abc import Iterator

_OPENINGS = (b"ftyp", b"styp", b"sidx", b"moof", b"moov", b"emsg", b"prft", b"free")
_IS_NOT_KEYFRAME = 0x10000


def is_mp4(content: bytes) -> bool:
    return content[4:8] in _OPENINGS


def is_whole(content: bytes, *, is_init: bool) -> bool:
    boxes = list(_boxes(memoryview(content)))
    essentials = [name for name, _ in boxes if name in (b"moov", b"moof", b"mdat")]
    is_complete = b"moov" in essentials if is_init else b"mdat" in essentials
    is_cut = sum(len(box) for _, box in boxes) < len(content)
    return is_complete and not is_cut and essentials[-1] != b"moof"


def without_index(init: bytes) -> bytes:
    """An index of the site's whole file would mislead ffmpeg about an excerpt of it."""
    return b"".join(box for name, box in _boxes(memoryview(init)) if name != b"sidx")


def keyframes(content: bytes) -> Iterator[bool]:
    """Whether each frame of the first track is one. An unmarked frame is."""
    for movie_fragment in _children(memoryview(content), b"moof"):
        track = next(_children(movie_fragment, b"traf"), memoryview(b""))
        usual_flags = 0
        for header in _children(track, b"tfhd"):
            present = _number(header, 0)
            if present & 0x20:
                offset = 8 + 8 * (present & 1) + 4 * (present & 0x1A).bit_count()
                usual_flags = _number(header, offset)
        for run in _children(track, b"trun"):
            yield from (not it & _IS_NOT_KEYFRAME for it in _sample_flags(run, usual_flags))


def frames(content: bytes) -> int:
    """Of the first track."""
    movie_fragments = _children(memoryview(content), b"moof")
    tracks = (next(_children(it, b"traf"), memoryview(b"")) for it in movie_fragments)
    return sum(_number(run, 4) for track in tracks for run in _children(track, b"trun"))


def _sample_flags(run: memoryview, usual_flags: int) -> Iterator[int]:
    present = _number(run, 0)
    table = 8 + 4 * (present & 0x5).bit_count()
    if present & 0x4:
        yield _number(run, table - 4)
    if present & 0x400:
        first, step = 4 * (present & 0x300).bit_count(), 4 * (present & 0xF00).bit_count()
        yield from (_number(run, it) for it in range(table + first, len(run), step))
    else:
        yield usual_flags


def _number(content: memoryview, offset: int) -> int:
    return int.from_bytes(content[offset : offset + 4])


def _children(content: memoryview, wanted: bytes) -> Iterator[memoryview]:
    return (box[8:] for name, box in _boxes(content) if name == wanted)


def _boxes(content: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each with its header, up to the first that is not whole."""
    while len(content) >= 8:
        size = _number(content, 0) or len(content)
        size = int.from_bytes(content[8:16]) if size == 1 else size
        if not 8 <= size <= len(content):
            return
        yield bytes(content[4:8]), content[:size]
        content = content[size:]
