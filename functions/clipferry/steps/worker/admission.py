"""From links to stored jobs, within the limits on a chat, a user and the whole bot."""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from functools import partial

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.shares import Usage
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import lanes
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.retries import MAX_ROUNDS
from clipferry.domain.jobs.reuse import cached_result_in, served_from
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.links.sites import is_on_video_site
from clipferry.domain.links.urls import is_telegram_link
from clipferry.domain.media.caches import LinkEntry, UploadEntry, upload_key
from clipferry.domain.media.files import Media
from clipferry.domain.values import JobId
from clipferry.domain.views.statuses import limit_notice
from clipferry.steps.ports.platform import RecordBatch
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import add_if_absent, update_record
from clipferry.steps.worker.context import UpdateContext

# However many of a message's links hit one of these limits, the user gets one reply about it.
_LIMITS = (Reason.TOO_MANY_JOBS, Reason.QUOTA, Reason.SHARE_SPENT, Reason.BUDGET)


def options_in(context: UpdateContext, wish: RequestOptions | None = None) -> RequestOptions:
    """Adds the chat's settings and the user's rank to what was asked."""
    wish = wish or RequestOptions()
    return wish.but(settings=context.chat.settings, is_by_admin=context.is_by_admin)


def accept_jobs(
    context: UpdateContext,
    drafts: Sequence[Job],
    *,
    begins_again: Callable[[Job], bool] = lambda job: False,
) -> list[Job]:
    """Stores and queues the jobs. Refused ones are stored too, so a redelivery refuses them.

    A draft whose id is taken is a repeat, unless the stored job `begins_again`. Returns the others.
    """
    found = _look_up(context, drafts)
    listed = _listed_jobs(context, found)
    stored = {it.id: job for it in drafts if (job := found.get(Job, it.id))}

    def gives_way(earlier: Job) -> bool:
        return earlier.round < MAX_ROUNDS and begins_again(earlier)

    new: dict[JobId, Job] = {}
    for draft in drafts:
        if (earlier := stored.get(draft.id)) is None or gives_way(earlier):
            wanted = _succeeding(draft, earlier) if earlier else draft
            new[draft.id] = _decide(context, wanted, found, [*listed, *new.values()])

    # Write the profiles' `job_ids` before the jobs, so that a crash between the two cannot get
    # round the limits on open jobs.
    if new:
        admitted = [it for it in new.values() if it.failure not in _LIMITS]
        for job in _charge(context, admitted, listed):
            new[job.id] = _refused(job, Reason.QUOTA)
    if not context.is_served:  # That write has met a /remove, which could not see these jobs.
        return []
    table = context.worker.table
    for job in (it for it in new.values() if it.id in stored):
        # The sender may be closing the earlier job at this moment, so one write would not do.
        rule = partial(_in_place_of, job, gives_way)
        stored[job.id] = update_record(table, stored[job.id], rule)
    jobs = [stored.get(it.id) or add_if_absent(table, new[it.id]) for it in drafts]
    # React after storing the job, or a redelivery could store it without `has_reaction` and the
    # reaction would stay. React before queuing it, or the sender could clear the reaction too soon.
    if any(job.has_reaction for job in new.values()):
        context.worker.responder.react(context.origin)

    for job in new.values():
        _log_new_job(job)
    for job in jobs:  # Queue stored jobs too, in case an earlier run crashed before this line.
        context.worker.advance(job)
    for reason in _LIMITS:
        # A job with a status message was refused later, by the downloader, and says so there.
        if refused := [it for it in jobs if it.failure is reason and it.is_done and not it.status]:
            _explain_limit(context, reason, refused[0], [*listed, *new.values()])
    return [*new.values()]


def readmit(context: UpdateContext, job: Job) -> Reason | None:
    """Counts a job against the limits again before a Retry. Returns the limit it hits, if any."""
    found = _look_up(context, [])
    listed = _listed_jobs(context, found)
    if spent := _spent_allowance(context, found):
        return spent
    if not lanes.has_room(job, listed):
        return Reason.TOO_MANY_JOBS
    return Reason.QUOTA if _charge(context, [job], listed) else None


def _succeeding(job: Job, earlier: Job) -> Job:
    """A refusal for a limit has cost no work, so it uses up none of the rounds."""
    return job.succeeding(earlier, is_free=earlier.failure in _LIMITS)


def _in_place_of(job: Job, gives_way: Callable[[Job], bool], earlier: Job) -> Job:
    return _succeeding(job, earlier) if gives_way(earlier) else earlier


def _log_new_job(job: Job) -> None:
    if job.is_done:
        log_event("job_refused", job_id=job.id, reason=job.failure)
        return
    log_event("job_begun", job_id=job.id)
    if job.media:
        log_event("cache_hit", job_id=job.id)


def _look_up(context: UpdateContext, drafts: Sequence[Job]) -> RecordBatch:
    job_ids = [*_listed_ids(context), *(draft.id for draft in drafts)]
    links = [(LinkEntry, context.worker.link_key_of(draft)) for draft in drafts]
    usage = (Usage, Usage.of(context.origin.user_id, context.worker.now()).id)
    return context.worker.table.get_many([*((Job, it) for it in job_ids), *links, usage])


def _listed_ids(context: UpdateContext) -> list[JobId]:
    return [*dict.fromkeys((*context.chat.job_ids, *context.user.job_ids))]


def _listed_jobs(context: UpdateContext, found: RecordBatch) -> list[Job]:
    readable = {job.id: job for job in found.all(Job)}
    return [readable[it] for it in _listed_ids(context) if it in readable]


def _spent_allowance(context: UpdateContext, found: RecordBatch) -> Reason | None:
    if context.worker.access.is_spent(context.day):
        return Reason.BUDGET
    is_spent = any(map(context.worker.share.is_spent, found.all(Usage)))
    return Reason.SHARE_SPENT if is_spent and not context.is_by_admin else None


def _decide(context: UpdateContext, draft: Job, found: RecordBatch, others: Collection[Job]) -> Job:
    worker = context.worker
    job = draft.but(lane=lanes.choose_lane(draft, others, worker.lanes))
    if not lanes.has_room(job, others):
        return _refused(job, Reason.TOO_MANY_JOBS)
    if is_telegram_link(job.url):
        return job.but(leader_id=lanes.leader_of(job, others)).failed(Reason.TELEGRAM_LINK)
    spent = _spent_allowance(context, found)
    link, limits = found.get(LinkEntry, worker.link_key_of(job)), worker.part_limits
    known = cached_result_in(link, job, limits, worker.now())
    if known and not (spent and _needs_upload(context, known.media)):
        job = job.but(leader_id=lanes.leader_of(job, others))
        return served_from(known, job, limits, worker.site_rules.current(), worker.now())
    # A spent share is refused only here, because resending a video that Telegram has is cheap.
    if spent:
        return _refused(job, spent)
    return job.but(has_reaction=not job.origin.is_private and is_on_video_site(job.url))


def _needs_upload(context: UpdateContext, media: Media | None) -> bool:
    if media is None:
        return False
    key = upload_key(context.worker.responder.bot_id(), media.parcels[0].key)
    entry = context.worker.table.get(UploadEntry, key)
    return not (entry and entry.sent)


def _refused(job: Job, reason: Reason) -> Job:
    job = job.but(failure=reason, stage=Stage.FAILED, has_reaction=False)
    # We cannot reply to an inline message, so its job stays open for the sender to edit it.
    return job if job.origin.inline_id else job.done(job.round)


def _charge(context: UpdateContext, jobs: Sequence[Job], listed: Sequence[Job]) -> list[Job]:
    """Charges the daily quotas and lists the jobs in the profiles. Returns those over a quota."""
    day, user_quota = context.day.date, context.worker.access.quota_of(context.user)
    kept = lanes.worth_listing(context.user.job_ids, listed, context.worker.now())
    ended = {*_listed_ids(context)} - kept

    def charged(payer: ChatProfile, wanted: Sequence[Job], quota: int | None) -> ChatProfile:
        payer = payer.listing_jobs([job.id for job in jobs], without=ended)
        return _charged(payer, wanted, quota, day)

    if context.chat.id == context.user.id:
        context.record(user=lambda it: charged(it, jobs, user_quota))
        paid = _affordable(context.user, jobs, user_quota, day)
    else:
        # A link that either quota refuses is charged to neither. The group's quota can be checked
        # ahead of its write, because a chat's updates are handled one at a time.
        chat_quota = context.chat.daily_links
        wanted = _affordable(context.chat, jobs, chat_quota, day)
        context.record_user(lambda it: charged(it, wanted, user_quota))
        paid = _affordable(context.user, wanted, user_quota, day)
        context.record_chat(lambda it: charged(it, paid, chat_quota))
    return [job for job in jobs if job not in paid]


def _charged(payer: ChatProfile, jobs: Sequence[Job], quota: int | None, day: date) -> ChatProfile:
    references = (job.reference for job in jobs)
    return payer if quota is None else payer.charged(references, quota=quota, day=day)


def _affordable(payer: ChatProfile, jobs: Sequence[Job], quota: int | None, day: date) -> list[Job]:
    references = _charged(payer, jobs, quota, day).charged_on(day)
    return [job for job in jobs if quota is None or job.reference in references]


def _explain_limit(
    context: UpdateContext, reason: Reason, job: Job, others: Collection[Job]
) -> None:
    is_for_chat = reason is Reason.TOO_MANY_JOBS and lanes.is_chat_full(job, others)
    notice = limit_notice(job, reason, is_for_chat=is_for_chat)
    if notice:
        context.worker.outbound.send(notice)
