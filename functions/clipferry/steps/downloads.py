"""The downloader: gets a job its media, from a cache or from the site."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from clipferry.domain.caches import (
    LINK_LIFETIME,
    BlobEntry,
    LinkEntry,
    blob_key,
    blob_lifetime,
    link_key,
)
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.jobs import Job, Stage
from clipferry.domain.media import Media, MediaFile
from clipferry.domain.messages import Download, Outbound
from clipferry.domain.posts import Post
from clipferry.domain.titles import clean_title, file_name
from clipferry.steps.errors import Defer, LeaseHeld
from clipferry.steps.events import note
from clipferry.steps.leases import Claim, claim, wait_for
from clipferry.steps.media_ports import Sites, Studio, Visit
from clipferry.steps.ports import Blobs, Clock, Queue, Records, Scratch, Turn
from clipferry.steps.records import change


@dataclass(frozen=True)
class Downloader:
    max_upload_bytes: int
    jobs: Records[Job]
    links: Records[LinkEntry]
    blob_entries: Records[BlobEntry]
    blobs: Blobs
    sites: Sites
    studio: Studio
    scratch: Scratch
    outbound: Queue[Outbound]
    now: Clock


def download(downloader: Downloader, message: Download, turn: Turn) -> None:
    job = downloader.jobs.get(message.job_id)
    if job is None or job.is_done:
        return
    if job.needs_download and (job.retry_at is None or job.retry_at <= downloader.now()):
        job = _obtain(downloader, job, turn)
    # Sent even if there was nothing to do: the last try may have died just here.
    _show(downloader, job)
    if job.needs_download and job.retry_at:
        raise Defer("retry", job.retry_at - downloader.now())


def abandon_download(downloader: Downloader, message: Download) -> None:
    """Ends the job of a message that is about to become a dead letter."""
    if job := downloader.jobs.get(message.job_id):
        _show(downloader, change(downloader.jobs, job, lambda it: it.failed(Reason.CRASHED)))


def _obtain(downloader: Downloader, job: Job, turn: Turn) -> Job:
    links, now = downloader.links, downloader.now
    key = link_key(job.url, max_bytes=downloader.max_upload_bytes)
    entry = links.get(key) or LinkEntry.empty(key, now())

    blob = _finished_blob(downloader, entry, turn)
    media = blob.media if blob and job.can_use(blob) else None
    if media is None:
        with claim(links, entry, is_good=job.can_use, turn=turn, now=now) as link:
            if (media := link.entry.media) is None:
                return _attempt(downloader, job, link, turn)
    note("cache_hit", job_id=job.id)
    return change(downloader.jobs, job, partial(Job.ready, media=media))


def _finished_blob(downloader: Downloader, link: LinkEntry, turn: Turn) -> BlobEntry | None:
    """Spares the site a second resolve while another link to the same video is being fetched."""
    blob = downloader.blob_entries.get(link.blob_key) if link.blob_key else None
    if blob and blob.is_leased(downloader.now()):
        raise wait_for(blob, turn)
    return blob


def _attempt(downloader: Downloader, job: Job, link: Claim[LinkEntry], turn: Turn) -> Job:
    jobs = downloader.jobs
    last_one_crashed = job.stage is Stage.FETCHING
    job = change(jobs, job, Job.fetching)
    if job.stage is not Stage.FETCHING:
        return job
    try:
        if last_one_crashed:
            _show(downloader, job)
        media = _visit(downloader, job, link, turn)
    except VideoUnavailable as failure:
        note("attempt_failed", job_id=job.id, attempt=job.attempts, reason=failure.reason)
        rule = partial(Job.fetch_failed, reason=failure.reason, now=downloader.now())
        return change(jobs, job, rule)
    except Defer:
        change(jobs, job, Job.fetch_put_off)
        raise
    return change(jobs, job, partial(Job.ready, media=media))


def _visit(downloader: Downloader, job: Job, link: Claim[LinkEntry], turn: Turn) -> Media:
    entries, now = downloader.blob_entries, downloader.now
    with (
        downloader.scratch() as folder,
        downloader.sites.visit(job.url, folder=folder, deadline=turn.deadline) as visit,
    ):
        post = visit.resolve(max_bytes=downloader.max_upload_bytes)
        entry = BlobEntry.empty(blob_key(post, max_bytes=downloader.max_upload_bytes), now())
        try:
            with claim(entries, entry, is_good=job.can_use, turn=turn, now=now) as blob:
                if (media := blob.entry.media) is None:
                    media = _fetch(downloader, visit, post, f"blobs/{entry.id}", folder, turn)
                    blob.fill(media=media, expires_at=media.stored_at + blob_lifetime(post))
        except LeaseHeld:
            link.fill(blob_key=entry.id)
            raise
    expires_at = min(now() + LINK_LIFETIME, media.stored_at + blob_lifetime(post))
    link.fill(media=media, expires_at=expires_at)
    return media


def _fetch(
    downloader: Downloader, visit: Visit, post: Post, prefix: str, folder: Path, turn: Turn
) -> Media:
    sources = visit.fetch(max_bytes=downloader.max_upload_bytes)
    playable = downloader.studio.make_playable(sources, folder=folder, deadline=turn.deadline)
    size_bytes = playable.path.stat().st_size
    if size_bytes > downloader.max_upload_bytes:
        raise VideoUnavailable(Reason.TOO_LARGE)
    title = clean_title(post.title)
    file = MediaFile(
        key=downloader.blobs.put(prefix, playable.path),
        thumbnail_key=downloader.blobs.put(prefix, playable.thumbnail),
        name=file_name(title, "mp4"),
        size_bytes=size_bytes,
        shape=playable.shape,
    )
    return Media(title=title, file=file, stored_at=downloader.now())


def _show(downloader: Downloader, job: Job) -> None:
    downloader.outbound.send(job.show, group=str(job.origin.chat_id))
