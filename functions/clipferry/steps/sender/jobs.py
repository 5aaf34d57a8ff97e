"""The sender's writes that can end a job. Each round's end is logged once, by whoever stores it."""

from collections.abc import Callable

from clipferry.domain.jobs.faults import UserFaults, may_be_the_links_fault
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.tallies import TOTALS_ID, Totals
from clipferry.steps.ports.errors import Defer
from clipferry.steps.ports.platform import Table
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import update_record


def update_job(table: Table, job: Job, rule: Callable[[Job], Job]) -> Job:
    was_done = job.is_done

    def change(stored: Job) -> Job:
        nonlocal was_done
        was_done = stored.is_done
        return rule(stored)

    job = update_record(table, job, change)
    if job.is_done and not was_done:
        if job.failure:
            fields = {"reason": job.failure, "type": job.failure.type}
            log_event("job_failed", job_id=job.id, is_excused=_is_excused(table, job), **fields)
        log_event("job_finished", job_id=job.id, is_delivered=job.is_sent)
    return job


def _is_excused(table: Table, job: Job) -> bool:
    """Keeps one user's bad links from paging anybody.

    A link that they send again counts once. Their other links stop counting short of a page, but
    only while new videos arrive, since one user may be all the traffic that an outage has.
    """
    if job.is_forgotten or not may_be_the_links_fault(job):
        return False
    user_id, now = job.origin.user_id, job.changed_at
    try:
        found = table.get_many([(UserFaults, str(user_id)), (Totals, TOTALS_ID)])
        faults = found.get(UserFaults, str(user_id)) or UserFaults.of(user_id, now)
        totals = found.get(Totals, TOTALS_ID) or Totals.empty()
        if faults.has(job.url, now) or (
            faults.is_one_short_of_paging(now) and totals.is_fetching_well(now)
        ):
            return True
        update_record(table, faults, lambda it: it.adding(job.url, now))
    except Defer as outage:  # The job has ended, so no later receive would log its end.
        log_warning("fault_check_failed", reason=outage.reason)
    return False
