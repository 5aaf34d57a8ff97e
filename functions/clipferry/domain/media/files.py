"""Files that are ready for a chat."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from clipferry.domain.values import Stored, added_in, digest


class Kind(StrEnum):
    VIDEO = "video"
    ANIMATION = "animation"
    """A GIF, or what its site shows as one. It is left with no sound track, so that it loops."""
    AUDIO = "audio"
    DOCUMENT = "document"


class Shape(Stored):
    """As a player shows it: after rotation, in square pixels. Zero where it does not apply."""

    width: int = 0
    height: int = 0
    duration_seconds: float = 0


@dataclass(frozen=True)
class Fetched:
    """One item as its site gave it, in the downloader's scratch folder."""

    sources: tuple[Path, ...]
    """One file, or the picture and the sound apart."""
    cover: Path | None = None
    """The site's image for it, in any format. Only for sound."""
    is_fallback: bool = False
    """The site refused the chosen rendition and its mirrors, so this is a lesser one."""
    loops: bool = False
    """Its site shows it as a GIF, although it is a video file."""


@dataclass(frozen=True)
class Playable:
    """A finished file in the downloader's scratch folder."""

    path: Path
    kind: Kind
    extension: str
    """Without its dot, and true to the bytes."""
    shape: Shape
    thumbnail: Path | None


@dataclass(frozen=True)
class Tags:
    """What a sound file calls itself, made fit for a caption. Empty where it does not say."""

    title: str = ""
    performer: str = ""


@dataclass(frozen=True)
class Prepared:
    parts: tuple[Playable, ...]
    is_reduced: bool = False
    """Quality was given up to make it fit."""
    tags: Tags = Tags()
    """Only for audio."""
    is_limited: bool = False
    """An order that allowed more parts would have been given another result."""
    fewest_parts: int = 1
    """An order that allows fewer parts than this cannot be served from the same download."""


class MediaFile(Stored):
    """A file in the bucket."""

    key: str
    """Ends in the hash of the bytes, so a file_id kept under it can never mean other bytes."""
    kind: Kind
    name: str
    size_bytes: int
    shape: Shape
    part: int = 1
    parts: int = 1


class MediaGroup(Stored):
    """What one call to Telegram carries: a file, or an album."""

    files: tuple[MediaFile, ...]

    @property
    def key(self) -> str:
        return digest(*(file.key for file in self.files))


class Media(Stored):
    """All that the sender needs to deliver a link's result."""

    title: str
    performer: str = ""
    host: str
    """Where it came from, after any redirect."""
    parcels: tuple[MediaGroup, ...]
    stored_at: datetime
    is_adult: bool = False
    is_reduced: bool = False
    is_preview: bool = added_in(2, default=False)
    videos_past_limit: int = 0
    photos_left_out: int = 0
    items_failed: int = 0

    @property
    def files(self) -> list[MediaFile]:
        return [file for media_group in self.parcels for file in media_group.files]

    @property
    def duration_seconds(self) -> float:
        return sum(file.shape.duration_seconds for file in self.files)

    @property
    def most_parts(self) -> int:
        return max(file.parts for file in self.files)
