"""Sends the replies that belong to no job, each once, and removes messages."""

from contextlib import suppress

from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.queue_messages import (
    Receipt,
    Removal,
    Reply,
    SendReport,
)
from clipferry.domain.jobs.stages import Status
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import (
    ChatGone,
    MessageGone,
    Refused,
)
from clipferry.steps.sender.broadcasts import send_report
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import add_if_absent, update_record


def send_reply(sender: Sender, reply: Reply | SendReport, receipt: Receipt | None) -> None:
    """A reply that has a receipt is sent again only in place of a hint that said something else."""
    if receipt is None:
        _send_once(sender, reply)
    elif isinstance(reply, Reply) and receipt.shown and receipt.shown.shown != reply.text.digest:
        _take_back(sender, reply.origin, receipt)
        _send_once(sender, reply)


def remove(sender: Sender, removal: Removal) -> None:
    """Says why, if the video cannot be deleted. The user's own /delete may stay without a word."""
    origin = removal.origin
    if removal.reply_id and (receipt := sender.table.get(Receipt, removal.reply_id)):
        _take_back(sender, origin, receipt)
    for message_id in removal.message_ids:
        try:
            sender.messenger.delete(origin, message_id)
        except Refused as refusal:
            if message_id != origin.message_id and not isinstance(refusal, MessageGone | ChatGone):
                text = words_for(origin.language).cannot_delete
                reply = Reply.to(origin, text, purpose="undeletable")
                send_reply(sender, reply, sender.table.get(Receipt, reply.id))
                return


def _take_back(sender: Sender, origin: Origin, receipt: Receipt) -> None:
    """Deletes a reply and lets its receipt expire, so that a later edit can get it again."""
    if receipt.shown:
        with suppress(Refused):
            sender.messenger.delete(origin, receipt.shown.message_id)
        update_record(sender.table, receipt, lambda it: it.but(expires_at=sender.now()))


def _send_once(sender: Sender, reply: Reply | SendReport) -> None:
    shown = None
    try:
        if isinstance(reply, SendReport):
            send_report(sender, reply)
        elif reply.is_edit:
            sender.messenger.edit_text(reply.origin, reply.origin.message_id, reply.text)
        else:
            message_id = sender.messenger.send_text(reply.origin, reply.text)
            if reply.supersedes:
                shown = Status(message_id=message_id, shown=reply.text.digest, at=sender.now())
            if not reply.text.is_literal:  # A /verbose report is late by design, so don't time it.
                log_reply(reply.origin)
    except Refused as refusal:
        log_warning("reply_refused", reason=str(refusal))
    add_if_absent(sender.table, Receipt.of(reply.id, sender.now(), shown))


def log_reply(origin: Origin) -> None:
    """Logs group replies apart, because their waits for the group's pace would distort latency."""
    log_event("reply_sent" if origin.is_private else "group_reply_sent")
