"""Handles overdue jobs, feeds broadcasts and counts ended jobs.

Writes are conditional, so two runs can overlap.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from clipferry.domain.broadcasts import ACTIVE, MAX_ACTIVE, Broadcast, Phase
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import DUE, due_position
from clipferry.domain.jobs.queue_messages import Download, Outbound, Reply
from clipferry.domain.jobs.tallies import TOTALS_ID, Totals
from clipferry.domain.operations import PAUSE_ID, Pause
from clipferry.domain.routes.home import HOMES_ID, Homes
from clipferry.domain.views.broadcasts import panel
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.platform import Clock, Notices, Queue, Table
from clipferry.steps.scheduler.counting import count_ended_jobs
from clipferry.steps.scheduler.homes import report_offline_homes
from clipferry.steps.shared.broadcasts import Broadcaster
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.followers import waits_for_leader
from clipferry.steps.shared.records import update_record

_JOBS_PER_PAGE = 100


@dataclass(frozen=True)
class Scheduler:
    table: Table
    broadcaster: Broadcaster
    downloads: Queue[Download]
    outbound: Queue[Outbound]
    notices: Notices
    now: Clock


def run_due_tasks(scheduler: Scheduler, deadline: datetime) -> None:
    """Work that is not done by the deadline is left for the next minute's run."""
    table, now = scheduler.table, scheduler.now()
    found = table.get_many([(Pause, PAUSE_ID), (Homes, HOMES_ID), (Totals, TOTALS_ID)])
    pause = found.get(Pause, PAUSE_ID)
    _sweep(scheduler, now + (deadline - now) / 3)
    for homes in found.all(Homes):
        report_offline_homes(table, scheduler.notices, homes, now)
    if not (pause and pause.is_on):
        _advance_broadcasts(scheduler, deadline)
    count_ended_jobs(table, found.get(Totals, TOTALS_ID) or Totals.empty(), scheduler.now, deadline)


def _advance_broadcasts(scheduler: Scheduler, deadline: datetime) -> None:
    active = scheduler.table.listed(ACTIVE, limit=2 * MAX_ACTIVE)
    found = scheduler.table.get_many([(Broadcast, it.id) for it in active])
    for broadcast in sorted(found.all(Broadcast), key=lambda it: it.created_at):
        _advance(scheduler, broadcast, deadline)


def _sweep(scheduler: Scheduler, deadline: datetime) -> None:
    table, after, now = scheduler.table, "", scheduler.now()
    while scheduler.now() < deadline:
        page = table.listed(DUE, after=after, limit=_JOBS_PER_PAGE)
        due = [it for it in page if it.position.partition(":")[0] <= due_position(now)]
        if not due:
            return
        jobs = table.get_many([(Job, it.id) for it in due]).all(Job)
        # An outage may have kept these from their lanes, which they then enter in this order.
        for job in sorted(jobs, key=lambda it: it.created_at):
            if not job.is_done and job.due_at <= now:
                log_event("job_overdue", job_id=job.id, stage=job.stage)
                # Move `due_at` only after queuing the message, so that a crash loses nothing.
                job = update_record(table, job, partial(Job.overdue, now=now))
                _revive(scheduler, job)
                update_record(table, job, partial(Job.rescheduled, now=now))
        after = due[-1].position


def _revive(scheduler: Scheduler, job: Job) -> None:
    """A lost message cannot be told from one that waits, but a second one does no harm."""
    if job.needs_download:
        scheduler.downloads.send(job.download)
    if not waits_for_leader(scheduler.table, scheduler.outbound, job):
        for show in job.shows:
            scheduler.outbound.send(show)


def _advance(scheduler: Scheduler, broadcast: Broadcast, deadline: datetime) -> None:
    table, broadcaster = scheduler.table, scheduler.broadcaster
    broadcast = update_record(table, broadcast, partial(Broadcast.begun, now=scheduler.now()))
    if broadcast.phase is not Phase.RUNNING:
        return
    is_idle = broadcaster.queue.depth() == 0
    broadcast, is_complete = broadcaster.settle(
        broadcast, deadline=deadline - (deadline - scheduler.now()) / 2
    )
    if is_complete or broadcast.is_source_gone:
        # Update the panel first, because no later run looks at a broadcast that has finished.
        _update_panel(scheduler, broadcast.finished())
        update_record(table, broadcast, Broadcast.finished)
        return
    if is_idle and broadcast.settled < broadcast.cursor:
        # A recipient behind the cursor is pending but not queued, such as a newly known chat.
        broadcast = update_record(table, broadcast, Broadcast.rewound)
    _update_panel(scheduler, broadcaster.feed(broadcast, deadline=deadline))


def _update_panel(scheduler: Scheduler, broadcast: Broadcast) -> None:
    if place := broadcast.panel:
        text = panel(scheduler.broadcaster.progress(broadcast), words_for(place.language))
        scheduler.outbound.send(Reply.to(place, text, purpose=text.digest).but(is_edit=True))
