"""The memory and processor that one downloader has, and how its processes share them.

The function, yt-dlp's server, the link's child and ffmpeg are all alive during an encode, and
Lambda kills the whole instance if together they pass its memory. The sizes are of anonymous
memory, since the kernel can drop the pages of files. `bench/memory.py` measures the whole.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from clipferry.domain.media.streams import VideoStream

MIB = 1024 * 1024
LEAST_MEMORY_BYTES = 512 * MIB
LAMBDA_BYTES_PER_CORE = 1769 * MIB  # Lambda gives processor time in proportion to memory.
RESIDENT_BYTES = 128 * MIB  # The function and yt-dlp's server take about 100 MB.
MAX_SESSION_BYTES = 512 * MIB
MAX_THREADS = 32  # x264 has no use for more on a 1080p picture.

# Measured with ffmpeg 9.0.2 on pictures from 720p to 8K, and rounded up.
PROGRAM_BASE_BYTES = 16 * MIB
RGB_FILTER_BYTES_PER_PIXEL = 16  # Tone mapping, or laying a picture on white.
_HELD_FRAMES = 9  # The references, and the frames on their way to the filters.
_HELD_FRAMES_WITHOUT_REFERENCES = 4
_HELD_FRAMES_PER_THREAD = 2.2
_WITHOUT_REFERENCES = ("mjpeg", "png", "apng", "gif", "webp", "webp_anim", "prores", "rawvideo")


@dataclass(frozen=True)
class Capacity:
    memory_bytes: int
    cores: float

    @classmethod
    def of_lambda(cls, memory_mb: int) -> "Capacity":
        return cls(memory_mb * MIB, cores=memory_mb * MIB / LAMBDA_BYTES_PER_CORE)

    @property
    def session_bytes(self) -> int:
        """How far a link's yt-dlp child may grow. QuickJS is not counted in it: it runs only while
        no ffmpeg does, and so has the programs' share."""
        return min(self.memory_bytes // 4, MAX_SESSION_BYTES)

    @property
    def program_bytes(self) -> int:
        """What is left for ffmpeg or ffprobe."""
        return self.memory_bytes - RESIDENT_BYTES - self.session_bytes

    @property
    def threads(self) -> int:
        """The most that are of use. x264 keeps its cores busiest with half as many again."""
        return min(ceil(self.cores * 1.5), MAX_THREADS) if self.cores > 1 else 1

    @property
    def speed(self) -> float:
        """Against one whole core, which the estimates of time assume."""
        return min(self.cores, 1)

    @property
    def is_small(self) -> bool:
        """Whether a downloader of the default size could convert something that this cannot."""
        return self.speed < FULL_CAPACITY.speed or self.program_bytes < FULL_CAPACITY.program_bytes


FULL_CAPACITY = Capacity.of_lambda(3008)  # The default of MaxMemoryMb.


def fitting_threads(peak_bytes: Callable[..., float], *, most: int, memory_bytes: float) -> int:
    """The most with which `peak_bytes(threads=...)` fits, or 1. Each holds frames of its own."""
    return next((it for it in range(most, 1, -1) if peak_bytes(threads=it) <= memory_bytes), 1)


def decoding_bytes(picture: VideoStream, *, threads: int) -> float:
    """What an ffmpeg takes that only decodes the picture. A stream may hold more references than
    is usual, so the adapter also watches each program."""
    is_simple = picture.is_still or picture.codec in _WITHOUT_REFERENCES
    frames = _HELD_FRAMES_WITHOUT_REFERENCES if is_simple else _HELD_FRAMES
    frames_in_threads = _HELD_FRAMES_PER_THREAD * (threads - 1)
    frame_bytes = picture.width * picture.height * _bytes_per_pixel(picture.pixel_format)
    return PROGRAM_BASE_BYTES + frame_bytes * (frames + frames_in_threads)


def _bytes_per_pixel(pixel_format: str) -> float:
    """By ffmpeg's name for the format, which ends in a byte order if a sample has two bytes."""
    sample_bytes = 2 if pixel_format.endswith(("le", "be")) else 1
    if pixel_format.startswith(("gray", "pal")):
        return sample_bytes
    if not pixel_format.startswith("yuv"):
        return 4 * sample_bytes
    samples = 1.5 if "420" in pixel_format else 2 if "422" in pixel_format else 3
    return (samples + pixel_format.startswith("yuva")) * sample_bytes
