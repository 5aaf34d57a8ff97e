"""The streams that ffprobe found in a download, and which of them play on every client."""

from dataclasses import dataclass
from enum import Enum, auto
from math import sqrt
from pathlib import Path

# 8K. A few bytes can declare a far larger picture, whose frames would fill the memory.
MAX_SOURCE_SIDE = 8192
MAX_SOURCE_PIXELS = 8192 * 4352
# The largest frame of H.264 level 5.2, where phones' decoders stop.
MAX_PLAYABLE_LEVEL = 52
MAX_PLAYABLE_SIDE = 4096
MAX_PLAYABLE_PIXELS = 4096 * 2304
# Sites that scale to even sizes leave pixels such as 1280:1281. No one sees the difference.
SQUARE_TOLERANCE = 0.01
USUAL_FRAMES_PER_SECOND = 30
MAX_ENCODED_FRAMES_PER_SECOND = 60  # It keeps 1080p within level 4.2.

_H264_PROFILES = frozenset({"Constrained Baseline", "Baseline", "Main", "High"})


class Container(Enum):
    STREAMABLE_MP4 = auto()  # One index, ahead of the media: it plays while it loads.
    GIF = auto()  # Or an animated PNG, WebP or AVIF.
    UNTIMED = auto()  # The file has no time for each frame, so a copy would stutter.
    UNINDEXED = auto()  # A seek can land between keyframes, where nothing decodes.
    OTHER = auto()


class Hdr(Enum):
    PQ = auto()
    HLG = auto()


@dataclass(frozen=True, slots=True)
class Run:
    """Frames from one keyframe up to a later one. A copy can be cut only between runs."""

    frames: int
    seconds: float
    size_bytes: int


@dataclass(frozen=True, kw_only=True)
class VideoStream:
    """Width and height are as stored."""

    index: int
    codec: str
    profile: str
    pixel_format: str
    width: int
    height: int
    level: int = 0  # Ten times H.264's.
    delay_seconds: float = 0  # From the start of its file.
    duration_seconds: float | None = None
    frame_seconds: float = 0
    pixel_aspect: float = 1
    rotation_degrees: int = 0
    hdr: Hdr | None = None
    is_full_range: bool = False
    is_interlaced: bool = False
    is_still: bool = False
    bits_per_second: float = 0
    # Known only if the file was read through.
    runs: tuple[Run, ...] = ()
    has_pauses: bool = False  # It holds a frame for long, as slides and screen recordings do.
    parameters_id: str = ""  # Two streams with the same one can be decoded as one.
    changes_parameters: bool = False  # Some players keep the first ones, and then show garbage.
    changes_size: bool = False  # Width and height are then those that matter most.

    @property
    def displayed_size(self) -> tuple[int, int]:
        width = max(1, round(self.width * self.pixel_aspect))
        is_on_its_side = self.rotation_degrees % 180 == 90
        return (self.height, width) if is_on_its_side else (width, self.height)

    @property
    def frames_per_second(self) -> float:
        return 1 / self.frame_seconds if self.frame_seconds else USUAL_FRAMES_PER_SECOND

    @property
    def is_absurd(self) -> bool:
        return (
            min(self.width, self.height) < 1
            or max(self.width, self.height) > MAX_SOURCE_SIDE
            or self.width * self.height > MAX_SOURCE_PIXELS
        )

    def encoded_size(self, max_shorter_side: int) -> tuple[int, int]:
        """The displayed shape, within what phones decode, in the even numbers that 4:2:0 needs."""
        width, height = self.displayed_size
        scale = min(
            1,
            max_shorter_side / min(width, height),
            MAX_PLAYABLE_SIDE / max(width, height),
            sqrt(MAX_PLAYABLE_PIXELS / (width * height)),
        )
        scale += 1e-9  # Or 359.99999 would be rounded down to 358.
        return max(2, int(width * scale) // 2 * 2), max(2, int(height * scale) // 2 * 2)

    @property
    def plays_everywhere(self) -> bool:
        return (
            self.codec == "h264"
            and self.profile in _H264_PROFILES
            and self.level <= MAX_PLAYABLE_LEVEL
            and self.pixel_format == "yuv420p"
            and not (self.hdr or self.is_full_range or self.is_interlaced or self.changes_size)
            and self.width % 2 == self.height % 2 == 0
            and max(self.width, self.height) <= MAX_PLAYABLE_SIDE
            and self.width * self.height <= MAX_PLAYABLE_PIXELS
            and abs(self.pixel_aspect - 1) <= SQUARE_TOLERANCE
            # Phones record this way, so players make quarter turns themselves.
            and self.rotation_degrees % 90 == 0
        )


@dataclass(frozen=True, kw_only=True)
class AudioStream:
    index: int
    codec: str
    profile: str
    channels: int
    sample_rate_hz: int
    delay_seconds: float = 0  # From the start of its file.
    duration_seconds: float | None = None
    bits_per_second: float = 0
    drift_seconds: float = 0
    """How far gaps, overlaps or a change of rate put it out of step, if its samples are played one
    after another. It is known only if the file was read through."""
    has_false_times: bool = False
    """Its timestamps keep going back while its picture's do not, so only its samples tell the time.
    Some Ogg files are written so, and ffmpeg reads MPEG-TS so after a change of sample rate."""

    @property
    def plays_everywhere(self) -> bool:
        return (
            (self.codec, self.profile) == ("aac", "LC")
            and not self.has_false_times
            and self.channels <= 2
            and self.sample_rate_hz <= 48_000
        )


@dataclass(frozen=True, kw_only=True)
class Source:
    """One file, with its main picture and sound. `art` is a cover or any other single frame."""

    path: Path
    container: Container
    extension: str
    duration_seconds: float
    picture: VideoStream | None
    sound: AudioStream | None
    art: VideoStream | None = None
    has_other_streams: bool = False
    probe_bytes: int | None = None
    """How far ffmpeg must look into the file to find a sound that starts late."""

    first_timestamp: float = 0
    clock_seconds: float | None = None
    """The stream's clock at the file's start. A raw sound file may have none."""
    has_jumps: bool = False
    """Its clock starts again or leaps ahead, and ffmpeg has to mend that."""
    skipped_seconds: float = 0  # What it leaps over.
    splice_positions: tuple[int, ...] = ()
    """The bytes of an MPEG-TS file at which all of its streams jump."""
    start_seconds: float = 0
    """Where the viewer sees the file begin."""

    @property
    def end_seconds(self) -> float:
        return self.start_seconds + self.duration_seconds
