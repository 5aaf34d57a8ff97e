"""Reads an image's header, for what must be known before ffmpeg decodes it.

ffprobe reports no size for an image that is over the limit on pixels, and ffmpeg decodes a JPEG or
a PNG that stops short without failing.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from mmap import ACCESS_READ, mmap
from pathlib import Path

from clipferry.adapters.ffmpeg.framing import MAX_ELEMENTS, read_framing
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.image_formats import (
    SIGNATURE_BYTES,
    ImageFormat,
    image_format,
    may_move,
)

_JPEG_MARKER = re.compile(rb"\xff([^\x00\xff])")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_USUAL_FRAMES = (0xC0, 0xC1, 0xC2)  # Huffman-coded and lossy, in one scan or in several.
_JPEG_PROGRESSIVE = 0xC2
_JPEG_EXIF, _JPEG_SCAN, _JPEG_END = 0xE1, 0xDA, b"\xff\xd9"
_EXIF_OPENING = b"Exif\0\0"
_TIFF_WIDTH, _TIFF_HEIGHT, _TIFF_COMPRESSION, _TIFF_ORIENTATION = 256, 257, 259, 274
_TIFF_JPEG_COMPRESSIONS = (6, 7)
_TIFF_SHORT = 3
_PNG_DEPTH = 24  # Where the bits of a sample stand.
_BMP_OLDEST_HEADER_BYTES = 12
_HEIF_INDEX_BYTES = 1_000_000
_HEIF_SIZE = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)
_HEIF_ALPHA = re.compile(rb"auxiliary:alpha\0|hevc:2015:auxid:1\0")


@dataclass(frozen=True)
class ImageHeader:
    """Width and height are as stored."""

    extension: str
    demuxer: str
    width: int
    height: int
    is_cut_off: bool = False
    may_move: bool = False
    """It is in a format for animations, although it may have only one frame."""
    is_plain_jpeg: bool = False
    """Every viewer shows it alike: it has 8 bits, no inks, and no orientation to apply."""
    is_misread: bool = False
    """ffmpeg would make a black picture of it, and report no error."""
    has_alpha_image: bool = False
    """AVIF and HEIC keep transparency in a second image."""
    frame_bytes_per_pixel: float = 4
    """Its memory once it is decoded, with the copy that turns it upright."""
    coefficient_bytes_per_pixel: float = 0
    """What the decoder of a progressive JPEG holds besides, at whatever size it decodes."""
    can_decode_smaller: bool = False
    """The decoder can halve its sides, up to three times."""


def read_image_header(path: Path) -> ImageHeader | None:
    """None if the file is no image. Raises INCOMPLETE or UNPLAYABLE if its header is damaged."""
    with path.open("rb") as file:
        if (kind := image_format(file.read(SIGNATURE_BYTES))) is None:
            return None
        with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            try:
                return _READERS[kind](data, path)
            except struct.error:  # A field lies past the end.
                raise VideoUnavailable(Reason.INCOMPLETE) from None


def _jpeg(data: mmap, _: Path) -> ImageHeader:
    start, frame, samples, is_upright = 2, None, 0.0, True
    for _count in range(MAX_ELEMENTS):
        if not (found := _JPEG_MARKER.search(data, start)):
            break
        marker, start = found[1][0], found.end()
        (length,) = struct.unpack_from(">H", data, start)
        if marker in _JPEG_FRAMES:
            frame = marker, *struct.unpack_from(">BHHB", data, start + 2)
            samples = _jpeg_samples(data[start + 9 : start + length : 3])
        elif marker == _JPEG_EXIF and data[start + 2 : start + 8] == _EXIF_OPENING:
            is_upright &= _is_upright(data[start + 8 : start + length])
        elif marker == _JPEG_SCAN and frame:
            kind, bits, height, width, channels = frame
            is_usual = kind in _JPEG_USUAL_FRAMES and bits == 8 and channels in (1, 3)
            return ImageHeader(
                *("jpg", "jpeg_pipe", width, height),
                # The search starts here, because a thumbnail in the header has an end of its own.
                is_cut_off=data.find(_JPEG_END, start) < 0,
                is_plain_jpeg=is_usual and is_upright,
                frame_bytes_per_pixel=samples * (2 if bits > 8 else 1) * (1 if is_upright else 2),
                coefficient_bytes_per_pixel=2 * samples if kind == _JPEG_PROGRESSIVE else 0,
                can_decode_smaller=is_usual,
            )
        start += length
    raise VideoUnavailable(Reason.INCOMPLETE if start >= len(data) else Reason.UNPLAYABLE)


def _jpeg_samples(factors: bytes) -> float:
    """The samples in a pixel. Each channel has one byte, with its density across and down."""
    densities = [(it >> 4) * (it & 0xF) for it in factors]
    return sum(densities) / max([1, *densities])


def _is_upright(exif: bytes) -> bool:
    try:
        return _tiff_tags(exif).get(_TIFF_ORIENTATION, 1) == 1
    except struct.error:  # Viewers would each make something else of damaged EXIF data.
        return False


def _tiff(data: mmap, _: Path) -> ImageHeader:
    tags = _tiff_tags(data)
    return ImageHeader(
        *("tiff", "tiff_pipe", tags.get(_TIFF_WIDTH, 0), tags.get(_TIFF_HEIGHT, 0)),
        is_misread=tags.get(_TIFF_COMPRESSION) in _TIFF_JPEG_COMPRESSIONS,
        frame_bytes_per_pixel=8,
    )


def _tiff_tags(data: mmap | bytes) -> dict[int, int]:
    """The first directory's numbers. EXIF data has the same layout."""
    order = "<" if data[:2] == b"II" else ">"
    (start,) = struct.unpack_from(f"{order}I", data, 4)
    (count,) = struct.unpack_from(f"{order}H", data, start)
    tags = {}
    for entry in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(f"{order}HH", data, entry)
        (tags[tag],) = struct.unpack_from(order + "IH"[kind == _TIFF_SHORT], data, entry + 8)
    return tags


def _png(data: mmap, _: Path) -> ImageHeader:
    width, height = struct.unpack_from(">II", data, 16)
    start, kinds = 8, set[bytes]()
    for _count in range(MAX_ELEMENTS):
        if b"IEND" in kinds or start + 8 > len(data):
            break
        length, kind = struct.unpack_from(">I4s", data, start)
        kinds.add(kind)
        start += length + 12
    is_animation = b"acTL" in kinds
    return ImageHeader(
        *("png", "apng" if is_animation else "png_pipe", width, height),
        is_cut_off=b"IEND" not in kinds and start + 8 > len(data),
        frame_bytes_per_pixel=8 if data[_PNG_DEPTH : _PNG_DEPTH + 1] == b"\x10" else 4,
        may_move=is_animation,
    )


def _webp(data: mmap, _: Path) -> ImageHeader:
    length, kind = struct.unpack_from("<4xI4x4s", data)
    if kind == b"VP8X":
        width, height = (int.from_bytes(it, "little") + 1 for it in (data[24:27], data[27:30]))
    elif kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    else:
        width, height = (it & 0x3FFF for it in struct.unpack_from("<HH", data, 26))
    is_animation = may_move(data[:SIGNATURE_BYTES])
    return ImageHeader(
        *("webp", "webp_anim" if is_animation else "webp_pipe", width, height),
        is_cut_off=len(data) < length + 8,
        may_move=is_animation,
    )


def _gif(data: mmap, path: Path) -> ImageHeader:
    width, height = struct.unpack_from("<HH", data, 6)
    is_cut_off = read_framing(path).is_cut_off
    return ImageHeader("gif", "gif", width, height, is_cut_off=is_cut_off, may_move=True)


def _bmp(data: mmap, _: Path) -> ImageHeader:
    length, header_bytes = struct.unpack_from("<2xI8xI", data)
    layout = "<HH" if header_bytes == _BMP_OLDEST_HEADER_BYTES else "<ii"
    width, height = map(abs, struct.unpack_from(layout, data, 18))  # Negative means top row first.
    return ImageHeader("bmp", "bmp_pipe", width, height, is_cut_off=len(data) < length)


def _heif(data: mmap, path: Path) -> ImageHeader:
    """It lists a size for its tiles and thumbnails too. The picture's is the largest."""
    index, brands = data[:_HEIF_INDEX_BYTES], data[8:SIGNATURE_BYTES]
    sizes = (struct.unpack(">II", it) for it in _HEIF_SIZE.findall(index))
    width, height = max(sizes, key=lambda size: size[0] * size[1], default=(0, 0))
    return ImageHeader(
        *("avif" if b"avi" in brands else "heic", "mov", width, height),
        is_cut_off=read_framing(path).is_cut_off,
        may_move=may_move(data[:SIGNATURE_BYTES]),
        has_alpha_image=bool(_HEIF_ALPHA.search(index)),
        frame_bytes_per_pixel=6,  # Its tiles and the whole, at up to 10 bits.
    )


_READERS: dict[ImageFormat, Callable[[mmap, Path], ImageHeader]] = {
    ImageFormat.JPEG: _jpeg,
    ImageFormat.PNG: _png,
    ImageFormat.WEBP: _webp,
    ImageFormat.GIF: _gif,
    ImageFormat.BMP: _bmp,
    ImageFormat.TIFF: _tiff,
    ImageFormat.HEIF: _heif,
}
