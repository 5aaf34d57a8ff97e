"""The worker: decides whether an update is served, and who handles it."""

from clipferry.domain.chat.admins import ADMINS_ID, Admins
from clipferry.domain.chat.spam import MUTE_TIME
from clipferry.domain.chat.updates import (
    AnyUpdate,
    InlineChoice,
    InlineQueryUpdate,
    Membership,
    MessageUpdate,
    Migration,
    Press,
)
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.operations import Probe
from clipferry.domain.values import UserId
from clipferry.domain.views.wording import words_for
from clipferry.steps.shared.chat_profiles import read_profile
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import update_record
from clipferry.steps.shared.self_test import arrive_at_worker
from clipferry.steps.worker.admin import refuse_stranger
from clipferry.steps.worker.admin_link import open_admin_link
from clipferry.steps.worker.buttons import handle_press
from clipferry.steps.worker.commands import handle_message
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.dependencies import Worker
from clipferry.steps.worker.inline import answer_guest, answer_query, start_inline_link
from clipferry.steps.worker.members import check_membership
from clipferry.steps.worker.withdrawals import keep_message, withdraw_hint, withdraw_others

# Strangers may use these too: we store data about them, and a broadcast's list can include them.
_FOR_ANYONE = ("forget", "unsubscribe")


def handle_update(worker: Worker, update: AnyUpdate | Probe) -> None:
    if isinstance(update, Probe):
        if arrive_at_worker(update, worker.table, worker.now):
            worker.downloads.send(update)
    elif isinstance(update, Migration):
        _migrate(worker, update)
    elif isinstance(update, Membership):
        chat = read_profile(worker.table, update.origin.chat_id, worker.now())
        update_record(worker.table, chat, lambda it: it.but(is_gone=update.is_gone))
    elif isinstance(update, InlineQueryUpdate):
        # Each keystroke sends an inline query, so these do not count towards a mute.
        context = UpdateContext.read(worker, update)
        check_membership(context)
        answer_query(context, update)
    elif isinstance(update, MessageUpdate) and _is_not_for_us(worker, update):
        if update.is_edit:  # Most of these edit a group's talk, so they count towards no mute.
            context = UpdateContext.read(worker, update)
            withdraw_others(context)
            withdraw_hint(context, only_if_sent=not update.origin.is_private)
    else:
        context = UpdateContext.read(worker, update)
        toast = _dispatch(context, update)
        if isinstance(update, Press):
            worker.responder.toast(update.query_id, toast)
        context.record()
        if context.may_reply and context.user.conduct.was_muted_for(update.act):
            context.reply(context.words.muted.format(seconds=MUTE_TIME.seconds), purpose="muted")


def apologise(worker: Worker, update: AnyUpdate | Probe) -> None:
    """Tells the user that their message failed, before its update becomes a dead letter."""
    if isinstance(update, MessageUpdate) and not update.is_edit_without_request:
        # Read no profile, since a broken one may be the cause. A group therefore gets the apology
        # only if the bot is open or an admin wrote.
        origin = update.origin
        if origin.is_private or worker.access.is_open or origin.user_id in _admin_ids(worker):
            text = words_for(origin.language).our_fault
            worker.outbound.send(Reply.to(origin, text, purpose="apology"))


def _admin_ids(worker: Worker) -> frozenset[UserId]:
    linked = worker.table.get_many([(Admins, ADMINS_ID)]).all(Admins)
    return worker.access.with_admins(*linked).admin_ids


def _dispatch(context: UpdateContext, update: MessageUpdate | Press | InlineChoice) -> str | None:
    """Passes the update to its handler. Returns the toast to show if it was a button press."""
    if context.is_muted:
        log_event("update_muted")
        if isinstance(update, MessageUpdate) and update.is_edit:
            keep_message(context)
        return context.words.please_wait
    check_membership(context)
    if isinstance(update, MessageUpdate):
        if update.guest_query_id:
            answer_guest(context, update)
        elif update.admin_link:
            open_admin_link(context, update.admin_link)
        elif context.is_served or (update.command and update.command.name in _FOR_ANYONE):
            wanted = handle_message(context, update)
            if update.is_edit and not update.private_offer_id:
                withdraw_others(context, wanted)
        elif not update.is_edit:
            refuse_stranger(context, update)
    elif isinstance(update, Press) and update.action and update.action.verb in _FOR_ANYONE:
        return handle_press(context, update)
    elif not context.is_served:
        return context.words.private_bot
    elif isinstance(update, Press):
        return handle_press(context, update)
    else:
        return start_inline_link(context, update.offer_id)
    return None


def _is_not_for_us(worker: Worker, message: MessageUpdate) -> bool:
    responder = worker.responder
    if message.is_edit_without_request:
        return True
    if message.written_by_bot and message.written_by_bot == responder.bot_id():
        return True
    addressees: tuple[str, ...]
    if command := message.command:
        addressees = (command.addressee,) if command.addressee else ()
    else:  # In a group, a reply with no link of its own has come only for its mentions.
        addressees = () if message.links or message.origin.is_private else message.mentioned_bots
    return bool(addressees) and responder.bot_username().lower() not in addressees


def _migrate(worker: Worker, migration: Migration) -> None:
    table, new_id = worker.table, migration.origin.chat_id
    old = read_profile(table, migration.old_chat_id, worker.now())
    update_record(table, read_profile(table, new_id, worker.now()), lambda it: it.inheriting(old))
    update_record(table, old, lambda it: it.but(is_gone=True, moved_to=new_id))
