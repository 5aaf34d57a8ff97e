"""The downloader: gets a job its media from a cache, or waits its turn to ask the site."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from clipferry.domain.chat.shares import Usage
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.faults import HELD_UP_AFTER
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.jobs.reuse import cached_result_in, first_usable, served_from
from clipferry.domain.jobs.shared_attempts import (
    attempts_for,
    is_too_long_for_crowd,
    wait_for_retry,
)
from clipferry.domain.links.sites import site_of
from clipferry.domain.links.urls import spelling
from clipferry.domain.media import caches
from clipferry.domain.media.bars import BARS_ID, Bars, link_fingerprints
from clipferry.domain.media.results import CachedResult, LinkAttempts
from clipferry.domain.operations import BUCKET_OUTAGE_ID, PAUSE_ID, BucketOutage, Pause, Probe
from clipferry.domain.routes.site_state import SiteState
from clipferry.domain.views.statuses import limit_notice, status_of
from clipferry.steps.downloader.attempts import Attempt, wait_for_home
from clipferry.steps.downloader.bucket import wait_for_bucket
from clipferry.steps.downloader.dependencies import Downloader as Downloader
from clipferry.steps.downloader.routing import SiteRouter
from clipferry.steps.downloader.self_test import make_test_clip
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.downloader.slots import SiteSlots
from clipferry.steps.downloader.usage import ShareSpent, UsageMeter
from clipferry.steps.ports.errors import Defer
from clipferry.steps.ports.platform import MessageContext
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.leases import claim, wait_for
from clipferry.steps.shared.records import update_record

_WAITER_ID_CHARS = 10


class _NotHandedOver(Exception):
    """A home downloader has been sent a job whose link is not, or no longer, its to fetch."""


def download(downloader: Downloader, message: Download | Probe, context: MessageContext) -> None:
    if isinstance(message, Probe):
        (make_test_clip if message.is_self_test else _pass_probe_on)(downloader, message)
        return
    found = downloader.table.get_many([(Job, message.job_id), (Pause, PAUSE_ID)])
    job, pause = found.get(Job, message.job_id), found.get(Pause, PAUSE_ID)
    if job is None or (job.is_done and not job.follower_ids):
        return
    if job.needs_download and pause and pause.is_on:
        downloader.outbound.send(update_record(downloader.table, job, Job.held).show)
        raise Defer("paused")
    if job.needs_download and (job.retry_at is None or job.retry_at <= downloader.now()):
        try:
            job = _obtain(downloader, job, context)
        except _NotHandedOver:
            return
        except ShareSpent:
            rule = partial(Job.fetch_failed, reason=Reason.SHARE_SPENT)
            job = update_record(downloader.table, job, rule)
    # Do this even if there was nothing to do, in case an earlier run crashed before this line.
    _show(downloader, job)
    if job.needs_download and job.retry_at:
        raise Defer("retry", job.retry_at - downloader.now())


def _pass_probe_on(downloader: Downloader, probe: Probe) -> None:
    """Drops the probe if a program cannot start, since the alarm fires when none passes."""
    try:
        # Lambda freezes an instance between messages, so work that is left would wait for a link.
        downloader.site_client.warm_up()
        downloader.check_programs()
    except VideoUnavailable as failure:
        log_warning("probe_failed", reason=failure.reason.value)
    else:
        downloader.outbound.send(probe)


def abandon_download(downloader: Downloader, message: Download | Probe) -> None:
    """Ends the job of a message that is about to become a dead letter."""
    if isinstance(message, Download) and (job := downloader.table.get(Job, message.job_id)):
        rule = partial(Job.failed, reason=Reason.CRASHED)
        _show(downloader, update_record(downloader.table, job, rule))


def _show(downloader: Downloader, job: Job) -> None:
    is_untold = job.failure is Reason.SHARE_SPENT and status_of(job) is None
    if is_untold and (notice := limit_notice(job, Reason.SHARE_SPENT)):
        downloader.outbound.send(notice)
    for show in job.shows:
        downloader.outbound.send(show)


def _obtain(downloader: Downloader, job: Job, context: MessageContext) -> Job:
    table, now, site_rules = downloader.table, downloader.now, downloader.site_rules
    # The rule that sent a link home may be seconds old.
    rules = site_rules.fresh() if downloader.is_home else site_rules.current()
    key = caches.link_key(job.url, downloader.spec_of(job))
    site, records = site_of(job.url, rules).domain, SiteRecords(table, now)
    unused = Usage.of(job.origin.user_id, now())
    found = table.get_many(
        [
            (caches.LinkEntry, key),
            (SiteState, site),
            (Usage, unused.id),
            (BucketOutage, BUCKET_OUTAGE_ID),
            (Bars, BARS_ID),
        ]
    )
    bars = found.get(Bars, BARS_ID) or Bars()
    if bars.covers(link_fingerprints(job.url)):
        return update_record(table, job, partial(Job.fetch_failed, reason=Reason.TAKEN_DOWN))
    usage = None if job.wish.is_by_admin else found.get(Usage, unused.id) or unused
    records.remember(site, found.get(SiteState, site))
    entry = found.get(caches.LinkEntry, key) or caches.LinkEntry.empty(key, now())
    find = partial(_find_answer, downloader, job, context)
    with ExitStack() as held:
        slots = SiteSlots(records, context, now, key[:_WAITER_ID_CHARS], job.created_at, held)
        router = SiteRouter(records, rules, now, is_home=downloader.is_home, slots=slots)
        outage = found.get(BucketOutage, BUCKET_OUTAGE_ID)
        turn = _Turn(downloader, job, router, context, usage, outage)
        with claim(
            table,
            entry,
            find=find,
            context=context,
            now=now,
            before_taking=turn.wait,
            before_waiting=lambda it: it.awaited_by(job.id),
        ) as link:
            if (answer := link.answer) is None:
                attempts = turn.attempts_in(link.entry)
                meter = UsageMeter(downloader, usage)
                attempt = Attempt(downloader, job, link, attempts, router, context, meter, bars)
                if turn.gives_up:
                    return attempt.give_up(Reason.SITE_BUSY)
                return attempt.run(follows_crash=turn.follows_crash)
    log_event("cache_hit", job_id=job.id)
    limits = downloader.part_limits
    return update_record(table, job, lambda it: served_from(answer, it, limits, rules, now()))


def _find_answer(
    downloader: Downloader, job: Job, context: MessageContext, link: caches.LinkEntry
) -> CachedResult | None:
    """Looks in the link's entry, then in blobs it points to. Raises LeaseHeld if one is leased."""
    now, limits = downloader.now(), downloader.part_limits
    if (answer := cached_result_in(link, job, limits, now)) or job.wish.is_verbose:
        return answer
    for pending in link.results(now):
        if not (pending.blob_key and pending.label and pending.suits(limits.at(job.origin))):
            continue
        blob = downloader.table.get(caches.BlobEntry, pending.blob_key)
        if blob and (answer := first_usable(job, blob.results(now), limits)) and answer.media:
            return answer.but(media=pending.label.on(answer.media))
        if blob and blob.is_leased(now):
            raise wait_for(blob, context)
    return None


@dataclass
class _Turn:
    """Decides whether a job may take its link's free lease, and so make the link's next attempt."""

    downloader: Downloader
    job: Job
    router: SiteRouter
    context: MessageContext
    usage: Usage | None
    bucket_outage: BucketOutage | None
    follows_crash: bool = False
    gives_up: bool = False
    """It takes the lease only to store that the site is too busy."""

    def attempts_in(self, entry: caches.LinkEntry) -> LinkAttempts:
        now = self.downloader.now()
        return attempts_for(self.job, entry.attempts_at(spelling(self.job.url), now), now)

    def wait(self, entry: caches.LinkEntry) -> None:
        """Raises Defer while the link is at home, between attempts, or in line at its site."""
        downloader, job = self.downloader, self.job
        if self.usage and downloader.share.is_spent(self.usage):
            raise ShareSpent
        attempts, now = self.attempts_in(entry), downloader.now()
        away = attempts.handover if attempts.handover and not attempts.handover.is_back else None
        if downloader.is_home and not away:
            raise _NotHandedOver
        # The job stays in its lane meanwhile, and so notices when the last home downloader is gone.
        if away and not downloader.is_home and self.router.records.is_home_online:
            if away.needs_reminder(now):
                downloader.home.send(job.home_download)
                self._write(entry, attempts.but(handover=away.but(sent_at=now)))
            raise wait_for_home(self.context)
        self.gives_up = is_too_long_for_crowd(attempts, now)
        if self.gives_up:
            return
        if attempts.retry_at > now:
            self._write(entry, attempts)  # It may be news that others wait for the link too.
            wait = wait_for_retry(attempts, now)
            # A long Retry-After puts the job's end off. It counts once, as it is only one link.
            if now < attempts.since + HELD_UP_AFTER <= now + wait:
                log_warning("job_held_up", job_id=job.id, reason="retry")
            raise Defer("retry", wait)
        wait_for_bucket(downloader, self.bucket_outage)
        # A lease that was never released shows that its holder died while this job waited.
        self.follows_crash = entry.lease is not None and entry.lease.until >= job.created_at
        if not downloader.is_home:  # The attempt goes on with the routes that are left.
            back = away.back(Reason.HOME_OFFLINE) if away else attempts.handover
            self.router.failures[:] = back.failures if back else ()
        try:
            self.router.reserve(away.url if away and downloader.is_home else job.url)
        except Defer:
            if attempts.is_shared:  # One job may get every turn, and must learn of the others.
                self._write(entry, attempts)
            raise

    def _write(self, entry: caches.LinkEntry, attempts: LinkAttempts) -> None:
        """Gives way to any other writer, who has later news."""
        now, link = self.downloader.now(), spelling(self.job.url)
        if attempts != entry.attempts_at(link, now):
            wanted = entry.with_attempts(link, attempts, now)
            update_record(self.downloader.table, entry, lambda it: wanted if it == entry else it)
