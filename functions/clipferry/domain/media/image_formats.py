"""Tells an image's format by its first bytes."""

import re
from enum import Enum

SIGNATURE_BYTES = 64


class ImageFormat(Enum):
    """Each value is the pattern that a file starts with."""

    JPEG = rb"\xff\xd8\xff"
    PNG = rb"\x89PNG"
    WEBP = rb"RIFF.{4}WEBP"
    GIF = rb"GIF8[79]a"
    BMP = rb"BM.{12}[\x0c-\x7c]\0{3}"  # With its header's length, since a text may begin with BM.
    TIFF = rb"II\*\0|MM\0\*"
    HEIF = rb".{4}ftyp(avi[fs]|hei[cxms]|m[is]f1)"


# A GIF, a sequence in HEIF, and a PNG with an animation chunk.
_ANIMATION = re.compile(rb"GIF8|.{4}ftyp(avis|msf1)|\x89PNG.*\0\0\0\x08acTL", re.DOTALL)
_WEBP_FLAGS = re.compile(rb"RIFF.{4}WEBPVP8X.{4}(.)", re.DOTALL)
_WEBP_ANIMATION_FLAG = 2


def image_format(first_bytes: bytes) -> ImageFormat | None:
    return next((it for it in ImageFormat if re.match(it.value, first_bytes, re.DOTALL)), None)


def may_move(first_bytes: bytes) -> bool:
    """Whether it declares itself an animation, although it may have only one frame."""
    if flags := _WEBP_FLAGS.match(first_bytes):
        return bool(flags[1][0] & _WEBP_ANIMATION_FLAG)
    return bool(_ANIMATION.match(first_bytes))
