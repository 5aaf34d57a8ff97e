"""Getting a job's media into its chat: by file_id where there is one, else by one upload."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from clipferry.domain.caches import FILE_ID_LIFETIME, SentFile, UploadEntry, upload_key
from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job, Stage
from clipferry.domain.media import Media, MediaFile
from clipferry.domain.messages import Download, Receipt
from clipferry.domain.retries import delivery_retry_delay
from clipferry.domain.values import digest
from clipferry.domain.wording import caption_notes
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
    """Makes one attempt at the next parcel, and records how it ended. May raise Defer."""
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
    key = upload_key(sender.messenger.bot_id(), media.parcels[job.parcels_sent])
    entry = sender.uploads.get(key) or UploadEntry.empty(key, sender.now())
    try:
        return _send_or_upload(sender, job, media, entry, turn, rejected=())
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
    rejected: tuple[SentFile, ...],
) -> Job:
    index = job.parcels_sent

    def is_good(entry: UploadEntry) -> bool:
        return entry.sent not in ((), rejected)

    def send(contents: Sequence[Upload | SentFile]) -> tuple[Job, tuple[SentFile, ...]]:
        caption = Caption(media.title, job.url, media.performer, caption_notes(media, index))
        replacing = job.status.message_id if job.status and job.replaces_status else None
        sent = sender.messenger.send_media(job.origin, contents, caption, replacing=replacing)
        note("parcel_sent", job_id=job.id, parcel=index)
        # Before anything else: until this is written, a crash sends the parcel twice.
        return change(sender.jobs, job, partial(Job.parcel_sent, index=index)), sent

    with claim(sender.uploads, entry, is_good=is_good, turn=turn, now=sender.now) as upload:
        if upload.entry.sent:
            return send(upload.entry.sent)[0]
        with sender.scratch() as folder:
            recorded, sent = send([_bring(sender, it, folder) for it in media.parcels[index].files])
        upload.fill(sent=sent, expires_at=sender.now() + FILE_ID_LIFETIME)
    return recorded


def _bring(sender: Sender, file: MediaFile, folder: Path) -> Upload:
    def get(key: str) -> Path:
        path = folder / digest(key)
        sender.blobs.get(key, path)
        return path

    return Upload(file, get(file.key), get(file.thumbnail_key) if file.thumbnail_key else None)
