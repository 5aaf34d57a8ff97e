"""Reads Telegram's updates into ours, and drops those that ask nothing of us."""

import re
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from clipferry.adapters.telegram import wire
from clipferry.adapters.telegram.entities import command_in, links_in, spoilers_in, time_mark_in
from clipferry.domain.chat.buttons import Action
from clipferry.domain.chat.updates import (
    AnyUpdate,
    InlineChoice,
    InlineQueryUpdate,
    Membership,
    MessageUpdate,
    Migration,
    Origin,
    Press,
    Replied,
    TimeMark,
)
from clipferry.domain.links.urls import MAX_LINKS_PER_MESSAGE, typed_link
from clipferry.domain.operations import Probe
from clipferry.domain.strings import plain_name
from clipferry.domain.values import ChatId, UserId

UPDATE_KINDS = sorted(wire.WireUpdate.model_fields.keys() - {"update_id", "clipferry_probe"})
MAX_EDIT_AGE_SECONDS = 3600  # A reaction to an old message can arrive as an edit of it.

_PLAYABLE = ("video", "animation", "audio", "document")
_ATTACHMENTS = (*_PLAYABLE, "photo", "sticker", "voice", "video_note")
_SKIP = re.compile(r"(?<![\w/])#skip\b", re.IGNORECASE)


class UnreadableUpdate(Exception):
    pass


def read_update(body: bytes, now: datetime) -> AnyUpdate | Probe | None:
    """Raises UnreadableUpdate."""
    try:
        update = wire.WireUpdate.model_validate_json(body)
    except ValidationError:
        raise UnreadableUpdate from None
    if update.clipferry_probe:
        return Probe(id=update.update_id, at=update.clipferry_probe)
    head: dict[str, Any] = {"id": update.update_id, "at": now}
    if message := update.message or update.channel_post:
        return _message(message, head, is_edit=False)
    if message := update.edited_message or update.edited_channel_post:
        is_recent = now.timestamp() - message.date <= MAX_EDIT_AGE_SECONDS
        return _message(message, head, is_edit=True) if is_recent else None
    if query := update.callback_query:
        action = Action.read(query.data)
        return Press(**head, origin=_query_origin(query), query_id=query.id, action=action)
    if query := update.inline_query:
        link = typed_link(query.query)
        return InlineQueryUpdate(**head, origin=_query_origin(query), query_id=query.id, link=link)
    if (query := update.chosen_inline_result) and query.inline_message_id:
        return InlineChoice(**head, origin=_query_origin(query), offer_id=query.result_id)
    if change := update.my_chat_member:
        is_gone = change.new_chat_member.status in ("kicked", "left")
        return Membership(**head, origin=Origin.chat(change.chat.id), is_gone=is_gone)
    return None


def _message(message: wire.WireMessage, head: dict[str, Any], *, is_edit: bool) -> AnyUpdate | None:
    origin = _origin(message, message.author)
    if seconds := message.edit_date or message.date:
        head = head | {"at": datetime.fromtimestamp(seconds, UTC)}
    if message.migrate_from_chat_id:
        return Migration(**head, origin=origin, old_chat_id=ChatId(message.migrate_from_chat_id))
    if not _is_from_a_person(message) or _is_a_delivery(message) or _SKIP.search(message.words):
        return None

    # A forwarded command was meant for somewhere else.
    is_forwarded = message.forward_origin and not message.is_automatic_forward
    command, links = None if is_forwarded else command_in(message), links_in(message)
    if not (command or links or (origin.is_private and not is_edit)):
        return None
    replied = message.reply_to_message if command else None
    if replied and replied.has("forum_topic_created"):  # Every message of a topic "replies" to it.
        replied = None
    spoilers = spoilers_in(message if links else replied or message)
    return MessageUpdate(
        **head,
        origin=origin,
        command=command,
        links=tuple(links[:MAX_LINKS_PER_MESSAGE]),
        links_left_out=len(links[MAX_LINKS_PER_MESSAGE:]),
        spoilers=tuple(spoilers[:MAX_LINKS_PER_MESSAGE]),
        replied=_replied(replied) if replied else None,
        is_edit=is_edit,
        written_by_bot=_writing_bot(message),
        chat_name=plain_name(message.chat.title or message.chat.first_name),
    )


def _is_from_a_person(message: wire.WireMessage) -> bool:
    """Not a service message, a bot's, or one of an album's items that follow its caption."""
    has_attachment = message.has(*_ATTACHMENTS) and not message.has("media_group_id")
    return bool(message.words or has_attachment) and not message.author.is_bot


def _is_a_delivery(message: wire.WireMessage) -> bool:
    """Whether this is the bot's own video or report, back from a channel or a hidden forward."""
    opening = {it.type for it in message.marks if it.offset == 0}
    if message.is_automatic_forward and "pre" in opening:
        return True
    is_relayed = message.forward_origin is not None or message.chat.type != "private"
    return is_relayed and "text_link" in opening and message.has(*_PLAYABLE)


def _replied(message: wire.WireMessage) -> Replied:
    return Replied(
        message_id=message.message_id,
        author_id=UserId(message.author.id),
        links=tuple(links_in(message)[:MAX_LINKS_PER_MESSAGE]),
        time_mark=_time_mark(message),
    )


def _time_mark(message: wire.WireMessage) -> TimeMark | None:
    """A person can imitate a mark, so it counts only in a bot's file or in a channel's."""
    bot_id = _writing_bot(message)
    is_by_channel = message.chat.type == "channel" or message.is_automatic_forward
    is_credible = (bot_id or is_by_channel) and message.has(*_PLAYABLE)
    seconds = time_mark_in(message) if is_credible else 0
    return TimeMark(seconds=seconds, bot_id=bot_id) if seconds else None


def _writing_bot(message: wire.WireMessage) -> int | None:
    forwarded_from = message.forward_origin.sender_user if message.forward_origin else None
    writer = message.via_bot or forwarded_from or message.author
    return writer.id if writer.is_bot else None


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
