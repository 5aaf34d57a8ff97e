"""Charges an attempt's bytes and time to its user as it runs, so that a crash counts too."""

from collections.abc import Callable
from datetime import timedelta

from clipferry.domain.chat.shares import Usage
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.ports.errors import JobStopped, Outage
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record

# A write also shows what the user's other attempts have taken meanwhile.
_SAVE_INTERVAL = timedelta(seconds=15)
_SAVE_BYTES = 100_000_000
# The waits and messages around an attempt cost about this much, even if the site refuses at once.
_OVERHEAD = timedelta(seconds=2)


class ShareSpent(JobStopped):
    """The job's user has had their share for today."""


class UsageMeter:
    def __init__(self, downloader: Downloader, usage: Usage | None) -> None:
        """Without a record it charges nobody, as for an admin."""
        self._downloader, self._usage = downloader, usage
        self._counters: list[Callable[[], int]] = []
        self._saved_bytes = 0
        self._tried_at = downloader.now()
        self._saved_at = self._tried_at - _OVERHEAD

    def follow(self, count_bytes: Callable[[], int]) -> None:
        """Adds one session's bytes. An attempt has a session for each route that it tries."""
        self._counters.append(count_bytes)

    def check(self) -> None:
        """Raises ShareSpent if the attempt must stop."""
        downloader, size_bytes = self._downloader, self._unsaved_bytes()
        if size_bytes >= _SAVE_BYTES or downloader.now() - self._tried_at >= _SAVE_INTERVAL:
            self.save()
        if self._usage and downloader.share.is_overdrawn(
            self._usage.plus(self._unsaved_bytes(), 0),
            max_download_bytes=downloader.limits.max_download_bytes,
        ):
            raise ShareSpent

    def save(self) -> None:
        """What an outage keeps from being written is written the next time."""
        if self._usage is None:
            return
        self._tried_at = now = self._downloader.now()
        size_bytes, seconds = self._unsaved_bytes(), (now - self._saved_at).total_seconds()
        try:
            self._usage = update_record(
                self._downloader.table, self._usage, lambda it: it.plus(size_bytes, seconds)
            )
        except Outage as outage:
            log_warning("cache_write_failed", kind=Usage.KIND, reason=outage.reason)
        else:
            self._saved_bytes, self._saved_at = self._saved_bytes + size_bytes, now

    def _unsaved_bytes(self) -> int:
        return sum(count() for count in self._counters) - self._saved_bytes
