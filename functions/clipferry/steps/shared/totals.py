"""The whole bot's counts, for /stats and `clipferry status`. Reading them scans nothing."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import ENDED
from clipferry.domain.jobs.tallies import TOTALS_DAYS, TOTALS_ID, Counts, Tally, Totals
from clipferry.steps.ports.platform import Listed, Table

MAX_UNCOUNTED_JOBS = 200  # The scheduler counts jobs every minute, so few are waiting for it.


class Stats(NamedTuple):
    recent: Counts
    """The jobs that ended within SHARE_WINDOW."""
    today: Counts
    month: Counts
    """The last TOTALS_DAYS days in UTC, with today."""
    is_bad: bool


def read_stats(table: Table, now: datetime) -> Stats:
    """Adds the jobs that the scheduler has yet to count. It makes two to six calls."""
    totals = table.get(Totals, TOTALS_ID) or Totals.empty()
    unsaved = {it.id: it for it in totals.unsaved}
    for job, earlier in uncounted_jobs(table, table.listed(ENDED, limit=MAX_UNCOUNTED_JOBS)):
        totals = totals.counting(Tally.of(job), unsaved.get(job.id, earlier), now)
    today, month = totals.last_days(1, now), totals.last_days(TOTALS_DAYS, now)
    return Stats(totals.recent(now), today, month, totals.is_bad(now))


def uncounted_jobs(table: Table, listed: Sequence[Listed]) -> Iterator[tuple[Job, Tally | None]]:
    """Each job comes with the tally of its previous round, if that was counted."""
    found = table.get_many([(kind, it.id) for it in listed for kind in (Job, Tally)])
    tallies = {it.id: it for it in found.all(Tally)}
    return ((job, tallies.get(job.id)) for job in found.all(Job) if job.is_uncounted)
