"""From links to stored jobs, within the limits on a chat, a user and the whole bot."""

from collections.abc import Collection, Sequence
from datetime import date

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS, choose_lane
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.links.sites import is_on_video_site
from clipferry.domain.links.urls import is_telegram_link, looks_like_video
from clipferry.domain.media.caches import LinkEntry, link_key
from clipferry.domain.values import JobId, digest
from clipferry.domain.views.statuses import explanation
from clipferry.steps.ports.platform import RecordBatch
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import add_if_absent
from clipferry.steps.worker.context import UpdateContext

# However many of a message's links hit one of these limits, the user gets one reply about it.
_LIMITS = (Reason.TOO_MANY_JOBS, Reason.QUOTA, Reason.BUDGET)


def options_in(context: UpdateContext) -> RequestOptions:
    return RequestOptions(settings=context.chat.settings, is_by_admin=context.is_by_admin)


def accept_jobs(context: UpdateContext, drafts: Sequence[Job]) -> None:
    """Stores and queues the jobs. Refused ones are stored too, so a redelivery refuses them."""
    found = _look_up(context, drafts)
    stored = [found.get(Job, draft.id) for draft in drafts]
    open_jobs = _open_jobs(found)
    new: dict[JobId, Job] = {}
    for draft in (draft for draft, job in zip(drafts, stored, strict=True) if job is None):
        new[draft.id] = job = _decide(context, draft, found, open_jobs.values())
        if not job.is_done:
            open_jobs[job.id] = job

    # Write the chat's `job_ids` before the jobs, so that a crash between the two cannot get round
    # the limit on open jobs.
    if new:
        for job in _charge(context, [it for it in new.values() if not it.is_done], open_jobs):
            new[job.id] = _refused(job, Reason.QUOTA)
    jobs = [
        job or add_if_absent(context.worker.table, new[draft.id])
        for draft, job in zip(drafts, stored, strict=True)
    ]
    # React after storing the job, or a redelivery could store it without `has_reaction` and the
    # reaction would stay. React before queuing it, or the sender could clear the reaction too soon.
    if any(job.has_reaction for job in new.values()):
        context.worker.responder.react(context.origin)

    for job in new.values():
        _log_new_job(job)
    for job in jobs:  # Queue stored jobs too, in case an earlier run crashed before this line.
        context.worker.advance(job)
    for reason in _LIMITS:
        if refused := [job for job in jobs if job.failure is reason and job.is_done]:
            _explain_limit(context, reason, refused[0])


def readmit(context: UpdateContext, job: Job) -> Reason | None:
    """Counts a job against the limits again before a Retry. Returns the limit it hits, if any."""
    open_jobs = _open_jobs(_look_up(context, []))
    if context.worker.access.is_spent(context.day):
        return Reason.BUDGET
    if len(open_jobs) >= MAX_OPEN_JOBS:
        return Reason.TOO_MANY_JOBS
    return Reason.QUOTA if _charge(context, [job], open_jobs | {job.id: job}) else None


def _log_new_job(job: Job) -> None:
    if job.is_done:
        log_event("job_refused", job_id=job.id, reason=job.failure)
        return
    log_event("job_begun", job_id=job.id)
    if job.media:
        log_event("cache_hit", job_id=job.id)


def _look_up(context: UpdateContext, drafts: Sequence[Job]) -> RecordBatch:
    job_ids = [*context.chat.job_ids, *(draft.id for draft in drafts)]
    links = [(LinkEntry, _link_key(context, draft)) for draft in drafts]
    return context.worker.table.get_many([*((Job, it) for it in job_ids), *links])


def _open_jobs(found: RecordBatch) -> dict[JobId, Job]:
    return {job.id: job for job in found.all(Job) if job.is_open}


def _link_key(context: UpdateContext, job: Job) -> str:
    return link_key(job.url, job.spec(context.worker.max_upload_bytes))


def _decide(
    context: UpdateContext, draft: Job, found: RecordBatch, open_jobs: Collection[Job]
) -> Job:
    worker = context.worker
    job = draft.but(lane=choose_lane(draft, open_jobs))
    known = job.cached_result_in(found.get(LinkEntry, _link_key(context, job)), worker.now())
    if len(open_jobs) >= MAX_OPEN_JOBS:
        return _refused(job, Reason.TOO_MANY_JOBS)
    if is_telegram_link(job.url):
        return job.failed(Reason.TELEGRAM_LINK)
    if not known and worker.access.is_spent(context.day):  # The budget exempts cached videos.
        return _refused(job, Reason.BUDGET)
    # In a group a cached link also waits in its lane, or it would overtake the user's earlier link.
    if not job.origin.is_private:
        return job.but(has_reaction=not known and is_on_video_site(job.url))
    return job.served_from(known, worker.site_rules.current(), worker.now()) if known else job


def _refused(job: Job, reason: Reason) -> Job:
    job = job.but(failure=reason, stage=Stage.FAILED, has_reaction=False)
    # We cannot reply to an inline message, so its job stays open for the sender to edit it.
    return job if job.origin.inline_id else job.done(job.round)


def _charge(context: UpdateContext, jobs: Sequence[Job], open_ids: Collection[JobId]) -> list[Job]:
    """Charges the daily quotas and stores the chat's `job_ids`. Returns the jobs over a quota."""
    day, job_ids = context.day.date, tuple(sorted(open_ids))
    user_quota, chat_quota = context.worker.access.quota_of(context.user), context.chat.daily_links
    if context.chat.id == context.user.id:
        context.record(user=lambda it: _charged(it, jobs, user_quota, day).but(job_ids=job_ids))
        paid = _affordable(context.user, jobs, user_quota, day)
    else:
        # A link that either quota refuses is charged to neither. The group's quota can be checked
        # ahead of its write, because a chat's updates are handled one at a time.
        wanted = _affordable(context.chat, jobs, chat_quota, day)
        context.record_user(lambda it: _charged(it, wanted, user_quota, day))
        paid = _affordable(context.user, wanted, user_quota, day)
        context.record_chat(lambda it: _charged(it, paid, chat_quota, day).but(job_ids=job_ids))
    return [job for job in jobs if job not in paid]


def _charged(payer: ChatProfile, jobs: Sequence[Job], quota: int | None, day: date) -> ChatProfile:
    references = (job.reference for job in jobs)
    return payer if quota is None else payer.charged(references, quota=quota, day=day)


def _affordable(payer: ChatProfile, jobs: Sequence[Job], quota: int | None, day: date) -> list[Job]:
    references = _charged(payer, jobs, quota, day).charged_on(day)
    return [job for job in jobs if quota is None or job.reference in references]


def _explain_limit(context: UpdateContext, reason: Reason, job: Job) -> None:
    origin = context.origin
    if origin.inline_id:
        return
    reply = Reply.to(origin, explanation(reason, context.words), purpose=reason)
    if not origin.is_private and not job.wish.is_commanded:
        if not job.wish.settings.error_lines:
            return
        if reason is not Reason.TOO_MANY_JOBS:
            # Send a group one notice for each user, day and limit. Count video links apart, so
            # that a link to an article does not use up the notice.
            once_per = (origin.chat_id, origin.user_id, context.day.id, reason)
            reply = reply.but(id=digest(*once_per, looks_like_video(job.url)))
    context.worker.outbound.send(reply)
