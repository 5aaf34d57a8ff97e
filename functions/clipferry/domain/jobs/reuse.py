"""Which cached result a job may use, and which of its failures it leaves for other jobs."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.part_limits import PartLimits
from clipferry.domain.links.sites import SiteRule, host_of, rule_for_host
from clipferry.domain.links.urls import spelling
from clipferry.domain.media.caches import LinkEntry
from clipferry.domain.media.results import ANY_SPELLING, CachedResult


def can_use(job: Job, result: CachedResult, limits: PartLimits) -> bool:
    if not result.suits(limits.at(job.origin)):
        return False
    if result.media:
        lost = job.lost_media_stored_at
        return lost is None or result.media.stored_at > lost
    if refusal := result.refusal:
        if refusal.reason is Reason.PLAYLIST and job.may_list and not refusal.alternatives:
            return False  # A group's ordinary talk leaves this refusal without asking the site.
        # A refusal always applies to jobs that were already waiting for it. A later job takes it
        # only if the reason is lasting, and not after a press of Retry.
        is_remembered = refusal.reason.is_lasting and job.round == 1
        is_current = is_remembered or job.created_at <= refusal.at
        return is_current and result.spelling in (ANY_SPELLING, spelling(job.url))
    return False


def first_usable(
    job: Job, results: Iterable[CachedResult], limits: PartLimits
) -> CachedResult | None:
    return next((it for it in results if can_use(job, it, limits)), None)


def cached_result_in(
    link: LinkEntry | None, job: Job, limits: PartLimits, now: datetime
) -> CachedResult | None:
    """A /verbose job skips the cache, since its report needs a real download."""
    if link is None or job.wish.is_verbose:
        return None
    return first_usable(job, link.results(now), limits)


def served_from(
    result: CachedResult, job: Job, limits: PartLimits, rules: Sequence[SiteRule], now: datetime
) -> Job:
    """Takes a result that the job can use."""
    if result.media is None:
        failure = result.failure
        return job.fetch_failed(
            failure.reason,
            fits_in_private=limits.fits_in_private(failure),
            alternatives=failure.alternatives,
        )
    covering = (rule_for_host(host, rules) for host in (host_of(job.url), result.media.host))
    if any(rule and rule.is_barred for rule in covering):
        return job.fetch_failed(Reason.BARRED)
    return job.ready(result.media, now)


def shared_refusal(
    job: Job, failure: VideoUnavailable, limits: PartLimits, now: datetime
) -> CachedResult | None:
    """The refusal to cache once the link's last attempt has failed, if it applies to others."""
    reason = failure.reason
    if reason is Reason.OPERATOR_ONLY or job.wish.is_verbose:
        return None
    refusal = CachedResult.refusing(
        reason,
        now,
        needed_parts=failure.needed_parts,
        alternatives=failure.alternatives,
        spelling=spelling(job.url),
    )
    return refusal.holding_up_to(limits.at(job.origin)) if reason.depends_on_parts else refusal
