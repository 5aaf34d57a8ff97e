"""Keeps a downloader on the yt-dlp that the pointer names, or else on the layer's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from threading import Lock, Thread

from clipferry.adapters.releases.build import layer_version
from clipferry.adapters.telemetry.logs import describe
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.releases import POINTER_ID, Release, ReleasePointer
from clipferry.steps.ports.media import Router, SiteSession
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.ports.releases import BadRelease, Bundles
from clipferry.steps.shared.events import log_event, log_warning

CHECK_INTERVAL = timedelta(minutes=1)


@dataclass
class _Copy:
    """One running yt-dlp. The layer's has no release and no folder."""

    client: YtDlpSiteClient
    release: Release | None = None
    folder: Path | None = None
    holders: int = 1  # Each session, and UpdatingSiteClient until it moves on.


class UpdatingSiteClient:
    """The pointer is read, and a new release warmed up, beside a job and not ahead of it.

    Only an instance's first job waits for that: the layer's copy may be weeks old.
    """

    def __init__(
        self,
        start: Callable[[Path | None], YtDlpSiteClient],
        *,
        table: Table,
        bundles: Bundles,
        root: Path,
        now: Clock,
    ) -> None:
        self._start, self._table, self._bundles = start, table, bundles
        self._root, self._now = root, now
        self._active: _Copy | None = None
        self._broken: set[str] = set()  # Bundles that this instance does not try again.
        self._lock = Lock()
        rmtree(root, ignore_errors=True)  # Lambda keeps /tmp when it restarts a killed function.
        self._begin_check()

    @contextmanager
    def session(
        self,
        url: str,
        *,
        rules: Sequence[SiteRule],
        folder: Path,
        deadline: datetime,
        router: Router | None = None,
    ) -> Iterator[SiteSession]:
        copy = self._hold_working_copy()
        try:
            with copy.client.session(
                url, rules=rules, folder=folder, deadline=deadline, router=router
            ) as session:
                yield session
        finally:
            self._let_go(copy)

    def warm_up(self) -> None:
        """Also makes a check if one is due, so that an idle caller keeps up with the pointer."""
        self.wait_for_check()  # One that was frozen midway may have read an older pointer.
        self._let_go(self._hold_working_copy())
        self.wait_for_check()
        copy = self._hold_working_copy()
        try:
            copy.client.warm_up()
        finally:
            self._let_go(copy)

    def check_programs(self) -> None:
        copy = self._hold_working_copy()
        try:
            copy.client.check_programs()
        finally:
            self._let_go(copy)

    def wait_for_check(self) -> None:
        self._check.join()

    def close(self) -> None:
        self.wait_for_check()
        self._activate(None)

    def _hold_working_copy(self) -> _Copy:
        if self._active is None:
            self.wait_for_check()
        with self._lock:
            if not self._check.is_alive() and self._now() >= self._next_check_at:
                self._begin_check()
            copy = self._active = self._active or _Copy(self._start(None))
            copy.holders += 1
        if copy.release is None or self._is_ready(copy):
            return copy
        self._let_go(copy)
        self._activate(_Copy(self._start(None)))
        return self._hold_working_copy()

    def _begin_check(self) -> None:
        self._next_check_at = self._now() + CHECK_INTERVAL
        self._check = Thread(target=self._follow_pointer, daemon=True)
        self._check.start()

    def _follow_pointer(self) -> None:
        try:
            pointer = self._table.get(ReleasePointer, POINTER_ID) or ReleasePointer()
            wanted = pointer.release_for(layer_version())
            if wanted and not self._runs(wanted) and wanted.sha256 not in self._broken:
                self._bring_up(wanted)
            if (wanted is None or wanted.sha256 in self._broken) and not self._runs(None):
                self._bring_up_layer()
        except Exception as error:  # noqa: BLE001 - No trouble with updates may fail a download.
            log_warning("release_check_failed", **describe(error))

    def _runs(self, release: Release | None) -> bool:
        if (active := self._active) is None:
            return False
        return (active.release and active.release.sha256) == (release and release.sha256)

    def _bring_up(self, release: Release) -> None:
        self._root.mkdir(exist_ok=True)
        folder = Path(mkdtemp(dir=self._root))
        try:
            self._bundles.unpack(release.sha256, folder)
            copy = _Copy(self._start(folder), release, folder)
        except Exception as error:
            rmtree(folder, ignore_errors=True)
            if not isinstance(error, BadRelease):
                raise
            self._give_up(release, error.detail)
            return
        if self._is_ready(copy):
            self._activate(copy)
        else:
            self._let_go(copy)

    def _bring_up_layer(self) -> None:
        copy = _Copy(self._start(None))
        try:
            copy.client.wait_until_ready()
        finally:
            self._activate(copy)  # Ready or not: there is nothing further to fall back on.

    def _is_ready(self, copy: _Copy) -> bool:
        try:
            copy.client.wait_until_ready()
        except VideoUnavailable:
            if copy.release:
                self._give_up(copy.release, "does_not_start")
            return False
        return True

    def _give_up(self, release: Release, reason: str) -> None:
        self._broken.add(release.sha256)
        log_warning("release_fell_back", version=release.version, reason=reason)

    def _activate(self, copy: _Copy | None) -> None:
        with self._lock:
            old, self._active = self._active, copy
        if copy:
            log_event("release_in_use", version=copy.release.version if copy.release else "layer")
        if old:
            self._let_go(old)

    def _let_go(self, copy: _Copy) -> None:
        with self._lock:
            copy.holders -= 1
            if copy.holders:
                return
        copy.client.close()
        if copy.folder:  # Not sooner: a child imports its extractor only when it needs it.
            rmtree(copy.folder, ignore_errors=True)
