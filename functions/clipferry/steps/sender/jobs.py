"""The sender's writes that can end a job. Each round's end is logged once, by whoever stores it."""

from collections.abc import Callable

from clipferry.domain.jobs.job import Job
from clipferry.steps.ports.platform import Table
from clipferry.steps.shared.events import log_event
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
            log_event("job_failed", job_id=job.id, reason=job.failure, type=job.failure.type)
        log_event("job_finished", job_id=job.id, is_delivered=job.is_sent)
    return job
