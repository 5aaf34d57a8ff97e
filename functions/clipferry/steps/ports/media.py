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
from clipferry.domain.routes.visits import LoginOutcome, RouteChoice, Visit

CHECK_INTERVAL_SECONDS = 0.5

Check = Callable[[], None]
"""A callback that is called about twice a second in the calling thread, whatever the work is doing.
If it raises an exception, the work's process is killed and the caller gets that exception."""

Watcher = Callable[[int, int | None], None]
"""A callback that gets the bytes fetched and the expected total about twice a second, even during
a stall. If it raises an exception, the fetch stops and raises that exception."""


class SiteSession(Protocol):
    """One link, resolved and fetched by one process, because media URLs expire."""

    @property
    def log(self) -> Sequence[str]:
        """The steps that were tried, without secrets. They name the link, so never log them."""

    @property
    def bytes_received(self) -> int:
        """All that it has taken from the network so far, whatever became of it."""

    def resolve(
        self, spec: DownloadSpec, *, max_download_bytes: int, check: Check | None = None
    ) -> Post:
        """Reads the post's metadata from the site, and chooses each item's rendition.

        The refusal of a playlist or of a language carries the alternatives that there are.
        """

    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """Downloads one of the post's items. If that fails, the others can still be fetched.

        `max_bytes` bounds its files. With a margin for headers it also bounds all that is received.
        """

    def fetch_other_copy(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched | None:
        """For one of the post's photos whose file proved unusable: the site's next copy, if any."""

    def fetch_other_sound(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """For an item that proved mute and `has_other_sound`: the same first timeline, and the next
        candidate's as the last. With no candidate left, the first timeline is alone.

        The files of the earlier sound are deleted. `max_bytes` bounds only the new ones.
        """


class Router(Protocol):
    """A session consults it along the way, since a link can lead from one site to another."""

    def choose(self, visit: Visit) -> RouteChoice:
        """Is asked before each page, and whenever requests turn to another site. If it raises an
        exception, the session ends and raises that exception."""

    def note_login(self, outcome: LoginOutcome) -> None: ...


class SiteClient(Protocol):
    def session(
        self,
        url: str,
        *,
        rules: Sequence[SiteRule],
        folder: Path,
        deadline: datetime,
        router: Router | None = None,
    ) -> AbstractContextManager[SiteSession]:
        """Files go to the folder. Leaving the block, or the deadline, ends all that it started.

        Without a router, each site is reached over its first route.
        """

    def warm_up(self) -> None:
        """Returns once the current release runs, and has done all that it can ahead of a link."""

    def check_programs(self) -> None:
        """Raises PROGRAM_FAILED unless a session's process and QuickJS both start."""


class SiteRules(Protocol):
    def current(self) -> Sequence[SiteRule]:
        """Returns the operator's rules, from a cache that is at most half a minute old."""

    def fresh(self) -> Sequence[SiteRule]:
        """Reads them anew, for work that may follow a change at once."""


class Transcoder(Protocol):
    def prepare(
        self,
        fetched: Fetched,
        spec: DownloadSpec,
        *,
        max_duration_seconds: float,
        folder: Path,
        deadline: datetime,
        check: Check | None = None,
    ) -> Prepared:
        """Makes files that fit the size limit and play in every Telegram client, at least cost.

        Raises SoundMissing if `fetched.has_other_sound` and it is needed.
        """

    def check_programs(self) -> None:
        """Raises PROGRAM_FAILED unless ffprobe and ffmpeg both work on a sample."""
