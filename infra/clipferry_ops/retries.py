"""Starts failed jobs again for the operator, where their users still want them and have room."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum

from clipferry.adapters.machine import now
from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.domain.chat.shares import Share, Usage
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import lanes
from clipferry.domain.jobs.job import Job
from clipferry.domain.links.urls import normalise
from clipferry.steps.ports.errors import Conflict
from clipferry.steps.shared.chat_profiles import current_profile, group_of
from clipferry.steps.shared.records import update_record
from clipferry_ops.admins import access_policy
from clipferry_ops.connection import Connection
from clipferry_ops.failures import BY_CHOICE, Selection
from clipferry_ops.job_queues import JobQueues
from clipferry_ops.records import open_table
from clipferry_ops.template import Template

_Request = tuple[object, ...]


class Outcome(StrEnum):
    RETRIED = "retried"
    # These are skipped for good.
    WITHDRAWN = "withdrawn"
    FORGOTTEN = "forgotten"
    REMOVED = "removed"
    NOT_ALLOWED = "not_allowed"
    CHAT_GONE = "chat_gone"
    CANCELLED = "cancelled"
    RECEIVED = "received"
    UNDER_WAY = "under_way"
    # A later run may retry these.
    TOO_MANY_JOBS = "too_many_jobs"
    SHARE_SPENT = "share_spent"
    BUDGET_SPENT = "budget_spent"

    @property
    def is_postponed(self) -> bool:
        return self in (Outcome.TOO_MANY_JOBS, Outcome.SHARE_SPENT, Outcome.BUDGET_SPENT)


class Retry:
    """One run of the command. A dry run decides everything alike, and writes nothing."""

    def __init__(self, connection: Connection, selection: Selection, *, is_dry: bool) -> None:
        self._table, self._queues = open_table(connection, now), JobQueues(connection)
        self._selection, self._is_dry = selection, is_dry
        template = Template.load()
        given = {**template.parameters, **connection.parameters}
        self._access = access_policy(connection)
        self._share = Share.of(
            daily_bytes=int(given["DailyBytes"]),
            percent=int(given["UserSharePercent"]),
            seconds=int(given["UserShareSeconds"]),
        )
        concurrency = template.document["Mappings"]["Concurrency"][given["Scale"]]
        self._lanes = lanes.lanes_for(int(concurrency["Downloads"]))

        self.failed: list[Job] = []
        """The selected jobs, oldest first."""
        self.other_faults = 0
        """How many jobs of that time and site failed by a fault that was not selected."""
        self.unreadable = 0
        self._unfinished: list[Job] = []
        self._under_way: set[_Request] = set()
        self._settled: dict[_Request, dict[Outcome, datetime]] = defaultdict(dict)

    def read(self, jobs: Iterable[Job | None]) -> None:
        for job in jobs:
            if job is None:
                self.unreadable += 1
            elif self._selection.takes(job):
                self.failed.append(job)
            elif job.is_sent or job.failure in BY_CHOICE:
                outcome = Outcome.RECEIVED if job.is_sent else Outcome.CANCELLED
                times = self._settled[_request(job, job.origin.chat_id)]
                times[outcome] = max(job.changed_at, times.get(outcome, job.changed_at))
            elif job.failure:
                self.other_faults += job.failure.is_fault and self._selection.covers(job)
            elif not job.is_done:
                self._unfinished.append(job)
                self._under_way.add(_request(job, job.origin.chat_id))
        self.failed.sort(key=lambda it: it.asked_at)
        self._unfinished.sort(key=lambda it: it.created_at)

    def resume(self) -> None:
        """Queues again what an interrupted run may have stored and not queued."""
        for job in self._unfinished:
            if job.first_asked_at and job.needs_download and not (job.attempts or self._is_dry):
                self._queues.advance(job)

    def run(self) -> Iterator[tuple[Job, Outcome]]:
        return ((job, self._retry(job)) for job in self.failed)

    def _retry(self, failed: Job) -> Outcome:
        table, origin = self._table, failed.origin
        user, chat = (current_profile(table, it, now()) for it in (origin.user_id, origin.chat_id))
        job = failed.requeued(now(), chat.settings)
        job = job.but(lane=lanes.choose_lane(job, self._unfinished, self._lanes))
        if obstacle := self._unwanted(failed, user, chat) or self._over_limit(job, user):
            return obstacle
        if not self._is_dry:
            # As in the worker, list the job first, so that it counts and a removal cancels it.
            for profile in {user.id: user, chat.id: chat}.values():
                update_record(table, profile, lambda it: it.listing_jobs([job.id], without=()))
            if obstacle := self._store(failed, job):
                return obstacle
            self._queues.advance(job)
        self._unfinished.append(job)
        self._under_way.add(_request(job, origin.chat_id))
        return Outcome.RETRIED

    def _unwanted(self, job: Job, user: ChatProfile, chat: ChatProfile) -> Outcome | None:
        if job.is_withdrawn:
            return Outcome.WITHDRAWN
        if job.is_forgotten:
            return Outcome.FORGOTTEN
        may_be_member = job.origin.is_private and self._access.depends_on_groups(user)
        is_member = may_be_member and group_of(self._table, user, now()) is not None
        if not self._access.serves(user, chat, is_member=is_member):
            is_removed = AccessStatus.REMOVED in (user.standing, chat.standing)
            return Outcome.REMOVED if is_removed else Outcome.NOT_ALLOWED
        if chat.is_gone and not job.origin.inline_id:
            return Outcome.CHAT_GONE
        # A group that has become a supergroup has had two ids.
        for request in {_request(job, job.origin.chat_id), _request(job, chat.chat_id)}:
            for outcome, at in sorted(self._settled[request].items(), reverse=True):
                if at >= job.asked_at:
                    return outcome
            if request in self._under_way:
                return Outcome.UNDER_WAY
        return None

    def _over_limit(self, job: Job, user: ChatProfile) -> Outcome | None:
        """The bot would refuse such a job, which could then not be retried as a fault any more."""
        if not lanes.has_room(job, self._unfinished):
            return Outcome.TOO_MANY_JOBS
        usage, day = Usage.of(user.chat_id, now()), DailyTotals.of(now())
        found = self._table.get_many([(Usage, usage.id), (DailyTotals, day.id)])
        if any(map(self._access.is_spent, found.all(DailyTotals))):
            return Outcome.BUDGET_SPENT
        is_spent = any(map(self._share.is_spent, found.all(Usage)))
        return Outcome.SHARE_SPENT if is_spent and not job.wish.is_by_admin else None

    def _store(self, failed: Job, job: Job) -> Outcome | None:
        """Not update_record, which would bring back a job that /forget has just deleted."""
        while True:
            try:
                self._table.save(job)
                return None
            except Conflict as conflict:
                stored = conflict.stored
            if not isinstance(stored, Job) or stored.is_forgotten:
                return Outcome.FORGOTTEN
            if stored.is_withdrawn:
                return Outcome.WITHDRAWN
            if (stored.round, stored.failure) != (failed.round, failed.failure):
                return Outcome.UNDER_WAY
            job = job.but(revision=stored.revision, status=stored.status)


def default_reasons(*, all_faults: bool) -> set[Reason]:
    """An unconfirmed video may have arrived, so it is retried only if its reason is named."""
    faults = {it for it in Reason if it.is_fault and (all_faults or it.type == "ours")}
    return faults - {Reason.UNCONFIRMED}


def _request(job: Job, chat_id: int) -> _Request:
    """Jobs with the same request would put the same video in the same place."""
    wish = job.wish
    asked = (wish.form, wish.clip and (wish.clip.start_seconds, wish.clip.end_seconds))
    place = (chat_id, job.origin.topic_id, job.origin.direct_topic_id, job.origin.inline_id)
    return (*place, normalise(job.url), *asked, wish.side_pixels, wish.language)
