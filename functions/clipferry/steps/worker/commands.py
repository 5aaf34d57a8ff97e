"""What a message asks for."""

from collections.abc import Callable
from contextlib import suppress

from clipferry.domain.chat.buttons import Button, Text
from clipferry.domain.chat.updates import Command, Message
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_OPEN_JOBS
from clipferry.domain.jobs.options import Wish
from clipferry.domain.jobs.queue_messages import Removal
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE
from clipferry.domain.media.specs import Form
from clipferry.domain.media.time_ranges import read_clip
from clipferry.domain.records import history_of
from clipferry.domain.views.menus import settings_menu
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.events import note
from clipferry.steps.shared.records import all_listed
from clipferry.steps.worker.admin import ADMIN_COMMANDS, admin_help
from clipferry.steps.worker.admission import accept_jobs, wish_in
from clipferry.steps.worker.broadcasts import preview, subscribe
from clipferry.steps.worker.context import Scene

_FORMS = {
    "video": Form.VIDEO,
    "audio": Form.AUDIO,
    "clip": Form.VIDEO,
    "file": Form.FILE,
    "verbose": Form.VIDEO,
}


def handle_message(scene: Scene, message: Message) -> None:
    command = message.command
    known = _COMMANDS | _FOR_ADMINS if scene.is_by_admin else _COMMANDS
    if command and command.name in _FORMS.keys() | known.keys():
        note("command", command=command.name)  # Only ours: any other name is a user's text.
    if command and command.name in _FORMS:
        _fetch_on_command(scene, message, command)
    elif command and command.name in known:
        if not message.is_edit:
            known[command.name](scene, message)
    elif message.links and scene.chat.settings.automatic:
        _fetch(scene, message, message.links, wish_in(scene))
    elif scene.origin.is_private and not message.is_edit:
        words = scene.words
        scene.reply(words.link_usage.format(command="video") if message.links else words.no_link)


def _fetch_on_command(scene: Scene, message: Message, command: Command) -> None:
    urls = message.links or (message.replied.links if message.replied else ())
    clip = read_clip(command.arguments) if command.name == "clip" else None
    if urls and (clip or command.name != "clip"):
        wish = wish_in(scene).but(
            form=_FORMS[command.name],
            clip=clip,
            is_commanded=True,
            is_verbose=command.name == "verbose",
        )
        _fetch(scene, message, urls, wish)
    elif not message.is_edit:
        usage = scene.words.clip_usage if command.name == "clip" else scene.words.link_usage
        scene.reply(usage.format(command=command.name))


def _fetch(scene: Scene, message: Message, urls: tuple[str, ...], wish: Wish) -> None:
    """An edit needs no care: the links that it kept have their jobs already."""
    now = scene.worker.now()
    wishes = {url: wish.but(is_spoiler=url in message.spoilers) for url in urls}
    accept_jobs(scene, [Job.new(scene.origin, url, it, now) for url, it in wishes.items()])
    if count := message.links_left_out:
        text = scene.words.links_left_out.format(links=MAX_LINKS_PER_MESSAGE, count=count)
        scene.reply(text, purpose="links_left_out")


def _start(scene: Scene, message: Message) -> None:
    words, buttons = scene.words, []
    if scene.origin.is_private:
        with suppress(Defer):  # An update cannot wait an outage out, but its reply can.
            buttons = [Button(label=words.add_to_group, url=scene.worker.responder.invitation())]
    scene.reply(Text.of(words.start, *buttons))


def _help(scene: Scene, message: Message) -> None:
    words, bot = scene.words, "…"
    with suppress(Defer):
        bot = scene.worker.responder.bot_username()
    usage = words.help.format(links=MAX_LINKS_PER_MESSAGE, open_jobs=MAX_OPEN_JOBS, bot=bot)
    for_admins = [admin_help(words)] if scene.is_by_admin and scene.origin.is_private else []
    scene.reply("\n\n".join([words.start, usage, *for_admins]))


def _settings(scene: Scene, message: Message) -> None:
    if scene.is_by_chat_admin():
        is_private = scene.origin.is_private
        scene.reply(settings_menu(scene.chat.settings, scene.words, is_private=is_private))
    else:
        scene.reply(scene.words.admins_only)


def _delete(scene: Scene, message: Message) -> None:
    worker, origin, replied = scene.worker, scene.origin, message.replied
    posted = replied and scene.requester_of(replied)
    if not replied or not (posted or replied.author_id == worker.responder.bot_id()):
        scene.reply(scene.words.delete_usage)
    elif scene.is_by_or_above(posted.user_id if posted else None):
        album = posted.album if posted else (replied.message_id,)
        # The command goes too, where the bot has the right.
        worker.outbound.send(Removal(origin=origin, message_ids=(*album, origin.message_id)))
    else:
        scene.reply(scene.words.not_yours)


def _forget(scene: Scene, message: Message) -> None:
    table, now = scene.worker.table, scene.worker.now()
    table.delete(list(all_listed(table, history_of(scene.origin.user_id))))
    scene.record(user=lambda it: it.forgotten(now))
    scene.is_counted = False  # Or their language would be noted again.
    if scene.is_served or scene.origin.is_private:
        scene.reply(scene.words.forgotten)


_COMMANDS: dict[str, Callable[[Scene, Message], None]] = {
    "start": _start,
    "help": _help,
    "settings": _settings,
    "delete": _delete,
    "forget": _forget,
    "subscribe": lambda scene, _: scene.reply(subscribe(scene, is_wanted=True)),
    "unsubscribe": lambda scene, _: scene.reply(subscribe(scene, is_wanted=False)),
}
_FOR_ADMINS = {**ADMIN_COMMANDS, "broadcast": preview}
