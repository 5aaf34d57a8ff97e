"""Still pictures: how one is known by its first bytes, and its formats as a fetch needs them."""

import re

from yt_dlp.utils.networking import HTTPHeaderDict

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.urls import is_web

SIGNATURE_BYTES = 64

# JPEG, PNG, WebP, BMP, TIFF, and the brands of AVIF and HEIC. A GIF is taken for a video.
_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF.{4}WEBP|BM.{12}[\x0c-\x7c]\0{3}|II\*\0|MM\0\*"
    rb"|.{4}ftyp(avif|hei[cxms]|mif1)",
    re.DOTALL,
)


def is_still(first_bytes: bytes) -> bool:
    """Neither a name nor a content type proves anything: sites give both to videos too."""
    return bool(_SIGNATURE.match(first_bytes))


def as_image_link(file: Info) -> Info:
    """The generic extractor's account of a plain file, as the photo that it has proved to be."""
    formats = [{"url": file["url"], "format_id": "image"}]
    return file | {"is_photo": True, "is_image_link": True, "formats": formats}


def with_photo_formats(photo: Info) -> Info:
    """They keep their order. yt-dlp would rank an original of unknown size below its copies."""
    formats = [
        details
        | {
            "format_id": f"{details.get('format_id') or 'photo'}-{number}",
            "protocol": "https",
            "acodec": "none",
            # yt-dlp asks for a web page, and some sites then answer with one about the picture.
            "http_headers": HTTPHeaderDict(
                {"Accept": "*/*"}, photo.get("http_headers"), details.get("http_headers")
            ),
        }
        for number, details in enumerate(photo.get("formats") or [])
        if is_web(details.get("url") or "")
    ]
    if not formats:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    return photo | {"formats": formats, "duration": None}
