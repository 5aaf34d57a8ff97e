"""Strangers asking for access, and the admins' commands about users and chats."""

from collections.abc import Callable
from functools import partial

from clipferry.domain.chat.access import read_peer_id
from clipferry.domain.chat.buttons import Action, Button, Text, Verb
from clipferry.domain.chat.chat_profiles import MAX_DAILY_LINKS, Peer, Standing
from clipferry.domain.chat.pacing import MAX_PER_MINUTE
from clipferry.domain.chat.updates import Message, Origin
from clipferry.domain.jobs.queue_messages import Reply
from clipferry.domain.views.menus import look_up
from clipferry.domain.views.wording import Words, words_for
from clipferry.steps.shared.events import note
from clipferry.steps.shared.records import change
from clipferry.steps.worker.context import PeerRule, Scene


def turn_away(scene: Scene, message: Message) -> None:
    note("stranger_refused")
    if scene.origin.is_private:
        scene.reply(scene.words.stranger.format(id=scene.origin.user_id))
    if scene.chat.standing is Standing.STRANGER and not scene.worker.access.is_open:
        _ask_admins(scene, message.chat_name)


def approve(scene: Scene, action: Action) -> str | None:
    worker, peer_id = scene.worker, read_peer_id(action.subject)
    if not scene.is_by_admin:
        return scene.words.admins_only
    peer = worker.current_peer(peer_id) if peer_id else None
    if peer is None or peer.standing is Standing.REMOVED:  # A later decision stands.
        return scene.words.stale_button
    allowed = change(worker.table, peer, partial(Peer.allowed, now=worker.now()))
    _welcome(scene, allowed)
    scene.revise(Text.of(_describe(scene, allowed)), purpose="approved")
    return scene.words.please_wait if peer.standing is Standing.ALLOWED else None


def admin_help(words: Words) -> str:
    return words.admin_help.format(most=MAX_DAILY_LINKS, fastest=MAX_PER_MINUTE)


def _ask_admins(scene: Scene, name: str) -> None:
    worker, chat_id = scene.worker, scene.origin.chat_id
    day = change(worker.table, scene.day, lambda it: it.with_request(chat_id))
    if chat_id not in day.requests:
        return
    admin_ids = sorted(worker.access.admin_ids)
    admins = worker.table.get_many([(Peer, str(it)) for it in admin_ids])
    for admin_id in admin_ids:
        admin = admins.get(Peer, str(admin_id))
        place = Origin.chat(admin_id, admin.language if admin else None)
        words = words_for(place.language)
        asks = words.user_asks if scene.origin.is_private else words.group_asks
        button = Button.to(words.approve, Verb.APPROVE, str(chat_id))
        text = Text.of(asks.format(name=name, id=chat_id).strip(), button)
        worker.outbound.send(Reply.to(place, text, purpose=f"request:{chat_id}"))
    scene.record(chat=Peer.asking)  # Last, so that a crash asks again.


def _welcome(scene: Scene, peer: Peer) -> None:
    place = Origin.chat(peer.chat_id, peer.language or scene.origin.language)
    scene.worker.outbound.send(
        Reply.to(place, words_for(place.language).welcome, purpose="welcome")
    )


def _describe(scene: Scene, peer: Peer) -> str:
    quota = scene.worker.access.quota_of(peer) if peer.chat_id > 0 else peer.daily_links
    return look_up(peer, scene.words, quota=quota, now=scene.worker.now())


def _decide(scene: Scene, message: Message) -> None:
    assert message.command is not None
    name, arguments = message.command.name, message.command.arguments.split()
    number = arguments.pop() if name in ("limit", "pace") and arguments else ""
    peer_id, rule = _subject(scene, message, arguments), _rule(scene, name, number)
    if peer_id is None or rule is None:
        scene.reply(admin_help(scene.words))
    else:
        peer = change(scene.worker.table, scene.worker.current_peer(peer_id), rule)
        scene.reply(_describe(scene, peer))


def _subject(scene: Scene, message: Message, arguments: list[str]) -> int | None:
    if arguments:
        return read_peer_id(" ".join(arguments))
    if message.origin.is_private:
        return None
    if (replied := message.replied) is None:
        return message.origin.chat_id
    if posted := scene.requester_of(replied):
        return posted.user_id
    return None if replied.author_id == scene.worker.responder.bot_id() else replied.author_id


def _rule(scene: Scene, name: str, number: str) -> PeerRule | None:
    now = scene.worker.now()
    if name == "limit":
        is_valid = number.isdecimal() and int(number) <= MAX_DAILY_LINKS
        return partial(Peer.limited, daily_links=int(number), now=now) if is_valid else None
    if name == "pace":
        number = {"none": "0"}.get(number.lower(), number.lower())
        if number.isdecimal() and int(number) <= MAX_PER_MINUTE:
            return partial(Peer.paced, per_minute=int(number), now=now)
        return partial(Peer.paced, per_minute=None, now=now) if number == "default" else None
    rules: dict[str, PeerRule] = {
        "allow": partial(Peer.allowed, now=now),
        "remove": partial(Peer.removed, now=now),
        "release": Peer.released,
        "lookup": lambda peer: peer,
    }
    return rules[name]


ADMIN_COMMANDS: dict[str, Callable[[Scene, Message], None]] = dict.fromkeys(
    ("allow", "remove", "limit", "pace", "release", "lookup"), _decide
)
