"""The downloader: gets a job its media, from a cache or from the site."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from clipferry.domain.caches import (
    LINK_LIFETIME,
    REFUSAL_LIFETIME,
    BlobEntry,
    LinkEntry,
    Refusal,
    SiteSlot,
    blob_key,
    blob_lifetime,
    link_key,
)
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs import Job, Stage
from clipferry.domain.limits import Limits
from clipferry.domain.media import Media
from clipferry.domain.messages import Download, Outbound
from clipferry.domain.posts import Post
from clipferry.domain.sites import SiteRule, host_of, rule_for_host, video_site
from clipferry.steps.errors import Defer, LeaseHeld
from clipferry.steps.events import note
from clipferry.steps.fetching import Fetch
from clipferry.steps.leases import Claim, claim, claim_any, wait_for
from clipferry.steps.media_ports import SiteRules, Sites, Studio
from clipferry.steps.ports import Blobs, Clock, Count, Queue, Records, Scratch, Turn
from clipferry.steps.records import change

# The failures that are the operator's to mend.
_METRICS = {
    Reason.BLOCKED: "SiteBlocked",
    Reason.COOKIES_EXPIRED: "SiteBlocked",
    Reason.EXTRACTOR_BROKEN: "ExtractorBroken",
}


@dataclass(frozen=True)
class Downloader:
    limits: Limits
    jobs: Records[Job]
    links: Records[LinkEntry]
    blob_entries: Records[BlobEntry]
    site_slots: Records[SiteSlot]
    site_rules: SiteRules
    blobs: Blobs
    sites: Sites
    studio: Studio
    scratch: Scratch
    outbound: Queue[Outbound]
    count: Count
    now: Clock

    def show(self, job: Job) -> None:
        self.outbound.send(job.show, group=str(job.origin.chat_id))


def download(downloader: Downloader, message: Download, turn: Turn) -> None:
    job = downloader.jobs.get(message.job_id)
    if job is None or job.is_done:
        return
    if job.needs_download and (job.retry_at is None or job.retry_at <= downloader.now()):
        job = _obtain(downloader, job, turn)
    # Sent even if there was nothing to do: the last try may have died just here.
    downloader.show(job)
    if job.needs_download and job.retry_at:
        raise Defer("retry", job.retry_at - downloader.now())


def abandon_download(downloader: Downloader, message: Download) -> None:
    """Ends the job of a message that is about to become a dead letter."""
    if job := downloader.jobs.get(message.job_id):
        downloader.show(change(downloader.jobs, job, partial(Job.failed, reason=Reason.CRASHED)))


def _obtain(downloader: Downloader, job: Job, turn: Turn) -> Job:
    links, now, rules = downloader.links, downloader.now, downloader.site_rules.current()
    key = link_key(job.url, job.order(downloader.limits.max_upload_bytes))
    entry = links.get(key) or LinkEntry.empty(key, now())

    # Spares the site a second resolve while another link to the same video is being fetched.
    blob = downloader.blob_entries.get(entry.blob_key) if entry.blob_key else None
    if blob and blob.is_leased(now()):
        raise wait_for(blob, turn)
    if blob and job.can_use(blob):
        entry = entry.but(media=blob.media)

    with claim(links, entry, is_good=job.is_answered_by, turn=turn, now=now) as link:
        if not job.is_answered_by(link.entry):
            return _Attempt(downloader, job, link, rules, turn).run()
    note("cache_hit", job_id=job.id)
    return change(downloader.jobs, job, lambda it: it.answered_by(link.entry, rules))


@dataclass
class _Attempt:
    """One of a job's attempts, made while it holds its link's lease."""

    downloader: Downloader
    job: Job
    link: Claim[LinkEntry]
    rules: Sequence[SiteRule]
    turn: Turn
    host: str = ""
    held: ExitStack = field(default_factory=ExitStack)

    def run(self) -> Job:
        jobs, now = self.downloader.jobs, self.downloader.now
        with self.held:
            self._enter_site(self.job.url)
            last_one_crashed = self.job.stage is Stage.FETCHING
            self.job = change(jobs, self.job, Job.fetching)
            if self.job.stage is not Stage.FETCHING:
                return self.job
            try:
                if last_one_crashed:
                    self.downloader.show(self.job)
                media = self._visit()
            except VideoUnavailable as failure:
                self._report(failure.reason)
                rule = partial(Job.fetch_failed, reason=failure.reason, now=now())
                return change(jobs, self.job, rule)
            except Defer:
                change(jobs, self.job, Job.fetch_put_off)
                raise
        return change(jobs, self.job, partial(Job.ready, media=media))

    def _enter_site(self, url: str) -> None:
        """Takes one of the site's slots, if the operator has limited them and we hold none."""
        earlier, self.host = rule_for_host(self.host, self.rules), host_of(url)
        rule = rule_for_host(self.host, self.rules)
        if rule and rule.max_parallel and rule != earlier:
            now = self.downloader.now
            slots = [SiteSlot.empty(f"{rule.domain}:{n}", now()) for n in range(rule.max_parallel)]
            self.held.enter_context(claim_any(self.downloader.site_slots, slots, self.turn, now))

    def _visit(self) -> Media:
        downloader, job, limits = self.downloader, self.job, self.downloader.limits
        order = job.order(limits.max_upload_bytes)
        with (
            downloader.scratch() as folder,
            downloader.sites.visit(
                job.url, rules=self.rules, folder=folder, deadline=self.turn.deadline
            ) as visit,
        ):
            post = visit.resolve(order, max_download_bytes=limits.max_download_bytes)
            if post.is_restricted and not job.is_by_admin:
                raise VideoUnavailable(Reason.OPERATOR_ONLY)
            key = blob_key(post, order)
            fetch = Fetch(
                visit=visit,
                post=post,
                order=order,
                limits=limits,
                studio=downloader.studio,
                blobs=downloader.blobs,
                watcher=lambda done_bytes, total_bytes: None,
                prefix=f"blobs/{key}",
                folder=folder,
                deadline=self.turn.deadline,
                now=downloader.now,
            )
            return self._fetch_once(key, post, fetch)

    def _fetch_once(self, key: str, post: Post, fetch: Fetch) -> Media:
        entries, job, now = self.downloader.blob_entries, self.job, self.downloader.now
        entry = BlobEntry.empty(key, now())
        try:
            with claim(entries, entry, is_good=job.can_use, turn=self.turn, now=now) as blob:
                if (media := blob.entry.media) is None:
                    self._enter_site(post.page_url)  # A short link shows its site only now.
                    haul = fetch.run(is_last_attempt=job.is_on_last_attempt)
                    media = haul.media
                    if not haul.is_final:
                        return media
                    blob.fill(media=media, expires_at=media.stored_at + blob_lifetime(post))
        except LeaseHeld:
            self._remember(post, blob_key=key)
            raise
        expires_at = min(now() + LINK_LIFETIME, media.stored_at + blob_lifetime(post))
        self._remember(post, media=media, expires_at=expires_at)
        return media

    def _remember(self, post: Post, **result: object) -> None:
        # A link entry is served to anyone, with no resolve to tell who may see it.
        if not post.is_restricted:
            self.link.fill(**result)

    def _report(self, reason: Reason) -> None:
        job, now = self.job, self.downloader.now()
        note("attempt_failed", job_id=job.id, attempt=job.attempts, reason=reason)
        if metric := _METRICS.get(reason):
            rule = rule_for_host(self.host, self.rules)
            site = video_site(self.host) or (rule.domain if rule else "other")
            self.downloader.count(metric, site=site)
        if job.would_fail_others(reason):
            refusal = Refusal(reason=reason, at=now)
            self.link.fill(refusal=refusal, expires_at=now + REFUSAL_LIFETIME)
