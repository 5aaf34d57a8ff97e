"""Still pictures: which plain files are photos, and a photo's formats as a fetch needs them."""

from yt_dlp.utils.networking import HTTPHeaderDict

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.urls import is_web
from clipferry.domain.media.image_formats import ImageFormat, image_format, may_move
from clipferry.domain.media.posts import takes_photos
from clipferry.domain.media.specs import Variant


def is_still(first_bytes: bytes) -> bool:
    """Neither a name nor a content type proves anything: sites give both to videos too."""
    return image_format(first_bytes) is not None and not may_move(first_bytes)


def is_photo(first_bytes: bytes, variant: Variant) -> bool:
    """A GIF is taken for a video. An animated PNG or WebP is one only where a video is needed,
    since as a photo it still arrives, as a file, if ffmpeg cannot read its frames."""
    is_picture = image_format(first_bytes) in (ImageFormat.PNG, ImageFormat.WEBP)
    return is_still(first_bytes) or (is_picture and takes_photos(variant))


def as_photo(file: Info) -> Info:
    """The generic extractor's account of a plain file, as the photo that it has proved to be."""
    formats = [{"url": file["url"], "format_id": "image"}]
    return file | {"is_photo": True, "formats": formats}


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
