"""Reads Telegram's updates into ours."""

import re
from collections.abc import Iterator

from pydantic import ConfigDict, Field, ValidationError

from clipferry.domain.links import MAX_LINKS_PER_MESSAGE, web_links
from clipferry.domain.updates import Command, Origin, Update
from clipferry.domain.values import ChatId, MessageId, UserId, Value

UPDATE_KINDS = ["message"]
MAX_ARGUMENTS_LENGTH = 100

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
    reply_to_message: "_Message | None" = None

    @property
    def words(self) -> str:
        return self.text or self.caption or ""

    @property
    def marks(self) -> tuple[_Entity, ...]:
        return self.entities or self.caption_entities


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
    command, links = _command(message), _links(message)
    replied = message.reply_to_message
    update = Update(
        id=wire.update_id,
        origin=_origin(message),
        command=command,
        links=tuple(links[:MAX_LINKS_PER_MESSAGE]),
        links_left_out=len(links[MAX_LINKS_PER_MESSAGE:]),
        replied_links=tuple(_links(replied)[:MAX_LINKS_PER_MESSAGE]) if command and replied else (),
    )
    is_chatter = not (update.origin.is_private or update.command or update.links)
    return None if is_chatter else update


def _is_from_a_person(message: _Message) -> bool:
    """Not a service message, nor one of an album's items that follow its caption."""
    others = (message.model_extra or {}).keys()
    has_attachment = bool(others & _ATTACHMENTS) and "media_group_id" not in others
    return bool(message.words or has_attachment)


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


def _command(message: _Message) -> Command | None:
    first = next(iter(message.marks), None)
    if not first or first.type != "bot_command" or first.offset != 0:
        return None
    name, _, addressee = _covered(message.words, first)[1:].lower().partition("@")
    arguments = message.words[first.length :]
    for _, link in _written_links(message):
        arguments = arguments.replace(link, " ")
    arguments = " ".join(arguments.split())[:MAX_ARGUMENTS_LENGTH]
    return Command(name=name, addressee=addressee or None, arguments=arguments)


def _links(message: _Message) -> list[str]:
    return web_links(link for _, link in sorted(_written_links(message)))


def _written_links(message: _Message) -> Iterator[tuple[int, str]]:
    """Each link, after its offset."""
    text = message.words
    marked = [entity for entity in message.marks if entity.type in ("url", "text_link")]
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
