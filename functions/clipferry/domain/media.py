"""Files that are ready for a chat."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from clipferry.domain.values import Value


class Shape(Value):
    """As a player shows it: after rotation, in square pixels."""

    width: int
    height: int
    duration_seconds: float


@dataclass(frozen=True)
class Playable:
    """A file in the downloader's scratch folder."""

    path: Path
    thumbnail: Path
    shape: Shape


class MediaFile(Value):
    """A file in the bucket."""

    key: str
    """Ends in the hash of the bytes, so a file_id kept under it can never mean other bytes."""
    thumbnail_key: str
    name: str
    size_bytes: int
    shape: Shape


class Media(Value):
    """All that the sender needs to deliver a link's result."""

    title: str
    file: MediaFile
    stored_at: datetime
