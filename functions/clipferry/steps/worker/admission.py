"""From links to stored jobs, within the limits on a chat, a user and the whole bot."""

from collections.abc import Collection, Sequence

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

# One reply stands for all of a message's links that met one of these.
_LIMITS = (Reason.TOO_MANY_JOBS, Reason.QUOTA, Reason.BUDGET)


def options_in(context: UpdateContext) -> RequestOptions:
    return RequestOptions(settings=context.chat.settings, is_by_admin=context.is_by_admin)


def accept_jobs(context: UpdateContext, drafts: Sequence[Job]) -> None:
    """A refused link is stored as a job too, so that a repeat is refused as well."""
    found = _look_up(context, drafts)
    stored = [found.get(Job, draft.id) for draft in drafts]
    open_jobs = _open_jobs(found)
    new: dict[JobId, Job] = {}
    for draft in (draft for draft, job in zip(drafts, stored, strict=True) if job is None):
        new[draft.id] = job = _decide(context, draft, found, open_jobs.values())
        if not job.is_done:
            open_jobs[job.id] = job

    # The chat first: an id without a job is dropped next time, but an unlisted job is not counted.
    if new:
        for job in _charge(context, [it for it in new.values() if not it.is_done], open_jobs):
            new[job.id] = _refused(job, Reason.QUOTA)
    jobs = [
        job or add_if_absent(context.worker.table, new[draft.id])
        for draft, job in zip(drafts, stored, strict=True)
    ]
    # After the job is stored, or a repeat might decide against a reaction that is already there.
    # Before it is queued, so the sender always clears it afterwards.
    if any(job.has_reaction for job in new.values()):
        context.worker.responder.react(context.origin)

    for job in new.values():
        _note_new(job)
    for job in jobs:  # Even one that was already there: the last try may have died just here.
        context.worker.advance(job)
    for reason in _LIMITS:
        if met := [job for job in jobs if job.failure is reason and job.is_done]:
            _explain(context, reason, met[0])


def readmit(context: UpdateContext, job: Job) -> Reason | None:
    """Gives a job that is about to be retried its place in the chat again, or says why not."""
    open_jobs = _open_jobs(_look_up(context, []))
    if context.worker.access.is_spent(context.day):
        return Reason.BUDGET
    if len(open_jobs) >= MAX_OPEN_JOBS:
        return Reason.TOO_MANY_JOBS
    return Reason.QUOTA if _charge(context, [job], open_jobs | {job.id: job}) else None


def _note_new(job: Job) -> None:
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
    known = job.answer_in(found.get(LinkEntry, _link_key(context, job)), worker.now())
    if len(open_jobs) >= MAX_OPEN_JOBS:
        return _refused(job, Reason.TOO_MANY_JOBS)
    if is_telegram_link(job.url):
        return job.failed(Reason.TELEGRAM_LINK)
    if not known and worker.access.is_spent(context.day):  # A known video costs next to nothing.
        return _refused(job, Reason.BUDGET)
    # In a group even a known link goes through its lane, or it would overtake the user's last one.
    if not job.origin.is_private:
        return job.but(has_reaction=not known and is_on_video_site(job.url))
    return job.answered_by(known, worker.site_rules.current(), worker.now()) if known else job


def _refused(job: Job, reason: Reason) -> Job:
    job = job.but(failure=reason, stage=Stage.FAILED, has_reaction=False)
    # An inline placeholder must be told itself, since we can send nothing beside it.
    return job if job.origin.inline_id else job.done(job.round)


def _charge(context: UpdateContext, jobs: Sequence[Job], open_ids: Collection[JobId]) -> list[Job]:
    """Lists the open jobs in their chat, and returns those that a quota has no room for."""
    day, user_quota = context.day.date, context.worker.access.quota_of(context.user)
    is_group = context.chat.id != context.user.id

    def covered(peer: ChatProfile, quota: int | None, jobs: Sequence[Job]) -> list[Job]:
        return [job for job in jobs if quota is None or job.reference in peer.charged_on(day)]

    def charged(peer: ChatProfile, quota: int | None, jobs: Sequence[Job]) -> ChatProfile:
        references = (job.reference for job in jobs)
        return peer if quota is None else peer.charged(references, quota=quota, day=day)

    chat_quota = context.chat.daily_links if is_group else None
    # What the chat has no room for must cost its user nothing. Its own updates run one at a time.
    wanted = covered(charged(context.chat, chat_quota, jobs), chat_quota, jobs)

    def charge_chat(chat: ChatProfile) -> ChatProfile:
        paid = covered(context.user, user_quota, wanted)
        return charged(chat, chat_quota, paid).but(job_ids=tuple(sorted(open_ids)))

    context.record(user=lambda it: charged(it, user_quota, wanted), chat=charge_chat)
    paid = covered(context.user, user_quota, wanted)
    return [job for job in jobs if job not in paid]


def _explain(context: UpdateContext, reason: Reason, job: Job) -> None:
    origin = context.origin
    if origin.inline_id:
        return
    reply = Reply.to(origin, explanation(reason, context.words), purpose=reason)
    if not origin.is_private and not job.wish.is_commanded:
        if not job.wish.settings.error_lines:
            return
        if reason is not Reason.TOO_MANY_JOBS:
            # It holds all day, so a group hears it once a user. The link was never looked at, so
            # what may be an article must not use up the word that a video is owed.
            once = (
                origin.chat_id,
                origin.user_id,
                context.day.id,
                reason,
                looks_like_video(job.url),
            )
            reply = reply.but(id=digest(*once))
    context.worker.outbound.send(reply)
