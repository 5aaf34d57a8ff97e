"""What a probe found in a download, and the cheapest way from there to a file that plays."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import sqrt
from pathlib import Path
from typing import Generic, TypeVar

from clipferry.domain.failures import Reason, VideoUnavailable

# 8K. A few bytes can declare a far larger picture, whose frames would fill the memory.
MAX_SOURCE_SIDE = 8192
MAX_SOURCE_PIXELS = 8192 * 4352
# The largest frame of H.264 level 5.2, where phones' decoders stop.
MAX_PLAYABLE_SIDE = 4096
MAX_PLAYABLE_PIXELS = 4096 * 2304
# Sites that scale to even sizes leave pixels such as 1280:1281. No one sees the difference.
SQUARE_TOLERANCE = 0.01

_H264_PROFILES = frozenset({"Constrained Baseline", "Baseline", "Main", "High"})
_Stream = TypeVar("_Stream")


class Container(Enum):
    STREAMABLE_MP4 = auto()  # One index, ahead of the media: it plays while it loads.
    GIF = auto()
    UNTIMED = auto()  # It does not say when to show each frame, so a copy would stutter.
    OTHER = auto()


class Hdr(Enum):
    PQ = auto()
    HLG = auto()


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A video stream. Width and height are as stored."""

    index: int
    codec: str
    profile: str
    pixel_format: str
    width: int
    height: int
    duration_seconds: float | None = None
    frame_seconds: float = 0
    pixel_aspect: float = 1
    rotation_degrees: int = 0
    hdr: Hdr | None = None
    is_full_range: bool = False
    is_interlaced: bool = False
    is_still: bool = False

    @property
    def displayed_size(self) -> tuple[int, int]:
        width = max(1, round(self.width * self.pixel_aspect))
        is_on_its_side = self.rotation_degrees % 180 == 90
        return (self.height, width) if is_on_its_side else (width, self.height)

    @property
    def encoded_size(self) -> tuple[int, int]:
        """The displayed shape, within what phones decode, in the even numbers that 4:2:0 needs."""
        width, height = self.displayed_size
        scale = min(
            1, MAX_PLAYABLE_SIDE / max(width, height), sqrt(MAX_PLAYABLE_PIXELS / (width * height))
        )
        return max(2, int(width * scale) // 2 * 2), max(2, int(height * scale) // 2 * 2)

    @property
    def plays_everywhere(self) -> bool:
        return (
            self.codec == "h264"
            and self.profile in _H264_PROFILES
            and self.pixel_format == "yuv420p"
            and not (self.hdr or self.is_full_range or self.is_interlaced)
            and self.width % 2 == self.height % 2 == 0
            and max(self.width, self.height) <= MAX_PLAYABLE_SIDE
            and self.width * self.height <= MAX_PLAYABLE_PIXELS
            and abs(self.pixel_aspect - 1) <= SQUARE_TOLERANCE
            # Phones record this way, so players make quarter turns themselves.
            and self.rotation_degrees % 90 == 0
        )


@dataclass(frozen=True, kw_only=True)
class Sound:
    """An audio stream."""

    index: int
    codec: str
    profile: str
    channels: int
    sample_rate_hz: int

    @property
    def plays_everywhere(self) -> bool:
        return (
            (self.codec, self.profile) == ("aac", "LC")
            and self.channels <= 2
            and self.sample_rate_hz <= 48_000
        )


@dataclass(frozen=True, kw_only=True)
class Probe:
    """One file, with its main picture and sound. Cover art is no picture."""

    path: Path
    container: Container
    duration_seconds: float | None
    picture: Picture | None
    sound: Sound | None
    has_other_streams: bool = False


@dataclass(frozen=True)
class Track(Generic[_Stream]):
    """A stream of a source file, on its way into the result."""

    path: Path
    stream: _Stream
    is_copied: bool


@dataclass(frozen=True, kw_only=True)
class Plan:
    picture: Track[Picture]
    sound: Track[Sound] | None
    is_animation: bool
    is_ready: bool  # The picture's file can be sent as it is.

    @property
    def adds_silence(self) -> bool:
        """Telegram shows a soundless video as a GIF with no seek bar, and it can fail an album."""
        return self.sound is None and not self.is_animation


def plan_playable(probes: Sequence[Probe]) -> Plan:
    """Copies each stream that is right. The files may come in any order."""
    shown = next((probe for probe in probes if probe.picture), None)
    if shown is None or shown.picture is None or _is_absurd(shown.picture):
        raise VideoUnavailable(Reason.UNPLAYABLE)
    # Sound that was fetched apart was chosen for its language, so it beats the picture's own.
    heard = next((probe for probe in probes if probe.sound and probe is not shown), shown)
    if shown.picture.is_still and heard.sound is None:
        raise VideoUnavailable(Reason.UNPLAYABLE)

    can_copy = shown.picture.plays_everywhere and shown.container is not Container.UNTIMED
    sound = Track(heard.path, heard.sound, heard.sound.plays_everywhere) if heard.sound else None
    return Plan(
        picture=Track(shown.path, shown.picture, can_copy),
        sound=sound,
        is_animation=shown.container is Container.GIF and sound is None,
        is_ready=(
            can_copy
            and sound is not None
            and sound.is_copied
            and heard is shown
            and shown.container is Container.STREAMABLE_MP4
            and not shown.has_other_streams
        ),
    )


def _is_absurd(picture: Picture) -> bool:
    return (
        min(picture.width, picture.height) < 1
        or max(picture.width, picture.height) > MAX_SOURCE_SIDE
        or picture.width * picture.height > MAX_SOURCE_PIXELS
    )
