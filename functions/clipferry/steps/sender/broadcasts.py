"""The sender's part in a broadcast: sending it to one recipient, and sending the report."""

from clipferry.domain.broadcasts import Broadcast, BroadcastSend, DeliveryOutcome, DeliveryStatus
from clipferry.domain.chat.buttons import Button, Text, Verb
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.queue_messages import SendReport
from clipferry.domain.media.files import Kind, MediaFile, Shape
from clipferry.domain.operations import PAUSE_ID, Pause
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.chat import Caption, FileUpload
from clipferry.steps.ports.errors import Blocked, MessageGone, Refused
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.shared.broadcasts import report_lines
from clipferry.steps.shared.chat_profiles import group_of, read_profile
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import add_if_absent, update_record


def send_broadcast(sender: Sender, message: BroadcastSend) -> None:
    sender, pacer = sender.paced(is_bulk=True)
    keys = ((Broadcast, message.broadcast_id), (DeliveryOutcome, message.key), (Pause, PAUSE_ID))
    found = pacer.read(message.chat_id, *keys)
    broadcast, pause = found.get(Broadcast, message.broadcast_id), found.get(Pause, PAUSE_ID)
    if pause and pause.is_on:
        return  # The scheduler queues this recipient again after the operator's pause.
    if not broadcast or not broadcast.is_sending or found.get(DeliveryOutcome, message.key):
        return  # If the broadcast is only paused, resuming it queues this recipient again.
    chat = read_profile(found, message.chat_id, sender.now())
    try:
        status, reason = _send(sender, broadcast, chat)
    except MessageGone:  # The message to copy was deleted, so every other send would fail too.
        log_warning("broadcast_source_deleted", broadcast_id=broadcast.id)
        update_record(sender.table, broadcast, lambda it: it.but(is_source_gone=True))
        return
    add_if_absent(
        sender.table,
        DeliveryOutcome(
            id=message.key, fate=status, reason=reason, expires_at=broadcast.expires_at
        ),
    )
    if status is DeliveryStatus.BLOCKED:
        update_record(sender.table, chat, lambda it: it.but(is_gone=True))


def abandon_broadcast_send(sender: Sender, message: BroadcastSend) -> None:
    if broadcast := sender.table.get(Broadcast, message.broadcast_id):
        failed = DeliveryOutcome(
            id=message.key,
            fate=DeliveryStatus.FAILED,
            reason="our_fault",
            expires_at=broadcast.expires_at,
        )
        add_if_absent(sender.table, failed)


def send_report(sender: Sender, message: SendReport) -> None:
    if broadcast := sender.table.get(Broadcast, message.broadcast_id):
        with sender.scratch() as folder:
            path = folder / f"broadcast-{broadcast.id}.csv"
            with path.open("w") as file:
                file.writelines(report_lines(sender.table, broadcast))
            size_bytes = path.stat().st_size
            described = MediaFile(
                key="", kind=Kind.DOCUMENT, name=path.name, size_bytes=size_bytes, shape=Shape()
            )
            upload = FileUpload(described, path, None)
            sender.messenger.send_media(message.origin, [upload], Caption("", ""), replacing=None)


def _send(sender: Sender, broadcast: Broadcast, chat: ChatProfile) -> tuple[DeliveryStatus, str]:
    """Returns the status, and the reason if the message was not sent."""
    if chat.exclusion:
        return DeliveryStatus.SKIPPED, chat.exclusion
    # The preview has dropped former members, but a group can be removed after it.
    is_there_as_member = chat.relies_on_group and not broadcast.has_own_list
    if is_there_as_member and not group_of(sender.table, chat, sender.now()):
        return DeliveryStatus.SKIPPED, "removed"
    place = Origin.chat(chat.chat_id)
    opt_out = Button.to(words_for(chat.language).unsubscribe, Verb.UNSUBSCRIBE, "all")
    text = Text.of(broadcast.text, opt_out)
    try:
        if broadcast.source:
            sender.messenger.copy(place, broadcast.source, text)
        else:
            sender.messenger.send_text(place, text)
    except MessageGone:
        raise
    except Blocked as refusal:
        return DeliveryStatus.BLOCKED, refusal.cause
    except Refused as refusal:
        log_warning("dispatch_refused", broadcast_id=broadcast.id, reason=str(refusal))
        return DeliveryStatus.FAILED, str(refusal)
    return DeliveryStatus.SENT, ""
