"""One attempt at a link, made while a job holds the link's lease, and what it leaves for others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.jobs.retries import MAX_ATTEMPTS, lease_delay
from clipferry.domain.jobs.reuse import first_usable, shared_refusal
from clipferry.domain.jobs.shared_attempts import (
    after_crash,
    after_failure,
    refused_until,
    wait_for_retry,
)
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.leases import PENDING_LIFETIME
from clipferry.domain.links.sites import VIDEO_SITES, host_of, rule_for_host, video_site
from clipferry.domain.links.urls import spelling
from clipferry.domain.media import caches
from clipferry.domain.media.bars import Bars, post_fingerprints
from clipferry.domain.media.files import Media
from clipferry.domain.media.posts import Post, RestrictedUnavailable
from clipferry.domain.media.results import BRIEF_LIFETIME, CachedResult, LinkAttempts
from clipferry.domain.media.specs import MAX_PARTS
from clipferry.domain.media.titles import label_of
from clipferry.domain.routes.home import MACHINE_FAILURES, Handover, goes_back
from clipferry.domain.views.menus import report
from clipferry.steps.downloader import bucket
from clipferry.steps.downloader.dependencies import Downloader
from clipferry.steps.downloader.fetching import FetchResult, PostFetcher
from clipferry.steps.downloader.progress import ProgressReporter
from clipferry.steps.downloader.routing import GoHome, SiteRouter
from clipferry.steps.downloader.usage import ShareSpent, UsageMeter
from clipferry.steps.ports.errors import Defer, Interrupted, JobStopped, LeaseHeld
from clipferry.steps.ports.platform import Key, MessageContext
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.leases import Claim, claim
from clipferry.steps.shared.records import update_record

# The event for each type of failure that is the operator's to mend.
_FOR_THE_OPERATOR = {
    "blocked": "site_blocked",
    "extractor_broken": "extractor_broken",
    "proxy": "proxy_failed",
}
_TOO_BIG = (Reason.TOO_LARGE, Reason.TOO_MANY_PARTS)


def wait_for_home(context: MessageContext) -> Defer:
    return Defer("at_home", lease_delay(context.message_age))


@dataclass
class Attempt:
    downloader: Downloader
    job: Job
    link: Claim[caches.LinkEntry, CachedResult]
    attempts: LinkAttempts
    router: SiteRouter
    context: MessageContext
    meter: UsageMeter
    bars: Bars
    post: Post | None = None
    log: Sequence[str] = ()
    _is_restricted: bool = False
    """What the attempt has learnt, be it a post or a refusal, is for the operator alone."""
    _blob_keys: list[Key] = field(default_factory=list)

    def run(self, *, follows_crash: bool) -> Job:
        table, now = self.downloader.table, self.downloader.now
        if follows_crash and not self._count_crash():
            return self.give_up(Reason.CRASHED)
        was_fetching = self.job.stage is Stage.FETCHING
        self.job = update_record(table, self.job, partial(Job.fetching, now=now()))
        if self.job.stage is not Stage.FETCHING:
            return self.job
        self._log_home_failure()
        url = self._start_url()
        try:
            if was_fetching:  # The user learns that another attempt has begun.
                self.downloader.outbound.send(self.job.show)
            media = self._download(url)
        except VideoUnavailable as failure:
            return self._failed(failure)
        except GoHome as going:
            self._give_back(self.attempts.but(handover=going.handover, retry_at=now()))
            self.downloader.home.send(self.job.home_download)
            log_event("handed_home", job_id=self.job.id, site=going.handover.site)
            raise wait_for_home(self.context) from None
        except JobStopped as stop:
            if isinstance(stop, ShareSpent):
                rule = partial(Job.fetch_failed, reason=Reason.SHARE_SPENT)
                self.job = update_record(table, self.job, rule)
            if self.attempts.handover:  # The next job to want the link sends itself home.
                self._release(self.attempts.but(handover=None))
            # Our copy is from before the job was stopped, and would not show its followers.
            return table.get(Job, self.job.id) or self.job
        except (Defer, Interrupted):
            update_record(table, self.job, Job.fetch_deferred)
            raise
        self._send_report(media)
        return update_record(table, self.job, partial(Job.ready, media=media, now=now()))

    def give_up(self, reason: Reason) -> Job:
        """Ends the link's attempts for all who wait, without asking its site."""
        retry_after = self.attempts.retry_at - self.downloader.now()
        self._refuse(VideoUnavailable(reason, retry_after=retry_after))
        rule = partial(Job.fetch_failed, reason=reason)
        return update_record(self.downloader.table, self.job, rule)

    @property
    def _handover(self) -> Handover | None:
        """What this home downloader has been handed."""
        return self.attempts.handover if self.downloader.is_home else None

    def _count_crash(self) -> bool:
        """False if that was the link's last attempt. It is stored at once, as we may crash too."""
        if (attempts := after_crash(self.attempts, self.downloader.now())) is None:
            return False
        self.attempts = attempts
        self.link.change(partial(self._with_attempts, attempts))
        return True

    def _log_home_failure(self) -> None:
        """Another route may yet deliver, and a home downloader's own log stays at home."""
        back = self.attempts.handover
        if back and back.is_back and (reason := back.failures[-1].reason) in MACHINE_FAILURES:
            log_warning("home_failed", job_id=self.job.id, reason=reason)

    def _start_url(self) -> str:
        if self._handover:
            return self._handover.url
        self.attempts = self.attempts.but(handover=None)
        return self.job.url

    # The download.

    def _download(self, url: str) -> Media:
        table, outbound, now = self.downloader.table, self.downloader.outbound, self.downloader.now
        reporter = ProgressReporter(
            table, outbound, self.job, now, self._must_stop, self.meter.check
        )
        try:
            return self.router.run(url, partial(self._download_over_route, url, reporter))
        finally:
            self.meter.save()

    def _download_over_route(self, url: str, reporter: ProgressReporter) -> Media:
        downloader, job, router = self.downloader, self.job, self.router
        spec, deadline = downloader.spec_of(job), self.context.deadline
        with downloader.open_link(url, spec, router.rules, deadline, router) as fetcher:
            fetcher.reporter = reporter
            self.meter.follow(lambda: max(fetcher.bytes_fetched, fetcher.bytes_stored))
            try:
                self.post = post = self._resolve(fetcher)
                if self._handover and self._handover.is_adult:
                    self.post = post = post.but(is_adult=True)
                for site in VIDEO_SITES.keys() & post.broken_profiles:
                    log_warning("profile_broken", job_id=job.id, site=site)
                self._screen(post)
                return self._fetch_and_cache(fetcher, post)
            finally:
                self.log = fetcher.session.log

    def _resolve(self, fetcher: PostFetcher) -> Post:
        """Tells nobody but an admin anything about a restricted post."""
        try:
            post = fetcher.resolve()
        except RestrictedUnavailable:
            self._restrict()
            raise
        if post.is_restricted:
            self._restrict()
        return post

    def _restrict(self) -> None:
        self._is_restricted = True
        if not self.job.wish.is_by_admin:
            raise VideoUnavailable(Reason.OPERATOR_ONLY)

    def _screen(self, post: Post) -> None:
        """Stops before fetching if the post's metadata calls for a refusal or a confirmation."""
        if self.bars.covers(post_fingerprints(post)):
            raise VideoUnavailable(Reason.TAKEN_DOWN)
        downloader, options = self.downloader, self.job.wish
        seconds = downloader.limits.seconds_to_fetch(post, options.variant)
        now = downloader.now()

        def rule(job: Job) -> Job:
            if post.has_only_photos:
                job = job.screened_photos(is_image_link=post.is_image_link)
            return job.screened(is_adult=post.is_adult, duration_seconds=seconds, now=now)

        self.job = update_record(downloader.table, self.job, rule)
        if self._must_stop(self.job):
            raise JobStopped

    def _must_stop(self, job: Job) -> bool:
        """The download goes on for others who wait, and would have to repeat it, if its own job is
        cancelled or has got its media from a downloader that had outlived its lease."""
        if job.failure is not Reason.CANCELLED and job.media is None:
            return not job.needs_download
        table = self.downloader.table
        found = table.get_many([(caches.LinkEntry, self.link.entry.id), *self._blob_keys])
        entries = (*found.all(caches.LinkEntry), *found.all(caches.BlobEntry))
        waiters = table.get_many([(Job, it) for entry in entries for it in entry.waiter_ids])
        return not any(it.needs_download for it in waiters.all(Job))

    def _fetch_and_cache(self, fetcher: PostFetcher, post: Post) -> Media:
        key, label, now = caches.blob_key(post, fetcher.spec), label_of(post), self.downloader.now
        max_parts = fetcher.spec.max_parts if any(it.is_limited for it in post.items) else MAX_PARTS
        try:
            blob = self._reuse_or_fetch(fetcher, post, key)
        except LeaseHeld:
            # Point the link at its blob, so that jobs can wait for it without resolving again.
            pending = CachedResult(until=now() + PENDING_LIFETIME, blob_key=key, label=label)
            self._release(None, pending.holding_up_to(max_parts))
            raise
        # Do not cache the blob's "too large" refusal for the link if a smaller rendition may fit.
        results = blob.results[:1] if any(it.has_smaller for it in post.items) else blob.results
        # The blob is right for its rendition, but a larger downloader would give the link another.
        is_held_back = any(it.is_held_back for it in post.items)
        until = now() + (BRIEF_LIFETIME if is_held_back else caches.LINK_LIFETIME)
        self._release(
            None, *(it.for_link(label, max_parts=max_parts, until=until) for it in results)
        )
        return label.on(blob.media)

    def _reuse_or_fetch(self, fetcher: PostFetcher, post: Post, key: str) -> FetchResult:
        table, job, now = self.downloader.table, self.job, self.downloader.now

        def find(entry: caches.BlobEntry) -> CachedResult | None:
            """/verbose ignores a cached refusal, since it must have a fetch to report on."""
            results = entry.results(now())
            wanted = (it for it in results if it.media or not job.wish.is_verbose)
            return first_usable(job, wanted, self.downloader.part_limits)

        empty = caches.BlobEntry.empty(key, now())
        join = partial(caches.BlobEntry.awaited_by, job_id=job.id)
        with claim(
            table, empty, find=find, context=self.context, now=now, before_waiting=join
        ) as blob:
            if blob.answer is None:
                self._blob_keys = [(caches.BlobEntry, key)]
                store = partial(bucket.store, self.downloader, f"blobs/{key}")
                try:
                    with self.downloader.needing_programs(fetcher.spec):
                        fetched = fetcher.run(post, store, may_retry=self._may_retry)
                except VideoUnavailable as failure:
                    # Spare the video's other links a fetch that would end the same way.
                    if failure.reason in _TOO_BIG and not job.wish.is_verbose:
                        refusal = CachedResult.refusing(
                            failure.reason, now(), needed_parts=failure.needed_parts
                        ).holding_up_to(fetcher.spec.max_parts)
                        blob.fill(lambda it: it.adding([refusal], now()))
                    raise
                blob.fill(lambda it: it.adding(fetched.results, now()))
                return fetched
        if blob.answer.media is None:
            raise blob.answer.failure
        refusals = (it for it in blob.entry.results(now()) if it.refusal)
        return FetchResult(blob.answer.media, (blob.answer, *refusals))

    def _may_retry(self, reason: Reason) -> bool:
        is_last = self.job.is_on_last_attempt or self.attempts.failures + 1 >= MAX_ATTEMPTS
        return (reason.is_transient and not is_last) or self.router.has_other_route(reason)

    # What it leaves.

    def _failed(self, failure: VideoUnavailable) -> Job:
        job, reason, now = self.job, failure.reason, self.downloader.now()
        log_event("attempt_failed", job_id=job.id, attempt=job.attempts, reason=reason)
        is_secret = failure.has_used_login or reason is Reason.OPERATOR_ONLY
        self._send_report(reason, is_secret=is_secret and not job.wish.is_by_admin)
        if self._handover and goes_back(reason):
            site = self.router.site
            is_elsewhere = site is not None and site.domain != self._handover.site
            back = self._handover.back(reason, is_elsewhere=is_elsewhere)
            self._give_back(self.attempts.but(handover=back))
            return self.job
        later = after_failure(self.attempts, failure, was_alone=self.router.was_alone, now=now)
        if later and later.failures == self.attempts.failures:
            self._give_back(later)
            raise Defer("site_busy", wait_for_retry(later, now))
        later = None if job.is_on_last_attempt else later
        if later:
            self._release(later)
        else:
            self._tell_operator(failure)
            self._refuse(failure)
        rule = partial(
            Job.fetch_failed,
            reason=reason,
            retry_at=later.retry_at if later else None,
            is_video=self.post is not None or reason is Reason.OPERATOR_ONLY,
            fits_in_private=self.downloader.part_limits.fits_in_private(failure),
            alternatives=failure.alternatives,
        )
        # If our lease ran out and a newer attempt has begun, do not fail that attempt.
        return update_record(
            self.downloader.table, job, lambda it: rule(it) if it.attempts == job.attempts else it
        )

    def _tell_operator(self, failure: VideoUnavailable) -> None:
        router = self.router
        if event := _FOR_THE_OPERATOR.get(failure.reason.type):
            host = failure.host or (router.site.domain if router.site else host_of(self.job.url))
            rule = rule_for_host(host, router.rules)
            site = video_site(host) or (rule.domain if rule else "other")
            log_warning(event, job_id=self.job.id, site=site)
        router.note_final_failure(failure.reason)

    def _refuse(self, failure: VideoUnavailable) -> None:
        if failure.reason is Reason.PROGRAM_FAILED:  # The next job may meet a working downloader.
            self._release(None)
            return
        at = refused_until(failure.retry_after, self.downloader.now())
        refusal = shared_refusal(self.job, failure, self.downloader.part_limits, at)
        self._release(None, *filter(None, [refusal]))

    def _give_back(self, attempts: LinkAttempts) -> None:
        """Ends the attempt at no cost to the job. The job goes first, since another downloader may
        take it up as soon as the lease is free."""
        self.job = update_record(self.downloader.table, self.job, Job.fetch_deferred)
        self._release(attempts)

    def _release(self, attempts: LinkAttempts | None, *results: CachedResult) -> None:
        # Anyone may be served from a link's entry, so a post that needed a login stays out of it.
        shared = () if self._is_restricted else results
        now = self.downloader.now
        self.link.fill(lambda it: self._with_attempts(attempts, it).adding(shared, now()))

    def _with_attempts(
        self, attempts: LinkAttempts | None, entry: caches.LinkEntry
    ) -> caches.LinkEntry:
        return entry.with_attempts(spelling(self.job.url), attempts, self.downloader.now())

    def _send_report(self, outcome: Media | Reason, *, is_secret: bool = False) -> None:
        """Sends /verbose's report. What the operator's login saw is described only to admins."""
        job = self.job
        if job.wish.is_verbose:
            # A site can repeat our address in a link or an error, and at home it is the operator's.
            log = self.log if job.wish.is_by_admin or not self.downloader.is_home else []
            text = report([], None, outcome) if is_secret else report(log, self.post, outcome)
            purpose = f"report:{job.id}:{job.round}:{job.attempts}"
            # A failure that cost no attempt may have had this number.
            if isinstance(outcome, Media):
                purpose += ":done"
            self.downloader.outbound.send(Reply.to(job.origin, text, purpose=purpose))
