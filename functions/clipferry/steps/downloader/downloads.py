"""The downloader: gets a job its media, from a cache or from the site."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Download, Outbound, Reply
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.links.sites import VIDEO_SITES, SiteRule, host_of, rule_for_host, video_site
from clipferry.domain.media import caches
from clipferry.domain.media.files import Media
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.media.posts import Post
from clipferry.domain.media.results import CachedResult
from clipferry.domain.media.specs import MAX_PARTS, DownloadSpec
from clipferry.domain.media.titles import label_of
from clipferry.domain.operations import PAUSE_ID, Pause, Probe
from clipferry.domain.views.menus import report
from clipferry.steps.downloader.fetching import FetchResult, PostFetcher
from clipferry.steps.downloader.progress import ProgressReporter
from clipferry.steps.ports.errors import Defer, JobStopped, LeaseHeld
from clipferry.steps.ports.media import SiteClient, SiteRules, Transcoder
from clipferry.steps.ports.platform import Blobs, Clock, MessageContext, Queue, Scratch, Table
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.leases import Claim, claim, claim_any, wait_for
from clipferry.steps.shared.records import update_record

# The event for each type of failure that is the operator's to mend.
_FOR_THE_OPERATOR = {"blocked": "site_blocked", "extractor_broken": "extractor_broken"}


@dataclass(frozen=True)
class Downloader:
    limits: DownloadLimits
    table: Table
    site_rules: SiteRules
    blobs: Blobs
    site_client: SiteClient
    transcoder: Transcoder
    scratch: Scratch
    outbound: Queue[Outbound]
    now: Clock

    @contextmanager
    def open_link(
        self, url: str, spec: DownloadSpec, rules: Sequence[SiteRule], deadline: datetime
    ) -> Iterator[PostFetcher]:
        """Opens a site session and a scratch folder, both of which end with the block."""
        with (
            self.scratch() as folder,
            self.site_client.session(url, rules=rules, folder=folder, deadline=deadline) as session,
        ):
            yield PostFetcher(
                session, spec, self.limits, self.transcoder, folder, deadline, self.now
            )


def download(downloader: Downloader, message: Download | Probe, context: MessageContext) -> None:
    if isinstance(message, Probe):
        downloader.outbound.send(message)
        return
    found = downloader.table.get_many([(Job, message.job_id), (Pause, PAUSE_ID)])
    job, pause = found.get(Job, message.job_id), found.get(Pause, PAUSE_ID)
    if job is None or job.is_done:
        return
    if job.needs_download and pause and pause.is_on:
        downloader.outbound.send(update_record(downloader.table, job, Job.held).show)
        raise Defer("paused")
    if job.needs_download and (job.retry_at is None or job.retry_at <= downloader.now()):
        job = _obtain(downloader, job, context)
    # Send this even if there was nothing to do, in case an earlier run crashed before this line.
    downloader.outbound.send(job.show)
    if job.needs_download and job.retry_at:
        raise Defer("retry", job.retry_at - downloader.now())


def abandon_download(downloader: Downloader, message: Download | Probe) -> None:
    """Ends the job of a message that is about to become a dead letter."""
    if isinstance(message, Download) and (job := downloader.table.get(Job, message.job_id)):
        update_record(downloader.table, job, partial(Job.failed, reason=Reason.CRASHED))
        downloader.outbound.send(job.show)


def _obtain(downloader: Downloader, job: Job, context: MessageContext) -> Job:
    table, now, rules = downloader.table, downloader.now, downloader.site_rules.current()
    key = caches.link_key(job.url, job.spec(downloader.limits.max_upload_bytes))
    find = partial(_find_answer, downloader, job, context)
    # The entry is created without reading it first. If it exists, the failed write returns it.
    with claim(
        table, caches.LinkEntry.empty(key, now()), find=find, context=context, now=now
    ) as link:
        if (answer := link.answer) is None:
            return _Attempt(downloader, job, link, rules, context).run()
    log_event("cache_hit", job_id=job.id)
    return update_record(table, job, lambda it: it.served_from(answer, rules, now()))


def _find_answer(
    downloader: Downloader, job: Job, context: MessageContext, link: caches.LinkEntry
) -> CachedResult | None:
    """Looks in the link's entry, then in blobs it points to. Raises LeaseHeld if one is leased."""
    now = downloader.now()
    if (answer := job.cached_result_in(link, now)) or job.wish.is_verbose:
        return answer
    for pending in link.results(now):
        if not (pending.blob_key and pending.label and pending.suits(job.max_parts)):
            continue
        blob = downloader.table.get(caches.BlobEntry, pending.blob_key)
        if blob and (answer := job.first_usable(blob.results(now))) and answer.media:
            return answer.but(media=pending.label.on(answer.media))
        if blob and blob.is_leased(now):
            raise wait_for(blob, context)
    return None


@dataclass
class _Attempt:
    """One of a job's attempts, made while it holds its link's lease."""

    downloader: Downloader
    job: Job
    link: Claim[caches.LinkEntry, CachedResult]
    rules: Sequence[SiteRule]
    context: MessageContext
    host: str = ""
    post: Post | None = None
    log: Sequence[str] = ()
    held: ExitStack = field(default_factory=ExitStack)

    def run(self) -> Job:
        table, now = self.downloader.table, self.downloader.now
        with self.held:
            self._take_site_slot(self.job.url)
            last_one_crashed = self.job.stage is Stage.FETCHING
            self.job = update_record(table, self.job, partial(Job.fetching, now=now()))
            if self.job.stage is not Stage.FETCHING:
                return self.job
            attempt = self.job.attempts
            try:
                if last_one_crashed:
                    self.downloader.outbound.send(self.job.show)
                media = self._download()
            except VideoUnavailable as failure:
                reason, is_video = failure.reason, self.post is not None
                self._record_failure(reason, failure.host or self.host)
                is_secret = failure.has_used_login or reason is Reason.OPERATOR_ONLY
                self._send_report(reason, is_secret=is_secret and not self.job.wish.is_by_admin)
                rule = partial(Job.fetch_failed, reason=reason, now=now(), is_video=is_video)
                # If our lease ran out and a newer attempt has begun, do not fail that attempt.
                return update_record(
                    table, self.job, lambda it: rule(it) if it.attempts == attempt else it
                )
            except JobStopped:
                return self.job
            except Defer:
                update_record(table, self.job, Job.fetch_deferred)
                raise
        self._send_report(media)
        return update_record(table, self.job, partial(Job.ready, media=media, now=now()))

    def _take_site_slot(self, url: str) -> None:
        """Takes one of the site's slots, if the operator has limited them and we hold none."""
        earlier, self.host = rule_for_host(self.host, self.rules), host_of(url)
        rule = rule_for_host(self.host, self.rules)
        if rule and rule.max_parallel and rule != earlier:
            now = self.downloader.now
            slots = [
                caches.SiteSlot.empty(f"{rule.domain}:{n}", now()) for n in range(rule.max_parallel)
            ]
            self.held.enter_context(claim_any(self.downloader.table, slots, self.context, now))

    def _download(self) -> Media:
        downloader, job = self.downloader, self.job
        spec = job.spec(downloader.limits.max_upload_bytes)
        reporter = ProgressReporter(downloader.table, downloader.outbound, job, downloader.now)
        with (
            downloader.open_link(job.url, spec, self.rules, self.context.deadline) as fetcher,
            self.context.keep_alive(reporter.tick),
        ):
            fetcher.reporter = reporter
            try:
                self.post = post = fetcher.resolve()
                for site in VIDEO_SITES.keys() & post.broken_profiles:
                    log_warning("profile_broken", job_id=job.id, site=site)
                self._screen(post)
                return self._fetch_and_cache(fetcher, post)
            finally:
                self.log = fetcher.session.log

    def _screen(self, post: Post) -> None:
        """Stops before fetching if the post's metadata calls for a refusal or a confirmation."""
        downloader, options = self.downloader, self.job.wish
        if post.is_restricted and not options.is_by_admin:
            raise VideoUnavailable(Reason.OPERATOR_ONLY)
        seconds = downloader.limits.seconds_to_fetch(post, options.variant)
        rule = partial(
            Job.screened, is_adult=post.is_adult, duration_seconds=seconds, now=downloader.now()
        )
        self.job = update_record(downloader.table, self.job, rule)
        if not self.job.needs_download:
            raise JobStopped

    def _fetch_and_cache(self, fetcher: PostFetcher, post: Post) -> Media:
        key, label, now = caches.blob_key(post, fetcher.spec), label_of(post), self.downloader.now
        max_parts = self.job.max_parts if any(it.is_limited for it in post.items) else MAX_PARTS
        try:
            blob = self._reuse_or_fetch(fetcher, post, key)
        except LeaseHeld:
            # Point the link at its blob, so that jobs can wait for it without resolving again.
            pending = CachedResult(until=now() + caches.PENDING_LIFETIME, blob_key=key, label=label)
            self._cache_for_link(pending.but(max_parts=max_parts))
            raise
        # Do not cache the blob's "too large" refusal for the link if a smaller rendition may fit.
        results = blob.results[:1] if any(it.has_smaller for it in post.items) else blob.results
        until = now() + caches.LINK_LIFETIME
        self._cache_for_link(
            *(it.for_link(label, max_parts=max_parts, until=until) for it in results)
        )
        return label.on(blob.media)

    def _reuse_or_fetch(self, fetcher: PostFetcher, post: Post, key: str) -> FetchResult:
        table, job, now = self.downloader.table, self.job, self.downloader.now

        def find(entry: caches.BlobEntry) -> CachedResult | None:
            """/verbose ignores a cached refusal, since it must have a fetch to report on."""
            results = entry.results(now())
            return job.first_usable(it for it in results if it.media or not job.wish.is_verbose)

        empty = caches.BlobEntry.empty(key, now())
        with claim(table, empty, find=find, context=self.context, now=now) as blob:
            if blob.answer is None:
                self._take_site_slot(post.page_url)  # A short link hides its site until now.
                store = partial(self.downloader.blobs.put, f"blobs/{key}")
                try:
                    fetched = fetcher.run(post, store, is_last_attempt=job.is_on_last_attempt)
                except VideoUnavailable as failure:
                    # Spare the video's other links a fetch that would end the same way.
                    if failure.reason is Reason.TOO_LARGE and not job.wish.is_verbose:
                        refusal = CachedResult.too_large(job.max_parts, now())
                        blob.fill(lambda it: it.adding([refusal], now()))
                    raise
                blob.fill(lambda it: it.adding(fetched.results, now()))
                return fetched
        if blob.answer.media is None:
            raise VideoUnavailable(Reason.TOO_LARGE)  # A blob entry holds no other refusal.
        refusals = (it for it in blob.entry.results(now()) if it.refusal)
        return FetchResult(blob.answer.media, (blob.answer, *refusals))

    def _cache_for_link(self, *results: CachedResult) -> None:
        # Anyone may be served from a link's entry, so a post that needed a login stays out of it.
        if not (self.post and self.post.is_restricted):
            self.link.fill(lambda it: it.adding(results, self.downloader.now()))

    def _record_failure(self, reason: Reason, host: str) -> None:
        job = self.job
        log_event("attempt_failed", job_id=job.id, attempt=job.attempts, reason=reason)
        if event := _FOR_THE_OPERATOR.get(reason.type):
            rule = rule_for_host(host, self.rules)
            site = video_site(host) or (rule.domain if rule else "other")
            log_warning(event, job_id=job.id, site=site)
        if refusal := job.shared_refusal(reason, self.downloader.now()):
            self._cache_for_link(refusal)

    def _send_report(self, outcome: Media | Reason, *, is_secret: bool = False) -> None:
        """Sends /verbose's report. What the operator's login saw is described only to admins."""
        job = self.job
        if job.wish.is_verbose:
            text = report([], None, outcome) if is_secret else report(self.log, self.post, outcome)
            purpose = f"report:{job.id}:{job.round}:{job.attempts}"
            self.downloader.outbound.send(Reply.to(job.origin, text, purpose=purpose))
