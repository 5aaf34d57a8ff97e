"""Reads Telegram's updates into ours."""

import re
from collections.abc import Iterator

from pydantic import ConfigDict, Field, ValidationError

from clipferry.domain.links import MAX_LINKS_PER_MESSAGE, web_links
from clipferry.domain.updates import Command, Origin, Update
from clipferry.domain.values import ChatId, MessageId, UserId, Value

UPDATE_KINDS = ["message"]

_ATTACHMENTS = {"photo", "video", "sticker", "voice", "video_note", "audio", "document"}
# Telegram marks no link inside code, nor one whose host has no dot.
_UNMARKED_LINK = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?')\]]""", re.IGNORECASE)


class Unreadable(Exception):
    pass


class _Peer(Value):
    id: int
    type: str = "user"


class _Entity(Value):
    type: str
    offset: int = Field(ge=0)
    length: int = Field(ge=0)
    url: str | None = None


class _Message(Value):
    model_config = ConfigDict(extra="allow")

    message_id: MessageId
    chat: _Peer
    sender: _Peer | None = Field(default=None, alias="from")
    sender_chat: _Peer | None = None
    message_thread_id: int | None = None
    is_topic_message: bool = False
    text: str | None = None
    entities: tuple[_Entity, ...] = ()
    caption: str | None = None
    caption_entities: tuple[_Entity, ...] = ()


class _Update(Value):
    update_id: int
    message: _Message | None = None


def read_update(body: bytes) -> Update | None:
    """None for an update that asks nothing of us. Raises Unreadable."""
    try:
        wire = _Update.model_validate_json(body)
    except ValidationError:
        raise Unreadable from None
    message = wire.message
    if not message or not _is_from_a_person(message):
        return None
    text = message.text or message.caption or ""

    entities = message.entities or message.caption_entities
    links = web_links(link for _, link in sorted(_written_links(text, entities)))
    update = Update(
        id=wire.update_id,
        origin=_origin(message),
        command=_command(text, entities),
        links=tuple(links[:MAX_LINKS_PER_MESSAGE]),
        links_left_out=len(links[MAX_LINKS_PER_MESSAGE:]),
    )
    is_chatter = not (update.origin.is_private or update.command or update.links)
    return None if is_chatter else update


def _is_from_a_person(message: _Message) -> bool:
    """Not a service message, nor one of an album's items that follow its caption."""
    others = (message.model_extra or {}).keys()
    has_attachment = bool(others & _ATTACHMENTS) and "media_group_id" not in others
    return bool(message.text or message.caption or has_attachment)


def _origin(message: _Message) -> Origin:
    # All anonymous admins and channels share one `from`.
    sender = message.sender_chat or message.sender or message.chat
    return Origin(
        chat_id=ChatId(message.chat.id),
        is_private=message.chat.type == "private",
        message_id=message.message_id,
        # Outside forums the field names a reply thread, which a send may not name.
        topic_id=message.message_thread_id if message.is_topic_message else None,
        user_id=UserId(sender.id),
    )


def _command(text: str, entities: tuple[_Entity, ...]) -> Command | None:
    for entity in entities:
        if entity.type == "bot_command" and entity.offset == 0:
            name, _, addressee = _covered(text, entity)[1:].lower().partition("@")
            return Command(name=name, addressee=addressee or None)
    return None


def _written_links(text: str, entities: tuple[_Entity, ...]) -> Iterator[tuple[int, str]]:
    """Each link, after its offset."""
    marked = [entity for entity in entities if entity.type in ("url", "text_link")]
    for entity in marked:
        yield entity.offset, entity.url or _covered(text, entity)
    for match in _UNMARKED_LINK.finditer(text):
        offset = len(text[: match.start()].encode("utf-16-le")) // 2
        if not any(0 <= offset - entity.offset < entity.length for entity in marked):
            yield offset, match.group()


def _covered(text: str, entity: _Entity) -> str:
    # Offsets count UTF-16 units, of which most emoji take two.
    start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
    return text.encode("utf-16-le")[start:end].decode("utf-16-le", "ignore")
