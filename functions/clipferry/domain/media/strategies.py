"""One way to carry out a plan, and the time and memory that it would take."""

from dataclasses import dataclass
from enum import Enum
from functools import partial
from math import ceil

from clipferry.domain.media.capacity import (
    PROGRAM_BASE_BYTES,
    RGB_FILTER_BYTES_PER_PIXEL,
    decoding_bytes,
    fitting_threads,
)
from clipferry.domain.media.plans import Plan
from clipferry.domain.media.streams import VideoStream

# What one core does in a second, rounded down from the measurements in docs/media.md.
COPIED_BITS = 400e6
DECODED_H264_PIXELS = 130e6  # With scaling.
DECODED_OTHER_PIXELS = 80e6
TONE_MAPPED_PIXELS = 40e6
ENCODED_SOUND_SECONDS = 40

_ENCODER_BYTES_PER_PIXEL_AND_THREAD = 20
_LINES_PER_THREAD = 32  # x264's own bound. With more threads it holds its bit rate badly.


class Preset(Enum):
    """The x264 presets, slowest first. Slower ones would save few bytes while a user waits."""

    VERYFAST = 70e6, 1, 78
    SUPERFAST = 110e6, 1.3, 55
    ULTRAFAST = 250e6, 2, 19

    def __init__(
        self, pixels_per_second: float, bit_rate_factor: float, bytes_per_pixel: int
    ) -> None:
        self.bytes_per_pixel = bytes_per_pixel  # Its memory on one thread, mostly for look-ahead.
        self.pixels_per_second = pixels_per_second
        self.bit_rate_factor = (
            bit_rate_factor  # The bits that it needs for equal quality, where VERYFAST is 1.
        )


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """How to encode the picture. The encoder uses the bits that it needs, up to the cap."""

    size: tuple[int, int]
    preset: Preset
    max_bits_per_second: int
    buffer_bits: int  # How far the encoder may run ahead of the cap.

    def memory_bytes(self, picture: VideoStream | None, *, threads: int) -> float:
        """The peak of an ffmpeg that encodes that picture, or one that it draws itself."""
        per_pixel = self.preset.bytes_per_pixel
        per_pixel += _ENCODER_BYTES_PER_PIXEL_AND_THREAD * (threads - 1)
        if picture and (picture.hdr or not picture.pixel_format.startswith("yuv")):
            per_pixel += RGB_FILTER_BYTES_PER_PIXEL
        source_bytes = decoding_bytes(picture, threads=threads) if picture else PROGRAM_BASE_BYTES
        return source_bytes + self.size[0] * self.size[1] * per_pixel

    def threads(self, picture: VideoStream | None, *, most: int, memory_bytes: float) -> int:
        most = min(most, ceil(self.size[1] / _LINES_PER_THREAD))
        peak_bytes = partial(self.memory_bytes, picture)
        return fitting_threads(peak_bytes, most=most, memory_bytes=memory_bytes)


@dataclass(frozen=True, kw_only=True)
class EncodingStrategy:
    """A stream with no encoding or bit rate is copied, if the plan has it."""

    encoding: Encoding | None = None
    sound_bits_per_second: int | None = None
    cut_frames: tuple[int, ...] = ()  # Where a copied picture's later parts start.
    cut_seconds: tuple[float, ...] = ()  # Where later parts start for audio or an encoded picture.
    part_bytes: float  # What the largest part is expected to take, at most.
    is_reduced: bool = False

    @property
    def parts(self) -> int:
        return 1 + len(self.cut_frames) + len(self.cut_seconds)

    def was_capped(self, largest_bytes: int) -> bool:
        """Whether the result came so near its cap that the cap probably lowered the quality."""
        return self.encoding is not None and largest_bytes > 0.75 * self.part_bytes

    def memory_bytes(self, plan: Plan, *, threads: int) -> float:
        if self.encoding and plan.picture:
            return self.encoding.memory_bytes(plan.picture.stream, threads=threads)
        return PROGRAM_BASE_BYTES

    def work_seconds(self, plan: Plan) -> float:
        work = self.part_bytes * self.parts * 8 / COPIED_BITS if self.encoding is None else 0
        if self.sound_bits_per_second:
            work += plan.seconds / ENCODED_SOUND_SECONDS
        if self.encoding and plan.picture:
            picture, (width, height) = plan.picture.stream, self.encoding.size
            decoded = DECODED_H264_PIXELS if picture.codec == "h264" else DECODED_OTHER_PIXELS
            frame = picture.width * picture.height / decoded
            frame += width * height / self.encoding.preset.pixels_per_second
            frame += width * height / TONE_MAPPED_PIXELS if picture.hdr else 0
            work += frame * picture.frames_per_second * plan.seconds
        return work
