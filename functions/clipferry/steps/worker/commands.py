"""Chat commands, and messages that hold links. To add a command:

1. Write its handler here and list it in `_COMMANDS`, or `_FOR_ADMINS`, at the end of this file.
   A command that downloads a link needs no handler, and goes in `_FORMS`.
2. In domain/views/wording/, declare its replies in catalogue.py. In each language's file, write
   them, and describe the command in `help` (or `admin_help`) and in `command_menu`.
3. To show it in Telegram's menu, list it in infra/clipferry_ops/install/menu.py, and run
   `clipferry setup`. If strangers may use it, list it in `_FOR_ANYONE` in updates.py.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from clipferry.domain.chat.buttons import Button, Text
from clipferry.domain.chat.updates import Command, MessageUpdate
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS
from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.jobs.queue_messages import Removal
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media.specs import MAX_GIF_SECONDS, Form
from clipferry.domain.media.time_ranges import read_clip
from clipferry.domain.records import history_of
from clipferry.domain.views.menus import settings_menu
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import all_listed
from clipferry.steps.worker.admin import ADMIN_COMMANDS, admin_help
from clipferry.steps.worker.admission import accept_jobs, options_in
from clipferry.steps.worker.broadcasts import preview, subscribe
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.private_offers import take_private_offer

_FORMS = {
    "video": Form.VIDEO,
    "audio": Form.AUDIO,
    "clip": Form.VIDEO,
    "file": Form.FILE,
    "verbose": Form.VIDEO,
}


def handle_message(context: UpdateContext, message: MessageUpdate) -> None:
    command = message.command
    known = _COMMANDS | _FOR_ADMINS if context.is_by_admin else _COMMANDS
    if command and command.name in _FORMS.keys() | known.keys():
        log_event("command", command=command.name)  # An unknown name is user text, so never log it.
    if command and command.name in _FORMS:
        _fetch_on_command(context, message, command)
    elif command and command.name in known:
        if not message.is_edit:
            known[command.name](context, message)
    elif message.links and context.chat.settings.automatic:
        _fetch(context, message, message.links, options_in(context))
    elif context.origin.is_private and not message.is_edit:
        words = context.words
        context.reply(words.link_usage.format(command="video") if message.links else words.no_link)


def _fetch_on_command(context: UpdateContext, message: MessageUpdate, command: Command) -> None:
    urls = message.links or (message.replied.links if message.replied else ())
    clip = read_clip(command.arguments) if command.name == "clip" else None
    if urls and (clip or command.name != "clip"):
        options = options_in(context).but(
            form=_FORMS[command.name],
            clip=clip and clip.later_by(_seen_from_seconds(context, message)),
            is_commanded=True,
            is_verbose=command.name == "verbose",
        )
        _fetch(context, message, urls, options)
    elif not message.is_edit:
        usage = context.words.clip_usage if command.name == "clip" else context.words.link_usage
        context.reply(usage.format(command=command.name))


def _seen_from_seconds(context: UpdateContext, message: MessageUpdate) -> float:
    """Where the user's 0:00 lies in the video, which is later in a reply to our part or clip."""
    mark = message.replied.time_mark if message.replied and not message.links else None
    return mark.seconds if mark and mark.bot_id in (None, context.worker.responder.bot_id()) else 0


def _fetch(
    context: UpdateContext, message: MessageUpdate, urls: tuple[str, ...], options: RequestOptions
) -> None:
    """An edited message starts only its new links, because the old ones already have jobs."""
    now = context.worker.now()
    options_by_url = {url: options.but(is_spoiler=url in message.spoilers) for url in urls}
    drafts = [  # Their times keep the links' order, for the sweep.
        Job.new(context.origin, url, it, now + timedelta(microseconds=position))
        for position, (url, it) in enumerate(options_by_url.items())
    ]
    accept_jobs(context, drafts)
    if count := message.links_left_out:
        text = context.words.links_left_out.format(links=MAX_LINKS_PER_MESSAGE, count=count)
        context.reply(text, purpose="links_left_out")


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


def _settings(context: UpdateContext, message: MessageUpdate) -> None:
    if context.is_by_chat_admin():
        is_private = context.origin.is_private
        context.reply(settings_menu(context.chat.settings, context.words, is_private=is_private))
    else:
        context.reply(context.words.admins_only)


def _delete(context: UpdateContext, message: MessageUpdate) -> None:
    worker, origin, replied = context.worker, context.origin, message.replied
    posted = replied and context.requester_of(replied)
    if not replied or not (posted or replied.author_id == worker.responder.bot_id()):
        context.reply(context.words.delete_usage)
    elif context.is_by_requester_or_admin(posted.user_id if posted else None):
        album = posted.album if posted else (replied.message_id,)
        # The /delete message is removed too, if the bot has the right to delete it.
        worker.outbound.send(Removal(origin=origin, message_ids=(*album, origin.message_id)))
    else:
        context.reply(context.words.not_yours)


def _forget(context: UpdateContext, message: MessageUpdate) -> None:
    table, now = context.worker.table, context.worker.now()
    table.delete(list(all_listed(table, history_of(context.origin.user_id))))
    context.record(user=lambda it: it.forgotten(now))
    context.is_counted = False  # Otherwise the next write would store the user's language again.
    if context.may_reply:
        context.reply(context.words.forgotten)


_COMMANDS: dict[str, Callable[[UpdateContext, MessageUpdate], None]] = {
    "start": _start,
    "help": _help,
    "settings": _settings,
    "delete": _delete,
    "forget": _forget,
    "subscribe": lambda context, _: context.reply(subscribe(context, is_wanted=True)),
    "unsubscribe": lambda context, _: context.reply(subscribe(context, is_wanted=False)),
}
_FOR_ADMINS = {**ADMIN_COMMANDS, "broadcast": preview}
