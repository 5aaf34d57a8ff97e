"""The sender: sends replies, and brings each job's chat up to date with the job's state."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from clipferry.domain.chat.buttons import Text
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import (
    Outbound,
    Receipt,
    Removal,
    SendReport,
    ShowJob,
)
from clipferry.domain.jobs.stages import Stage, Status
from clipferry.domain.media.bars import BARS_ID, Bars
from clipferry.domain.operations import Probe
from clipferry.domain.values import MessageId
from clipferry.domain.views.statuses import status_of, with_private_offer
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import (
    ChatGone,
    Defer,
    MessageGone,
    MessageHasMedia,
    NoRights,
    Refused,
    UnknownRefusal,
)
from clipferry.steps.ports.platform import MessageContext, RecordBatch
from clipferry.steps.sender.deliveries import deliver, delivery_keys
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.sender.jobs import update_job
from clipferry.steps.sender.pacing import Pacer
from clipferry.steps.sender.probe import finish_probe
from clipferry.steps.sender.replies import log_reply, remove, send_reply
from clipferry.steps.sender.self_test import finish_self_test
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import update_record

MIN_PROGRESS_GAP = timedelta(seconds=3)


def send(sender: Sender, message: Outbound, context: MessageContext) -> None:
    sender, pacer = sender.paced()
    if isinstance(message, Probe) and message.is_self_test:
        finish_self_test(sender, message)
    elif isinstance(message, Probe):
        finish_probe(sender, message)
    elif isinstance(message, ShowJob):
        hinted = delivery_keys(sender, message.parcel_key) if message.parcel_key else ()
        found = pacer.read(message.chat_id, (Job, message.job_id), (Bars, BARS_ID), *hinted)
        if job := found.get(Job, message.job_id):
            _show_job(sender, pacer, job, context, found)
    elif isinstance(message, Removal):
        remove(sender, message)
    else:
        receipt = pacer.read(message.chat_id, (Receipt, message.id)).get(Receipt, message.id)
        send_reply(sender, message, receipt)


def abandon_send(sender: Sender, message: Outbound) -> None:
    """Tells the chat of a job or a report whose message is about to become a dead letter."""
    if isinstance(message, SendReport):
        apology = Text.of(words_for(message.origin.language).our_fault)
        sender.paced()[0].messenger.send_text(message.origin, apology)
    elif isinstance(message, ShowJob) and (job := sender.table.get(Job, message.job_id)):
        job = update_record(sender.table, job, partial(Job.failed, reason=Reason.CRASHED))
        _finish(sender.paced()[0], job)


def _show_job(
    sender: Sender, pacer: Pacer, job: Job, context: MessageContext, found: RecordBatch
) -> None:
    if job.needs_delivery and not job.is_sent and job.media:
        # Check the pace first, so that a chat that must wait costs no write and no read from S3.
        pacer.check(job.origin.chat_id, len(job.media.parcels[job.parcels_sent].files))
        job = deliver(sender, job, context, found)
    if job.needs_delivery and not job.is_sent:
        # Send one media group per invocation, since ten large parts might not fit in its timeout.
        raise Defer("next_parcel", timedelta())
    if job.needs_download and job.lost_media_stored_at and job.attempts == 0:
        sender.downloads.send(job.download)
    # Progress may be skipped, but not a job's first status, or a later reply would overtake it.
    if job.stage is Stage.FETCHING and job.progress and job.status:
        _show_progress(sender, pacer, job)
    elif job.needs_download or job.stage is Stage.ASKING:
        _show_status(sender, job)
    elif job.is_withdrawn:
        _withdraw(sender, job)
    elif not job.is_done:
        _finish(sender, job)


def _show_progress(sender: Sender, pacer: Pacer, job: Job) -> None:
    """Skips the edit if it would have to wait, which would delay the results queued behind it."""
    is_due = job.status and sender.now() - job.status.at >= MIN_PROGRESS_GAP
    if is_due and pacer.has_room_to_spare(job.origin.chat_id):
        with suppress(Defer):
            _show_status(sender, job)


def _finish(sender: Sender, job: Job) -> None:
    """Ends the job. Its status message then explains the failure, or is deleted if not needed."""
    if job.is_done:
        return
    if job.failure and status_of(job):
        _show_status(sender, job)
    elif job.status and not (job.is_sent and job.replaces_status):
        with suppress(Refused):
            sender.messenger.delete(job.origin, job.status.message_id)
    if job.is_sent and job.wish.sharer_name:
        with suppress(Refused):
            sender.messenger.delete(job.origin, job.origin.message_id)
    _close(sender, job)


def _withdraw(sender: Sender, job: Job) -> None:
    """Deletes the status even of a job that has ended, and forgets it, in case the link returns."""
    if status := job.status:
        with suppress(Refused):
            sender.messenger.delete(job.origin, status.message_id)
        job = update_record(
            sender.table, job, lambda it: it.showing(None) if it.status == status else it
        )
    if job.is_withdrawn and not job.is_done:
        _close(sender, job)


def _close(sender: Sender, job: Job) -> None:
    if job.has_reaction:
        with suppress(Refused):
            sender.messenger.clear_reaction(job.origin)
    update_job(sender.table, job, partial(Job.done, round_=job.round, now=sender.now()))


def _show_status(sender: Sender, job: Job) -> None:
    text = status_of(job)
    if text and job.is_offered_in_private:
        text = with_private_offer(text, job, sender.messenger.start_link(job.id))
    if text is None or (job.status and job.status.shown == text.digest):
        return
    try:
        message_id = _write_status(sender, job, text)
    except MessageHasMedia:
        update_job(sender.table, job, Job.edit_arrived)
    except (ChatGone, NoRights) as refusal:
        log_event("job_unwanted", job_id=job.id, reason=str(refusal))
        _close(sender, job)
    except Refused as refusal:
        log_warning("status_refused", job_id=job.id, reason=str(refusal))
    else:
        status = Status(message_id=message_id, shown=text.digest, at=sender.now())
        stored = update_record(sender.table, job, partial(Job.showing, status=status))
        if stored.is_done or stored.stage is Stage.ASKING:
            is_new = not job.status or job.status.message_id != message_id
            _undo_stale_status(sender, stored, is_new=is_new)


def _undo_stale_status(sender: Sender, job: Job, *, is_new: bool) -> None:
    """A sender that outlives its message's visibility can write a stale status after another
    sender has shown the final one. No queued message is left to correct that, so do it here."""
    if job.stage is Stage.ASKING or (job.failure and status_of(job)):
        _show_status(sender, job)
    elif job.status and is_new:
        with suppress(Refused):
            sender.messenger.delete(job.origin, job.status.message_id)


def _write_status(sender: Sender, job: Job, text: Text) -> MessageId:
    if job.status:
        try:
            sender.messenger.edit_text(job.origin, job.status.message_id, text)
            return job.status.message_id
        except MessageGone as refusal:
            if isinstance(refusal, MessageHasMedia) and job.failure and job.replaces_status:
                raise
        except UnknownRefusal:
            # Progress can be skipped, but a question or a failure must be seen.
            if job.needs_download or job.origin.inline_id:
                raise
            with suppress(Refused):
                sender.messenger.delete(job.origin, job.status.message_id)
    message_id = sender.messenger.send_text(job.origin, text)
    if job.status is None:
        log_reply(job.origin)
    return message_id
