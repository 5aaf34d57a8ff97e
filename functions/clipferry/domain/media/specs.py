"""What to make of a link: its form, clip and quality, and the limits on size and parts."""

from enum import StrEnum
from typing import Self

from clipferry.domain.values import Stored, Value

MAX_ITEMS = 10  # One album.
MAX_PARTS = 50
"""The highest limit on parts that the template allows. What holds under it holds for everybody."""
BEST_SIDE_PIXELS = 1080


class Form(StrEnum):
    VIDEO = "video"
    AUDIO = "audio"
    FILE = "file"
    """The original, untouched."""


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


class DownloadSpec(Value):
    variant: Variant
    max_file_bytes: int
    max_parts: int = MAX_PARTS
