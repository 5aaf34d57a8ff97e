"""Broadcasts in the chat: the admin's command and buttons, and everyone's way out."""

from clipferry.domain.broadcasts import MAX_ACTIVE, MAX_LEAD, Broadcast, Control, read_start
from clipferry.domain.chat.buttons import Action
from clipferry.domain.chat.updates import Message
from clipferry.domain.jobs.queue_messages import SendReport
from clipferry.domain.values import digest
from clipferry.domain.views.broadcasts import panel
from clipferry.steps.shared.broadcasts import TooManyBroadcasts
from clipferry.steps.shared.records import change
from clipferry.steps.worker.context import Scene


def preview(scene: Scene, message: Message) -> None:
    broadcaster, origin = scene.worker.broadcaster, scene.origin
    when = message.command.arguments if message.command else ""
    start_at = read_start(when, message.at)
    if message.replied is None or (when and start_at is None):
        scene.reply(scene.words.broadcast_usage.format(days=MAX_LEAD.days))
        return
    source = origin.but(message_id=message.replied.message_id)
    draft = broadcaster.draft(digest(origin.post)[:8], source, start_at=start_at)
    scene.reply(panel(broadcaster.tally(draft), scene.words))


def press_control(scene: Scene, action: Action) -> str | None:
    worker, words, purpose = scene.worker, scene.words, f"press:{scene.update.id}"
    if not scene.is_by_admin:
        return words.admins_only
    before = worker.table.get(Broadcast, action.subject)
    if before is None or action.number not in list(Control):
        return words.stale_button
    control = Control(action.number)
    if control is Control.REPORT:
        # Within one minute, so that a double tap sends one.
        key = digest(before.id, scene.origin.chat_id, f"{scene.update.at:%F %H:%M}", before.phase)
        worker.outbound.send(SendReport(id=key, origin=scene.origin, broadcast_id=before.id))
        return None
    broadcast = change(worker.table, before, lambda it: it.but(panel=scene.origin))
    try:
        broadcast = worker.broadcaster.control(broadcast, control)
    except TooManyBroadcasts:
        return words.too_many_broadcasts.format(most=MAX_ACTIVE)
    scene.revise(panel(worker.broadcaster.tally(broadcast), words), purpose=purpose)
    if control is Control.REFRESH or broadcast.phase is not before.phase:
        return None
    return words.please_wait if broadcast.is_active else words.stale_button


def subscribe(scene: Scene, *, is_wanted: bool) -> str:
    if not scene.is_by_chat_admin():
        return scene.words.admins_only
    scene.record(chat=lambda it: it.but(is_opted_out=not is_wanted))
    return scene.words.subscribed if is_wanted else scene.words.unsubscribed
