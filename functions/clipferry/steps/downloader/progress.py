"""Telling a user how their download goes, and noticing when it must stop."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Outbound
from clipferry.domain.jobs.stages import Progress
from clipferry.steps.ports.errors import JobStopped, Outage
from clipferry.steps.ports.platform import Clock, Queue, Table
from clipferry.steps.shared.records import update_record

READ_INTERVAL = timedelta(seconds=0.9)  # Just under two of the checks' half seconds.
REPORT_INTERVAL = timedelta(seconds=4)  # A job that is quicker than this reports no progress.


@dataclass
class ProgressReporter:
    table: Table
    outbound: Queue[Outbound]
    job: Job
    now: Clock
    must_stop: Callable[[Job], bool]
    check_share: Callable[[], None]
    _progress: Progress | None = None
    _read_at: datetime = field(init=False)
    _reported_at: datetime = field(init=False)

    def __post_init__(self) -> None:
        self._read_at = self._reported_at = self.now()

    def fetching(self, done_bytes: int, total_bytes: int | None) -> None:
        self._progress = Progress(done_bytes=done_bytes, total_bytes=total_bytes)
        self.check()

    def converting(self) -> None:
        self._progress = Progress(is_converting=True)
        self.check()

    def check(self) -> None:
        """Raises JobStopped if the work is no longer wanted. Reports progress when that is due."""
        self.check_share()
        if self.now() - self._read_at >= READ_INTERVAL:
            with suppress(Outage):  # It may be over by the time that the video is to be stored.
                self._look()
            self._read_at = self.now()

    def _look(self) -> None:
        self.job = job = self.table.get(Job, self.job.id) or self.job
        if self.must_stop(job):
            raise JobStopped
        is_watched = job.needs_download and (job.origin.is_private or job.status is not None)
        if is_watched and self._progress and self.now() - self._reported_at >= REPORT_INTERVAL:
            self._reported_at = self.now()
            rule = partial(Job.progressed, progress=self._progress)
            self.job = update_record(self.table, job, rule)
            self.outbound.send(job.show)
