"""How a failure moves a link's attempts on. All who wait for the link share them."""

from datetime import datetime, timedelta

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.retries import MAX_ATTEMPTS, download_retry_delay
from clipferry.domain.media.results import LinkAttempts
from clipferry.domain.routes.traffic import HOPELESS, LONGEST_PAUSE

PATIENCE = timedelta(seconds=45)
"""For this long after a link's first failure, a 429 costs it no attempt."""
CROWD_PATIENCE = timedelta(seconds=90)  # It leaves time to tell hundreds of chats in two minutes.
_ABANDONED_AFTER = timedelta(minutes=1)


def attempts_for(job: Job, stored: LinkAttempts | None, now: datetime) -> LinkAttempts:
    """A job starts afresh if all who made the stored attempts had left before it came."""
    if stored and job.created_at <= stored.retry_at + _ABANDONED_AFTER:
        return stored.but(is_shared=stored.is_shared or stored.job_id != job.id)
    return LinkAttempts(since=now, job_id=job.id, retry_at=now)


def is_too_long_for_crowd(attempts: LinkAttempts, now: datetime) -> bool:
    """Whether a Retry-After that one job was ready to wait out turns out to hold up others too."""
    is_far = attempts.retry_at > _end_of_crowds_patience(attempts, now)
    return attempts.is_shared and not attempts.failures and is_far


def _end_of_crowds_patience(attempts: LinkAttempts, now: datetime) -> datetime:
    """An outage or a pause between two visits must not use all of it up."""
    return max(attempts.since, now - PATIENCE) + CROWD_PATIENCE


def refused_until(retry_after: timedelta, now: datetime) -> datetime:
    """A link's refusal also answers the jobs that come until then. The rest of a crowd may still be
    arriving, and would otherwise sit out the site's whole pause."""
    pause = timedelta() if retry_after == HOPELESS else min(retry_after, LONGEST_PAUSE)
    return now + max(pause - CROWD_PATIENCE, timedelta())


def wait_for_retry(attempts: LinkAttempts, now: datetime) -> timedelta:
    """A job looks again during a long wait, since another may have ended the link's attempts."""
    return min(attempts.retry_at - now, PATIENCE)


def after_crash(attempts: LinkAttempts, now: datetime) -> LinkAttempts | None:
    """None if that was the last attempt. The next starts at once, since a lease has gone by."""
    counted = attempts.but(visits=attempts.visits + 1, failures=attempts.failures + 1, retry_at=now)
    return counted if counted.failures < MAX_ATTEMPTS else None


def after_failure(
    attempts: LinkAttempts, failure: VideoUnavailable, *, was_alone: bool, now: datetime
) -> LinkAttempts | None:
    """None if there is to be no further attempt.

    `was_alone` says that we had no other download at the site, so our load did not cause a 429.
    """
    if not failure.reason.is_transient or failure.retry_after > LONGEST_PAUSE:
        return None
    attempts = attempts.but(
        visits=attempts.visits + 1, since=attempts.since if attempts.visits else now
    )
    is_busy, asked_at = failure.reason is Reason.SITE_BUSY, now + failure.retry_after
    if is_busy and was_alone and attempts.is_shared:
        # A crowd fills the queue while it waits, so it gets only three visits in that time.
        is_over = attempts.visits >= MAX_ATTEMPTS or asked_at > _end_of_crowds_patience(
            attempts, now
        )
        return None if is_over else attempts.but(retry_at=max(asked_at, attempts.since + PATIENCE))
    if is_busy and now < attempts.since + PATIENCE:
        return attempts.but(retry_at=asked_at)  # The site's own pause spaces these visits.
    if (failures := attempts.failures + 1) >= MAX_ATTEMPTS:
        return None
    retry_at = max(asked_at, now + download_retry_delay(failures))
    return attempts.but(failures=failures, retry_at=retry_at)
