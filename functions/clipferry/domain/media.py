"""Files that are ready for a chat."""

from dataclasses import dataclass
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
