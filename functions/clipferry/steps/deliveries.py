"""Getting a job's media into its chat: by file_id where there is one, else by one upload."""

from dataclasses import dataclass
from functools import partial

from clipferry.domain.caches import FILE_ID_LIFETIME, SentFile, UploadEntry, upload_key
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job, Stage
from clipferry.domain.media import Media
from clipferry.domain.messages import Download, Receipt
from clipferry.domain.retries import delivery_retry_delay
from clipferry.steps.errors import (
    BlobMissing,
    ChatGone,
    Defer,
    FileIdRejected,
    MessageGone,
    NoRights,
    Refused,
    SendFailed,
)
from clipferry.steps.events import note, warn
from clipferry.steps.leases import claim
from clipferry.steps.ports import (
    Blobs,
    Caption,
    Clock,
    Messenger,
    Queue,
    Records,
    Scratch,
    Turn,
    Upload,
)
from clipferry.steps.records import change


@dataclass(frozen=True)
class Sender:
    jobs: Records[Job]
    uploads: Records[UploadEntry]
    receipts: Records[Receipt]
    blobs: Blobs
    scratch: Scratch
    messenger: Messenger
    downloads: Queue[Download]
    now: Clock


def deliver(sender: Sender, job: Job, media: Media, turn: Turn) -> Job:
    """Makes one attempt and records how it ended. Raises Defer if another is to follow."""
    jobs = sender.jobs
    job = change(jobs, job, partial(Job.delivering, now=sender.now()))
    if job.stage is not Stage.DELIVERING or job.is_sent:
        return job
    try:
        try:
            return _send(sender, job, media, turn)
        except MessageGone:  # The user deleted the status message.
            job = change(jobs, job, partial(Job.showing, status=None))
            return _send(sender, job, media, turn)
    except Defer:
        change(jobs, job, Job.delivery_put_off)
        raise
    except SendFailed:
        raise Defer("send_failed", delivery_retry_delay(job.delivery_attempts)) from None
    except BlobMissing:
        warn("blob_missing", job_id=job.id)
        return change(jobs, job, Job.media_lost)
    except Refused as refusal:
        warn("media_refused", job_id=job.id, reason=str(refusal))
        if isinstance(refusal, ChatGone):
            return change(jobs, job, Job.done)
        reason = Reason.NO_RIGHTS if isinstance(refusal, NoRights) else Reason.UNDELIVERABLE
        return change(jobs, job, partial(Job.failed, reason=reason))


def _send(sender: Sender, job: Job, media: Media, turn: Turn) -> Job:
    key = upload_key(sender.messenger.bot_id(), media.file.key)
    entry = sender.uploads.get(key) or UploadEntry.empty(key, sender.now())
    try:
        return _send_or_upload(sender, job, media, entry, turn, rejected=None)
    except FileIdRejected as rejection:
        warn("file_id_rejected", job_id=job.id)
        return _send_or_upload(sender, job, media, entry, turn, rejected=rejection.sent)


def _send_or_upload(
    sender: Sender,
    job: Job,
    media: Media,
    entry: UploadEntry,
    turn: Turn,
    *,
    rejected: SentFile | None,
) -> Job:
    def is_good(entry: UploadEntry) -> bool:
        return entry.sent not in (None, rejected)

    send = partial(
        sender.messenger.send_media,
        job.origin,
        caption=Caption(media.title, job.url),
        replacing=job.status.message_id if job.status and job.replaces_status else None,
    )
    with claim(sender.uploads, entry, is_good=is_good, turn=turn, now=sender.now) as upload:
        if upload.entry.sent:
            send(upload.entry.sent)
            return _record_sent(sender, job)
        with sender.scratch() as folder:
            content = Upload(media.file, folder / "media", folder / "thumbnail")
            sender.blobs.get(media.file.key, content.path)
            sender.blobs.get(media.file.thumbnail_key, content.thumbnail)
            sent = send(content)
            # The job first: until it is written, a crash sends the video twice.
            job = _record_sent(sender, job)
        upload.fill(sent=sent, expires_at=sender.now() + FILE_ID_LIFETIME)
    return job


def _record_sent(sender: Sender, job: Job) -> Job:
    note("job_delivered", job_id=job.id)
    return change(sender.jobs, job, Job.sent)
