"""The worker: decides whether an update is served, and who handles it."""

from clipferry.domain.chat.spam import MUTE_TIME
from clipferry.domain.chat.updates import (
    AnyUpdate,
    InlineChoice,
    InlineQuery,
    Membership,
    Message,
    Migration,
    Press,
)
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.operations import Probe
from clipferry.domain.views.wording import words_for
from clipferry.steps.shared.events import note
from clipferry.steps.shared.records import change
from clipferry.steps.worker.admin import turn_away
from clipferry.steps.worker.buttons import handle_press
from clipferry.steps.worker.commands import handle_message
from clipferry.steps.worker.context import Scene
from clipferry.steps.worker.dependencies import Worker
from clipferry.steps.worker.inline import answer_query, start_offer

# A stranger has data here too, and can be on a broadcast's list.
_FOR_ANYONE = ("forget", "unsubscribe")


def handle_update(worker: Worker, update: AnyUpdate | Probe) -> None:
    if isinstance(update, Probe):
        worker.downloads.send(update)
    elif isinstance(update, Migration):
        _migrate(worker, update)
    elif isinstance(update, Membership):
        peer = worker.peer(update.origin.chat_id)
        change(worker.table, peer, lambda it: it.but(is_gone=update.is_gone))
    elif isinstance(update, InlineQuery):  # Each keystroke is one, so it is no act to count.
        answer_query(Scene.read(worker, update), update)
    elif not (isinstance(update, Message) and _is_not_for_us(worker, update)):
        scene = Scene.read(worker, update)
        toast = _act(scene, update)
        if isinstance(update, Press):
            worker.responder.toast(update.query_id, toast)
        scene.record()
        if scene.user.conduct.was_muted_for(update.act):
            _tell_muted(scene)


def apologise(worker: Worker, update: AnyUpdate | Probe) -> None:
    """The last word on an update that is about to become a dead letter."""
    if isinstance(update, Message):
        # It reads no record, since one of those may be what fails. So a group gets no word
        # unless it is sure to be served.
        access, origin = worker.access, update.origin
        if origin.is_private or access.is_open or origin.user_id in access.admin_ids:
            text = words_for(origin.language).our_fault
            worker.outbound.send(Reply.to(origin, text, purpose="apology"))


def _act(scene: Scene, update: Message | Press | InlineChoice) -> str | None:
    """Returns the toast, where the update is a press."""
    if scene.is_muted:
        note("update_muted")
        return scene.words.please_wait
    if isinstance(update, Message):
        if scene.is_served or (update.command and update.command.name in _FOR_ANYONE):
            handle_message(scene, update)
        elif not update.is_edit:
            turn_away(scene, update)
    elif isinstance(update, Press) and update.action and update.action.verb in _FOR_ANYONE:
        return handle_press(scene, update)
    elif not scene.is_served:
        return scene.words.private_bot
    elif isinstance(update, Press):
        return handle_press(scene, update)
    else:
        return start_offer(scene, update.offer_id)
    return None


def _is_not_for_us(worker: Worker, message: Message) -> bool:
    responder = worker.responder
    if message.written_by_bot and message.written_by_bot == responder.bot_id():
        return True
    addressee = message.command and message.command.addressee
    return bool(addressee) and addressee != responder.bot_username().lower()


def _tell_muted(scene: Scene) -> None:
    if scene.is_served or scene.origin.is_private:
        scene.reply(scene.words.muted.format(seconds=MUTE_TIME.seconds), purpose="muted")


def _migrate(worker: Worker, migration: Migration) -> None:
    old = worker.peer(migration.old_chat_id)
    change(worker.table, worker.peer(migration.origin.chat_id), lambda it: it.succeeding(old))
    change(worker.table, old, lambda it: it.but(is_gone=True, moved_to=migration.origin.chat_id))
