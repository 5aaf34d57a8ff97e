"""What to make of a link: its form, clip and quality, and the limits on size and parts."""

from enum import StrEnum
from typing import Self

from clipferry.domain.values import Stored, Value

MAX_ITEMS = 10  # The videos that are taken from a page.
MAX_POST_ITEMS = 35  # Of a post on a site with photos. TikTok's slideshows are the longest.
MAX_GIF_SECONDS = 30
MAX_PARTS = 50
"""The highest limit on parts that the template allows. What holds under it holds for everybody."""
BEST_SIDE_PIXELS = 1080
END_SECONDS = 10_000_000
"""Where a clip ends that runs to the end. It is later than any time that can be typed."""


class Form(StrEnum):
    VIDEO = "video"
    AUDIO = "audio"
    FILE = "file"
    """The original, untouched."""
    GIF = "gif"
    """The picture alone, which loops. Its variant always has a clip of at most MAX_GIF_SECONDS."""
    SUBTITLES = "subs"

    @property
    def added_in(self) -> int:
        return 2 if self in (Form.GIF, Form.SUBTITLES) else 1


FORMS = {
    "video": Form.VIDEO,
    "audio": Form.AUDIO,
    "mp3": Form.AUDIO,
    "clip": Form.VIDEO,
    "gif": Form.GIF,
    "subs": Form.SUBTITLES,
    "file": Form.FILE,
    "verbose": Form.VIDEO,
}
"""The commands that download a link."""


class Clip(Stored):
    start_seconds: float
    end_seconds: float

    @property
    def duration_seconds(self) -> float:
        return self.end_seconds - self.start_seconds

    def later_by(self, seconds: float) -> Self:
        start, end = (round(it + seconds, 3) for it in (self.start_seconds, self.end_seconds))
        return self.but(start_seconds=start, end_seconds=end)


class Variant(Value):
    """The part of a DownloadSpec that the user chooses."""

    form: Form = Form.VIDEO
    clip: Clip | None = None
    max_side_pixels: int = BEST_SIDE_PIXELS
    """Caps the shorter side, so that an upright video is as sharp as a wide one."""
    language: str = ""
    """The subtitles' language, as a tag in lower case such as `en` or `pt-br`."""
    is_document: bool = False
    """The result is sent as a file, which is what /file does with a range or a quality."""


class DownloadSpec(Value):
    variant: Variant
    max_file_bytes: int
    max_parts: int = MAX_PARTS
    may_list: bool = False
    """Whether a playlist's site may be asked for its first entries."""
