"""Counts the jobs that have ended. Doing it here costs a link's own way no call to the table."""

from contextlib import suppress
from datetime import datetime

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import ENDED
from clipferry.domain.jobs.tallies import Tally, Totals
from clipferry.steps.ports.errors import Conflict
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.shared.totals import uncounted_jobs

_JOBS_PER_PAGE = 50  # One read holds these jobs and their tallies.


def count_ended_jobs(table: Table, totals: Totals, now: Clock, deadline: datetime) -> None:
    # A conflict over the totals or a tally means that another run is counting, so this one stops.
    with suppress(Conflict):
        after = ""
        while now() < deadline:
            totals = _save_tallies(table, totals)
            if not (page := table.listed(ENDED, after=after, limit=_JOBS_PER_PAGE)):
                return
            for job, earlier in uncounted_jobs(table, page):
                tally = Tally.of(job)
                totals = totals.counting(tally, earlier, now())
                totals = totals.but(unsaved=(*totals.unsaved, tally))
            if totals.unsaved:
                totals = table.save(totals)
            after = page[-1].position


def _save_tallies(table: Table, totals: Totals) -> Totals:
    if not totals.unsaved:
        return totals
    found = table.get_many([(kind, it.id) for it in totals.unsaved for kind in (Job, Tally)])
    jobs: dict[str, Job] = {it.id: it for it in found.all(Job)}
    stored = {it.id: it for it in found.all(Tally)}
    for tally in totals.unsaved:
        if job := jobs.get(tally.id):  # Otherwise /forget has deleted it.
            earlier = stored.get(tally.id)
            _mark(table, job, table.save(tally.but(revision=earlier and earlier.revision)))
    return table.save(totals.but(unsaved=()))


def _mark(table: Table, job: Job, tally: Tally) -> None:
    """A job that has changed meanwhile stays listed, and its next tally replaces this one."""
    if not job.is_uncounted or Tally.of(job) != tally.but(revision=None):
        return
    try:
        table.save(job.counted())  # Not update_record, which would bring a deleted job back.
    except Conflict as conflict:
        if conflict.stored is None:
            with suppress(Conflict):  # /forget has deleted the tally too.
                table.save(tally.erased())
