"""Broadcasts in the chat: the admin's command and buttons, and /subscribe and /unsubscribe."""

from datetime import timedelta

from clipferry.domain.broadcasts import MAX_ACTIVE, MAX_LEAD, Broadcast, Control, read_start
from clipferry.domain.chat.buttons import Action
from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.jobs.queue_messages import SendReport
from clipferry.domain.values import digest
from clipferry.domain.views.broadcasts import panel
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.broadcasts import TooManyBroadcasts
from clipferry.steps.shared.records import update_record
from clipferry.steps.shared.relisting import refresh_audience
from clipferry.steps.worker.context import UpdateContext

_TIME_TO_RELIST = timedelta(seconds=6)  # It leaves the worker time to count the audience.


def preview(context: UpdateContext, message: MessageUpdate) -> None:
    broadcaster, origin = context.worker.broadcaster, context.origin
    when = message.command.arguments if message.command else ""
    start_at = read_start(when, message.at)
    if message.replied is None or (when and start_at is None):
        context.reply(context.words.broadcast_usage.format(days=MAX_LEAD.days))
        return
    table, access, now = context.worker.table, context.worker.access, context.worker.now
    if not refresh_audience(table, access, now, deadline=now() + _TIME_TO_RELIST):
        raise Defer("relisting", timedelta(seconds=1))
    source = origin.but(message_id=message.replied.message_id)
    draft = broadcaster.draft(digest(origin.post)[:8], source, start_at=start_at)
    progress = broadcaster.progress(draft)
    context.reply(panel(progress, context.words, is_from_album=message.replied.is_in_album))


def press_control(context: UpdateContext, action: Action) -> str | None:
    worker, words = context.worker, context.words
    if not context.is_by_admin:
        return words.admins_only
    before = worker.table.get(Broadcast, action.subject)
    if before is None or action.number not in list(Control):
        return words.stale_button
    control = Control(action.number)
    if control is Control.REPORT:
        # Presses within the same minute share an id, so that a double tap sends one report.
        minute = f"{context.update.at:%F %H:%M}"
        key = digest(before.id, context.origin.chat_id, minute, before.phase)
        worker.outbound.send(SendReport(id=key, origin=context.origin, broadcast_id=before.id))
        return None
    broadcast = update_record(worker.table, before, lambda it: it.but(panel=context.origin))
    try:
        broadcast = worker.broadcaster.control(broadcast, control)
    except TooManyBroadcasts:
        return words.too_many_broadcasts.format(most=MAX_ACTIVE)
    # A repeated press takes the panel back to its message, which must then show a later phase too.
    purpose = f"press:{context.update.id}:{broadcast.phase}"
    context.revise(panel(worker.broadcaster.progress(broadcast), words), purpose=purpose)
    if control is Control.REFRESH or broadcast.phase is not before.phase:
        return None
    return words.please_wait if broadcast.is_active else words.stale_button


def subscribe(context: UpdateContext, *, is_wanted: bool) -> str:
    if not context.is_by_chat_admin():
        return context.words.admins_only
    context.record(chat=lambda it: it.but(is_opted_out=not is_wanted))
    return context.words.subscribed if is_wanted else context.words.unsubscribed
