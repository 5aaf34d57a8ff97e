"""What the downloader needs to turn a link into a file. Each call raises VideoUnavailable."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from clipferry.domain.media import Playable
from clipferry.domain.posts import Post


class Visit(Protocol):
    """One link, resolved and fetched by one process, because media URLs expire."""

    def resolve(self, *, max_bytes: int) -> Post:
        """Chooses the best rendition that is within max_bytes, as far as the site tells."""

    def fetch(self, *, max_bytes: int) -> Sequence[Path]:
        """The whole of the resolved rendition: one file, or its picture and its sound apart."""


class Sites(Protocol):
    def visit(self, url: str, *, folder: Path, deadline: datetime) -> AbstractContextManager[Visit]:
        """Files go to the folder. Leaving the block, or the deadline, ends all that it started."""


class Studio(Protocol):
    def make_playable(
        self, sources: Sequence[Path], *, folder: Path, deadline: datetime
    ) -> Playable:
        """One MP4 that every Telegram client plays, by the cheapest way there."""
