"""What the downloader needs to turn a link into files. Any call can raise VideoUnavailable."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.files import Fetched, Prepared
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec

Watcher = Callable[[int, int | None], None]
"""Is told the bytes so far and their expected total, about twice a second even while none come.
What it raises ends the fetch, and is raised from it."""


class SiteSession(Protocol):
    """One link, resolved and fetched by one process, because media URLs expire."""

    @property
    def log(self) -> Sequence[str]:
        """What was tried, without secrets. It names the link, so it is not for our logs."""

    def resolve(self, spec: DownloadSpec, *, max_download_bytes: int) -> Post:
        """Chooses each item's rendition."""

    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """The whole of one of the post's items. If it fails, the others can still be fetched."""


class SiteClient(Protocol):
    def session(
        self, url: str, *, rules: Sequence[SiteRule], folder: Path, deadline: datetime
    ) -> AbstractContextManager[SiteSession]:
        """Files go to the folder. Leaving the block, or the deadline, ends all that it started."""


class SiteRules(Protocol):
    def current(self) -> Sequence[SiteRule]:
        """At most half a minute old."""


class Transcoder(Protocol):
    def prepare(
        self,
        fetched: Fetched,
        spec: DownloadSpec,
        *,
        max_duration_seconds: float,
        folder: Path,
        deadline: datetime,
    ) -> Prepared:
        """Files that every Telegram client plays and that fit, by the cheapest way there."""
