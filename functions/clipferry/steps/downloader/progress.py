"""Telling a user how their download goes, and noticing when they cancel it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Outbound
from clipferry.domain.jobs.stages import Progress
from clipferry.steps.ports.errors import JobStopped
from clipferry.steps.ports.platform import Clock, Queue, Table
from clipferry.steps.shared.records import update_record

READ_INTERVAL = timedelta(seconds=1)
REPORT_INTERVAL = timedelta(seconds=4)  # A job that is quicker than this reports no progress.


@dataclass
class ProgressReporter:
    table: Table
    outbound: Queue[Outbound]
    job: Job
    now: Clock
    _progress: Progress | None = None
    _read_at: datetime = field(init=False)
    _reported_at: datetime = field(init=False)

    def __post_init__(self) -> None:
        self._read_at = self._reported_at = self.now()

    def fetching(self, done_bytes: int, total_bytes: int | None) -> None:
        self._set_progress(Progress(done_bytes=done_bytes, total_bytes=total_bytes))

    def converting(self) -> None:
        self._set_progress(Progress(is_converting=True))

    def tick(self) -> None:
        """Rereads the job to notice a cancellation, and reports progress when that is due. The
        heartbeat calls this too, because ffmpeg reports nothing while it runs."""
        job, now = self.job, self.now()
        is_watched = job.origin.is_private or job.status is not None
        if not is_watched or now - self._read_at < READ_INTERVAL:
            return
        self._read_at = now
        self.job = job = self.table.get(Job, job.id) or job
        if self._progress and job.needs_download and now - self._reported_at >= REPORT_INTERVAL:
            self._reported_at = now
            rule = partial(Job.progressed, progress=self._progress)
            self.job = update_record(self.table, job, rule)
            self.outbound.send(job.show)

    def _set_progress(self, progress: Progress) -> None:
        self._progress = progress
        self.check()

    def check(self) -> None:
        """Raises JobStopped if the work is no longer wanted."""
        self.tick()
        if not self.job.needs_download:
            raise JobStopped
