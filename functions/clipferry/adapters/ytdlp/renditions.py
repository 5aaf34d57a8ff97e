"""Which of a post's streams to fetch."""

from collections.abc import Sequence

from clipferry.adapters.ytdlp.messages import Stream
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_SHORTER_SIDE_PIXELS = 1080

Rendition = tuple[Stream, ...]
"""One stream, or a picture and its sound."""


def choose_rendition(streams: Sequence[Stream], *, max_bytes: int) -> Rendition:
    """The best that is not known to pass the limit, else the smallest. Streams come best first."""
    renditions = _renditions(streams)
    if not renditions:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    fitting = (rendition for rendition in renditions if _known_bytes(rendition) <= max_bytes)
    return next(fitting, min(renditions, key=_known_bytes))


def _renditions(streams: Sequence[Stream]) -> list[Rendition]:
    sound = next((stream for stream in streams if not stream.has_picture), None)
    pictures = [stream for stream in streams if stream.has_picture]
    if sound is None:
        # A sharper picture is not worth silence.
        pictures = [picture for picture in pictures if picture.has_sound] or pictures
    # Nor is a smaller file worth a watermark.
    pictures = [picture for picture in pictures if picture.preference >= pictures[0].preference]
    pictures.sort(key=lambda picture: (picture.shorter_side_pixels or 0) > MAX_SHORTER_SIDE_PIXELS)
    return [
        (picture,) if picture.has_sound or sound is None else (picture, sound)
        for picture in pictures
    ]


def _known_bytes(rendition: Rendition) -> int:
    return sum(stream.size_bytes or 0 for stream in rendition)
