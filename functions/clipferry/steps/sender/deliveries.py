"""Getting a job's media into its chat: by file_id where there is one, else by one upload."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.chat.shares import Usage
from clipferry.domain.chat.updates import Origin
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import DELETABLE_TIME, LINK_MEMORY, Posted
from clipferry.domain.jobs.retries import delivery_retry_delay
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.media.bars import BARS_ID, Bars
from clipferry.domain.media.caches import FILE_ID_LIFETIME, SentFile, UploadEntry, upload_key
from clipferry.domain.media.files import Media, MediaFile
from clipferry.domain.values import digest
from clipferry.domain.views.captions import Caption, caption_notes, caption_of
from clipferry.steps.ports import errors
from clipferry.steps.ports.chat import FileUpload, Sent
from clipferry.steps.ports.platform import Key, MessageContext, RecordBatch
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.sender.jobs import update_job
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.leases import claim
from clipferry.steps.shared.records import add_if_absent, update_record


def delivery_keys(sender: Sender, media_group_key: str) -> tuple[Key, Key]:
    upload = upload_key(sender.messenger.bot_id(), media_group_key)
    return (UploadEntry, upload), (DailyTotals, DailyTotals.of(sender.now()).id)


def deliver(sender: Sender, job: Job, context: MessageContext, found: RecordBatch) -> Job:
    """Makes one attempt to send the job's next media group, and records the outcome.

    May raise Defer. If `found` lacks the group's records, that only costs one failed write.
    """
    table, bars = sender.table, found.get(Bars, BARS_ID)
    # The downloader cannot see a bar that came during its download, or one on the bytes alone.
    if bars and job.media and bars.covers_result(job.url, job.media):
        return update_record(table, job, partial(Job.failed, reason=Reason.TAKEN_DOWN))
    job = update_record(table, job, partial(Job.delivering, now=sender.now()))
    if job.stage is not Stage.DELIVERING or job.is_sent or job.media is None:
        return job
    delivery = _Delivery(sender, job, job.media, job.parcels_sent, context)
    try:
        delivery.run(found)
        return delivery.job
    except errors.SendFailed as failure:
        raise _retry_after(sender, delivery.job, failure) from None
    except errors.Defer:
        update_record(table, delivery.job, Job.delivery_deferred)
        raise
    except errors.BlobMissing:
        log_warning("blob_missing", job_id=job.id)
        rule = partial(
            Job.media_lost, media=delivery.media, index=job.parcels_sent, now=sender.now()
        )
        return update_record(table, delivery.job, rule)
    except errors.Refused as refusal:
        log_warning("media_refused", job_id=job.id, reason=str(refusal))
        if isinstance(refusal, errors.ChatGone) and delivery.job.wish.sharer_name:
            # A reply can still find a topic that Telegram does not find by its id.
            return update_record(table, delivery.job, Job.keeping_message)
        if isinstance(refusal, errors.ChatGone):
            return update_job(table, delivery.job, partial(Job.done, round_=job.round))
        reason = Reason.NO_RIGHTS if isinstance(refusal, errors.NoRights) else Reason.UNDELIVERABLE
        if reason is Reason.NO_RIGHTS and delivery.job.photos_refused() != delivery.job:
            return update_record(table, delivery.job, Job.photos_refused)
        return update_record(table, delivery.job, partial(Job.failed, reason=reason))


def _retry_after(sender: Sender, job: Job, failure: errors.SendFailed) -> errors.Defer:
    """If Telegram is down, the job waits and keeps its attempt. If not, the file is at fault."""
    if failure.may_arrive:
        job = update_record(sender.table, job, Job.send_unanswered)
    try:
        sender.messenger.ping()
    except errors.Defer as outage:
        update_record(sender.table, job, Job.delivery_deferred)
        return outage
    return errors.Defer("send_failed", delivery_retry_delay(job.delivery_attempts))


@dataclass
class _Delivery:
    sender: Sender
    job: Job
    media: Media
    index: int
    """Which media group to send. It stays, although a write may show that `job` has moved on."""
    context: MessageContext

    def run(self, found: RecordBatch) -> None:
        sender, day = self.sender, DailyTotals.of(self.sender.now())
        key = upload_key(sender.messenger.bot_id(), self.media.parcels[self.index].key)
        entry = found.get(UploadEntry, key) or UploadEntry.empty(key, sender.now())
        day = found.get(DailyTotals, day.id) or day
        try:
            self._send_or_upload(entry, day)
        except errors.FileIdRejected as rejection:
            log_warning("file_id_rejected", job_id=self.job.id)
            # Store it, or a job whose upload has to wait for a slot would try the file_ids forever.
            rule = partial(Job.files_rejected, files=rejection.sent)
            self.job = update_record(sender.table, self.job, rule)
            if self.job.rejected_files:  # Otherwise another sender has meanwhile moved the job on.
                self._send_or_upload(entry, day)

    def _send_or_upload(self, entry: UploadEntry, day: DailyTotals) -> None:
        sender, files = self.sender, self.media.parcels[self.index].files
        size_bytes = sum(file.size_bytes for file in files)

        def usable(entry: UploadEntry) -> tuple[SentFile, ...] | None:
            is_rejected = any(it in self.job.rejected_files for it in entry.sent)
            return entry.sent if entry.sent and not is_rejected else None

        with claim(
            sender.table, entry, find=usable, context=self.context, now=sender.now
        ) as upload:
            if upload.answer:
                try:
                    self._send(upload.answer)
                except errors.UnknownRefusal:
                    raise errors.FileIdRejected(upload.answer) from None
                return
            with sender.scratch() as folder:
                uploads = [_download_blob(sender, file, folder) for file in files]
                # An inline message takes only a file_id, so upload to the storage chat first.
                send = self._send_to_storage if self.job.origin.inline_id else self._send
                try:
                    sent = send(uploads)
                except errors.Refused:
                    _charge_refused_upload(sender, self.job, size_bytes)
                    raise
            expires_at = sender.now() + FILE_ID_LIFETIME
            upload.fill(lambda it: it.but(sent=sent.files or it.sent, expires_at=expires_at))
        _count_upload(sender, day, size_bytes)
        if self.job.origin.inline_id:
            self._send(sent.files)

    def _send(self, contents: Sequence[FileUpload | SentFile]) -> Sent:
        sender, job = self.sender, self.job
        caption = caption_of(job, self.media, self.index, caption_notes(job, self.media))
        # A reply to the message that it replaces would be headed "Deleted message".
        place = job.origin.but(message_id=0) if job.wish.sharer_name else job.origin
        send = partial(sender.messenger.send_media, place)
        replacing = job.status.message_id if job.status and job.replaces_status else None
        try:
            files = contents if replacing is None else contents[:1]
            sent = send(files, caption, replacing=replacing)
        except (errors.MessageGone, errors.UnknownRefusal) as refusal:
            # No new message can stand in for an inline one, so there the file_id gets the blame.
            is_unknown = isinstance(refusal, errors.UnknownRefusal)
            if is_unknown and (replacing is None or job.origin.inline_id):
                raise
            self.job = update_record(sender.table, job, Job.edit_refused)
            sent = send(contents, caption, replacing=None)
        log_event("parcel_sent" if self.index else "video_sent", job_id=job.id)
        # Record the send at once, because a crash before this write sends the media group twice.
        self.job = update_job(sender.table, self.job, partial(self._with_sent, sent))
        _record_posted(sender, job, self.media, sent, caption)
        return sent

    def _with_sent(self, sent: Sent, job: Job) -> Job:
        # Where Telegram has refused the caption's link, only the user's message still has it.
        job = job if sent.has_link or self.index else job.keeping_message()
        return job.media_group_sent(self.index, sent.message_ids)

    def _send_to_storage(self, uploads: Sequence[FileUpload]) -> Sent:
        sender = self.sender
        if sender.storage_chat_id is None:
            raise errors.Refused("no_storage_chat")
        place = Origin.chat(sender.storage_chat_id)
        caption = Caption(self.media.title, "", self.media.performer, shows_title=False)
        try:
            sent = sender.messenger.send_media(place, uploads, caption, replacing=None)
        except (
            errors.Refused
        ) as refusal:  # A subclass such as ChatGone would blame the user's chat.
            raise errors.Refused(f"storage_chat_{refusal}") from None
        if not sent.files:
            raise errors.Refused("storage_chat_gave_no_file")
        return sent


def _download_blob(sender: Sender, file: MediaFile, folder: Path) -> FileUpload:
    path = folder / digest(file.key)
    return FileUpload(file, path, sender.blobs.get(file.key, path))


def _record_posted(sender: Sender, job: Job, media: Media, sent: Sent, caption: Caption) -> None:
    # Only the first item of an album has a caption.
    lacks_link = not sent.has_link or len(sent.message_ids) > 1
    if job.origin.is_private and not (lacks_link or media.is_in_several_albums):
        return
    try:
        for message_id in sent.message_ids:
            posted = Posted(
                id=Posted.key(sent.chat_id, message_id),
                user_id=job.origin.user_id,
                album=sent.message_ids,
                url=job.url if lacks_link else "",
                start_seconds=(caption.start_seconds or 0) if lacks_link else 0,
                is_spoiler=caption.is_spoiler,
                job_id=job.id if media.is_in_several_albums else None,
                expires_at=sender.now() + (LINK_MEMORY if lacks_link else DELETABLE_TIME),
            )
            add_if_absent(sender.table, posted)
    except errors.Outage as outage:  # Without the record, only admins can /delete the video.
        log_warning("cache_write_failed", kind=Posted.KIND, reason=outage.reason)


def _charge_refused_upload(sender: Sender, job: Job, size_bytes: int) -> None:
    """It leaves no file_id, so each further request would upload the stored video again."""
    if not job.wish.is_by_admin:
        unused = Usage.of(job.origin.user_id, sender.now())
        update_record(sender.table, unused, lambda it: it.plus(size_bytes, 0))


def _count_upload(sender: Sender, day: DailyTotals, size_bytes: int) -> None:
    log_event("uploaded", size_bytes=size_bytes)
    try:
        update_record(sender.table, day, lambda it: it.with_upload(size_bytes))
    except errors.Outage as outage:
        log_warning("cache_write_failed", kind=DailyTotals.KIND, reason=outage.reason)
