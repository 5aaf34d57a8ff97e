"""Reads Telegram's updates into ours, and drops those that ask nothing of us."""

import re
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from clipferry.adapters.telegram import wire
from clipferry.adapters.telegram.requests import (
    PLAYABLE,
    Request,
    opens_with_hidden_link,
    request_in,
    writing_bot,
)
from clipferry.adapters.telegram.rich_messages import as_plain
from clipferry.domain.chat.admins import with_secrets_hashed
from clipferry.domain.chat.buttons import Action, Verb
from clipferry.domain.chat.link_options import read_options
from clipferry.domain.chat.updates import (
    MAX_EDIT_AGE,
    AnyUpdate,
    InlineChoice,
    InlineQueryUpdate,
    Membership,
    MessageUpdate,
    Migration,
    Origin,
    Press,
)
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE, typed_link
from clipferry.domain.operations import Probe
from clipferry.domain.strings import plain_name
from clipferry.domain.values import ChatId, UserId

UPDATE_KINDS = sorted(
    wire.WireUpdate.model_fields.keys() - {"update_id", "clipferry_probe", "clipferry_self_test"}
)

_MAX_REQUEST_LENGTH = 250  # A name, an id and a few words.
_FILES = (*PLAYABLE, "photo", "voice", "video_note")
_SKIP = re.compile(r"(?<![\w/])#skip\b", re.IGNORECASE)


class UnreadableUpdate(Exception):
    pass


def read_update(body: bytes, now: datetime) -> AnyUpdate | Probe | None:
    """Raises UnreadableUpdate."""
    try:
        update = wire.WireUpdate.model_validate_json(with_secrets_hashed(body))
    except ValidationError:
        raise UnreadableUpdate from None
    if update.clipferry_probe:
        return Probe(id=update.update_id, at=update.clipferry_probe)
    if update.clipferry_self_test:
        return Probe(id=update.update_id, at=now, is_self_test=True)
    head: dict[str, Any] = {"id": update.update_id, "at": now}
    if message := update.message or update.channel_post or update.guest_message:
        return _message(message, head, is_edit=False)
    if message := update.edited_message or update.edited_channel_post:
        is_recent = now.timestamp() - message.date <= MAX_EDIT_AGE.total_seconds()
        return _message(message, head, is_edit=True) if is_recent else None
    if query := update.callback_query:
        return _press(query, head)
    if query := update.inline_query:
        return _inline_query(query, head)
    if (query := update.chosen_inline_result) and query.inline_message_id:
        return InlineChoice(**head, origin=_query_origin(query), offer_id=query.result_id)
    if change := update.my_chat_member:
        is_gone = change.new_chat_member.status in ("kicked", "left")
        return Membership(**head, origin=Origin.chat(change.chat.id), is_gone=is_gone)
    return None


def _message(message: wire.WireMessage, head: dict[str, Any], *, is_edit: bool) -> AnyUpdate | None:
    message, origin = as_plain(message), _origin(message, message.author)
    if message.guest_query_id:  # That chat's id may also be the id of one of our own chats.
        caller = message.sender or message.author
        origin = Origin.chat(caller.id, caller.language_code)
    if seconds := message.edit_date or message.date:
        head = head | {"at": datetime.fromtimestamp(seconds, UTC)}
    if message.migrate_from_chat_id:
        return Migration(**head, origin=origin, old_chat_id=ChatId(message.migrate_from_chat_id))
    if not _is_from_a_person(message) or _is_a_delivery(message):
        return None

    is_skipped = _SKIP.search(message.words)
    request = Request() if is_skipped else request_in(message)
    if not (request.command or request.links or request.replied):
        if is_edit:  # The edit may have taken a link out.
            return MessageUpdate(**head, origin=origin, is_edit=True) if message.edit_date else None
        if is_skipped or message.guest_query_id or not origin.is_private:
            return None
    return MessageUpdate(
        **head,
        origin=origin,
        command=request.command,
        links=request.links[:MAX_LINKS_PER_MESSAGE],
        links_left_out=len(request.links[MAX_LINKS_PER_MESSAGE:]),
        options=request.options,
        subtitle_language=request.subtitle_language,
        unread_word=request.unread_word,
        mentioned_bots=request.mentioned_bots,
        spoilers=request.spoilers[:MAX_LINKS_PER_MESSAGE],
        replied=request.replied,
        is_edit=is_edit,
        written_by_bot=writing_bot(message),
        chat_name=_name(message.chat),
        sharer_name=(_name(message.author) or "…") if request.is_bare_link else "",
        has_file=message.has(*_FILES),
        guest_query_id=message.guest_query_id,
    )


def _press(query: wire.WireQuery, head: dict[str, Any]) -> Press:
    action = Action.read(query.data)
    is_approval = action is not None and action.verb is Verb.APPROVE
    shown = (query.message.text or "") if is_approval and query.message else ""
    request = shown.partition("\n")[0][:_MAX_REQUEST_LENGTH]
    origin = _query_origin(query)
    return Press(**head, origin=origin, query_id=query.id, action=action, request=request)


def _inline_query(query: wire.WireQuery, head: dict[str, Any]) -> InlineQueryUpdate:
    beside = " ".join(word for word in query.query.split() if not typed_link(word))
    reading = read_options([beside])
    return InlineQueryUpdate(
        **head,
        origin=_query_origin(query),
        query_id=query.id,
        link=typed_link(query.query),
        options=next(iter(reading.options), None),
    )


def _name(peer: wire.WirePeer) -> str:
    return plain_name(peer.title or f"{peer.first_name} {peer.last_name}")


def _is_from_a_person(message: wire.WireMessage) -> bool:
    """Not a service message, a bot's, or one of an album's items that follow its caption."""
    has_attachment = message.has(*_FILES, "sticker") and not message.has("media_group_id")
    return (
        bool(message.words or message.rich_message or has_attachment) and not message.author.is_bot
    )


def _is_a_delivery(message: wire.WireMessage) -> bool:
    """Whether this is the bot's own file or report, back from a channel or a hidden forward."""
    opening = {it.type for it in message.marks if it.offset == 0}
    if message.is_automatic_forward and "pre" in opening:
        return True
    forward = message.forward_origin
    is_from_channel = bool(forward and forward.chat)
    # A channel's photo that is forwarded in private may only look like ours, and wants an answer.
    is_forwarded = forward is not None and not (is_from_channel and message.has("photo"))
    is_relayed = is_forwarded or message.chat.type != "private"
    return is_relayed and opens_with_hidden_link(message)


def _origin(message: wire.WireMessage, actor: wire.WirePeer) -> Origin:
    post = message.forward_origin if message.is_automatic_forward else None
    copy_of = (post.chat.id, post.message_id) if post and post.chat and post.message_id else None
    direct_topic = message.direct_messages_topic
    return Origin(
        chat_id=ChatId(message.chat.id),
        is_private=message.chat.type == "private",
        message_id=message.message_id,
        # Outside forums the field names a reply thread, which a send may not name.
        topic_id=message.message_thread_id if message.is_topic_message else None,
        direct_topic_id=direct_topic.topic_id if direct_topic else None,
        user_id=UserId(actor.id),
        language=actor.language_code,
        copy_of=copy_of,
    )


def _query_origin(query: wire.WireQuery) -> Origin:
    if query.message:
        return _origin(query.message, query.sender)
    private = Origin.chat(query.sender.id, query.sender.language_code)
    return private.but(inline_id=query.inline_message_id)
