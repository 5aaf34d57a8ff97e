"""Chat commands. To add a command:

1. Write its handler here and list it in `_COMMANDS`, or `_FOR_ADMINS`, at the end of this file.
   A command that downloads a link needs no handler, and goes in `FORMS` in media/specs.py.
2. In domain/views/wording/, declare its replies in catalogue.py. In each language's file, write
   them, and describe the command in `help` (or `admin_help`) and in `command_menu`.
3. To show it in Telegram's menu, list it in infra/clipferry_ops/install/menu.py, and run
   `clipferry setup`. If strangers may use it, list it in `_FOR_ANYONE` in updates.py.
"""

from collections.abc import Callable
from contextlib import suppress

from clipferry.domain.chat.buttons import Button, Text
from clipferry.domain.chat.updates import MessageUpdate
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS
from clipferry.domain.jobs.queue_messages import Removal
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media.specs import FORMS, MAX_GIF_SECONDS
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.history import erase_history
from clipferry.steps.worker.admin import ADMIN_COMMANDS, admin_help
from clipferry.steps.worker.broadcasts import preview, subscribe
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.private_offers import take_private_offer
from clipferry.steps.worker.requests import fetch_on_command, fetch_unasked
from clipferry.steps.worker.settings import show_settings
from clipferry.steps.worker.stats import show_stats


def handle_message(context: UpdateContext, message: MessageUpdate) -> list[Job]:
    """Returns the jobs that the message asks for."""
    command = context.command_of(message)
    known = _COMMANDS | _FOR_ADMINS if context.is_by_admin else _COMMANDS
    if command is None:
        return fetch_unasked(context, message)
    if command.name not in FORMS.keys() | known.keys():
        # In a group, an unknown command that names no bot is probably meant for another one.
        if context.origin.is_private or command.addressee:
            return fetch_unasked(context, message, hint=context.words.unknown_command)
        return fetch_unasked(context, message.but(options=(), unread_word=""))
    log_event("command", command=command.name)  # An unknown name is user text, so never log it.
    if command.name in FORMS:
        return fetch_on_command(context, message, command)
    if not message.is_edit:
        known[command.name](context, message)
    return []


def _start(context: UpdateContext, message: MessageUpdate) -> None:
    if message.private_offer_id:
        take_private_offer(context, message.private_offer_id)
        return
    words, buttons = context.words, []
    if context.origin.is_private:
        with suppress(Defer):  # A button is not worth holding up the chat's later updates for.
            buttons = [Button(label=words.add_to_group, url=context.worker.responder.invitation())]
    context.reply(Text.of(words.start, *buttons))


def _help(context: UpdateContext, message: MessageUpdate) -> None:
    words, bot = context.words, "…"
    with suppress(Defer):
        bot = context.worker.responder.bot_username()
    usage = words.help.format(
        links=MAX_LINKS_PER_MESSAGE, open_jobs=MAX_OPEN_JOBS, gif_seconds=MAX_GIF_SECONDS, bot=bot
    )
    for_admins = [admin_help(words)] if context.is_by_admin and context.origin.is_private else []
    context.reply("\n\n".join([words.start, usage, *for_admins]))


def _delete(context: UpdateContext, message: MessageUpdate) -> None:
    worker, origin, replied = context.worker, context.origin, message.replied
    posted = replied and context.requester_of(replied)
    bot_id = worker.responder.bot_id()
    if not replied or not (posted or bot_id in (replied.author_id, replied.via_bot_id)):
        context.reply(context.words.delete_usage)
    # A video that was sent inline is its requester's own message.
    elif context.is_by_requester_or_admin(posted.user_id if posted else replied.author_id):
        job = worker.table.get(Job, posted.job_id) if posted and posted.job_id else None
        album = (job and job.message_ids) or (posted.album if posted else (replied.message_id,))
        # The /delete message is removed too, if the bot has the right to delete it.
        worker.outbound.send(Removal(origin=origin, message_ids=(*album, origin.message_id)))
    else:
        context.reply(context.words.not_yours)


def _forget(context: UpdateContext, message: MessageUpdate) -> None:
    table, now = context.worker.table, context.worker.now()
    erase_history(table, context.origin.user_id)
    context.record(user=lambda it: it.forgotten(now))
    context.is_counted = False  # Otherwise the next write would store the user's language again.
    if context.may_reply:
        context.reply(context.words.forgotten)


_COMMANDS: dict[str, Callable[[UpdateContext, MessageUpdate], None]] = {
    "start": _start,
    "help": _help,
    "settings": show_settings,
    "delete": _delete,
    "forget": _forget,
    "subscribe": lambda context, _: context.reply(subscribe(context, is_wanted=True)),
    "unsubscribe": lambda context, _: context.reply(subscribe(context, is_wanted=False)),
}
_FOR_ADMINS = {**ADMIN_COMMANDS, "broadcast": preview, "stats": show_stats}
