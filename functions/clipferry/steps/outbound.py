"""The sender: says what there is to say, and shows each job as it stands now."""

from contextlib import suppress
from datetime import timedelta
from functools import partial

from clipferry.domain.failures import Reason
from clipferry.domain.jobs import Job, Stage, Status
from clipferry.domain.messages import Outbound, Receipt, Reply
from clipferry.domain.values import MessageId
from clipferry.domain.wording import status_text
from clipferry.steps.deliveries import Sender, deliver
from clipferry.steps.errors import ChatGone, Defer, MessageGone, NoRights, Refused
from clipferry.steps.events import note, warn
from clipferry.steps.ports import Turn
from clipferry.steps.records import add_if_absent, change


def send(sender: Sender, message: Outbound, turn: Turn) -> None:
    if isinstance(message, Reply):
        _send_reply(sender, message)
    elif job := sender.jobs.get(message.job_id):
        _show_job(sender, job, turn)


def abandon_send(sender: Sender, message: Outbound) -> None:
    """Ends the job of a message that is about to become a dead letter."""
    if not isinstance(message, Reply) and (job := sender.jobs.get(message.job_id)):
        _finish(sender, change(sender.jobs, job, partial(Job.failed, reason=Reason.CRASHED)))


def _send_reply(sender: Sender, reply: Reply) -> None:
    if sender.receipts.get(reply.id):
        return
    try:
        sender.messenger.send_text(reply.origin, reply.text)
    except Refused as refusal:
        warn("reply_refused", reason=str(refusal))
    add_if_absent(sender.receipts, Receipt.of(reply, sender.now()))


def _show_job(sender: Sender, job: Job, turn: Turn) -> None:
    if job.needs_delivery and job.media and not job.is_sent:
        job = deliver(sender, job, job.media, turn)
    if job.needs_delivery and not job.is_sent:
        # A turn for each, so that ten large parts need not fit in one invocation.
        raise Defer("next_parcel", timedelta())
    if job.needs_download:
        if job.lost_media_stored_at and job.attempts == 0:
            sender.downloads.send(job.download, group=job.lane)
        _show_status(sender, job)
    elif not job.is_done:
        _finish(sender, job)


def _finish(sender: Sender, job: Job) -> None:
    """Leaves the chat with the video alone, or with the reason that there is none."""
    if job.stage is Stage.FAILED:
        note("job_failed", job_id=job.id, reason=job.failure)
        job = _show_status(sender, job)
    elif job.status and not job.is_done:
        with suppress(Refused):
            sender.messenger.delete(job.origin, job.status.message_id)
    change(sender.jobs, job, Job.done)


def _show_status(sender: Sender, job: Job) -> Job:
    text = status_text(job)
    if text is None or (job.status and job.status.text == text):
        return job
    try:
        status = Status(message_id=_write_status(sender, job, text), text=text)
    except (ChatGone, NoRights) as refusal:
        note("job_unwanted", job_id=job.id, reason=str(refusal))
        return change(sender.jobs, job, Job.done)
    except Refused as refusal:
        warn("status_refused", job_id=job.id, reason=str(refusal))
        return job
    return change(sender.jobs, job, partial(Job.showing, status=status))


def _write_status(sender: Sender, job: Job, text: str) -> MessageId:
    if job.status:
        with suppress(MessageGone):
            sender.messenger.edit_text(job.origin, job.status.message_id, text)
            return job.status.message_id
    return sender.messenger.send_text(job.origin, text)
