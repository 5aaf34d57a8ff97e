"""The parts of Telegram's updates that we read."""

from typing import Any

from pydantic import AwareDatetime, ConfigDict, Field

from clipferry.domain.values import MessageId, Value

SECRET_HEADER = "x-telegram-bot-api-secret-token"
_LAST_SECOND = 2**34  # Far enough off, and within what a datetime holds.


class WirePeer(Value):
    """A user or a chat."""

    id: int
    type: str = "user"
    is_bot: bool = False
    first_name: str = ""
    last_name: str = ""
    username: str = ""
    title: str = ""
    language_code: str | None = Field(default=None, max_length=35)


class Entity(Value):
    type: str
    offset: int = Field(ge=0)
    length: int = Field(ge=0)
    url: str | None = None


class DirectTopic(Value):
    topic_id: int


class ForwardOrigin(Value):
    sender_user: WirePeer | None = None
    chat: WirePeer | None = None
    message_id: MessageId | None = None


class Preview(Value):
    url: str = ""


class ExternalReply(Value):
    """The message in another chat that is replied to. Its text comes only as the quote."""

    link_preview_options: Preview | None = None


class RichMessage(Value):
    blocks: tuple[Any, ...] = ()


class WireText(Value):
    """A quote, or the words of a message."""

    text: str | None = None
    entities: tuple[Entity, ...] = ()
    caption: str | None = None
    caption_entities: tuple[Entity, ...] = ()

    @property
    def words(self) -> str:
        return self.text or self.caption or ""

    @property
    def marks(self) -> tuple[Entity, ...]:
        return self.entities or self.caption_entities


class WireMessage(WireText):
    model_config = ConfigDict(extra="allow")

    message_id: MessageId
    chat: WirePeer
    date: int = Field(default=0, ge=0, le=_LAST_SECOND)
    edit_date: int = Field(default=0, ge=0, le=_LAST_SECOND)
    sender: WirePeer | None = Field(default=None, alias="from")
    sender_chat: WirePeer | None = None
    via_bot: WirePeer | None = None
    forward_origin: ForwardOrigin | None = None
    is_automatic_forward: bool = False
    message_thread_id: int | None = None
    is_topic_message: bool = False
    direct_messages_topic: DirectTopic | None = None
    rich_message: RichMessage | None = None
    link_preview_options: Preview | None = None
    reply_to_message: "WireMessage | None" = None
    external_reply: ExternalReply | None = None
    quote: WireText | None = None
    guest_query_id: str = ""
    migrate_from_chat_id: int | None = None

    @property
    def author(self) -> WirePeer:
        # All anonymous admins and channels share one `from`.
        return self.sender_chat or self.sender or self.chat

    def has(self, *fields: str) -> bool:
        return any(field in (self.model_extra or {}) for field in fields)


class WireQuery(Value):
    """A press, an inline query, or the choice of an inline result."""

    sender: WirePeer = Field(alias="from")
    id: str = ""
    data: str = ""
    query: str = ""
    result_id: str = ""
    message: WireMessage | None = None
    inline_message_id: str | None = None


class Member(Value):
    status: str


class MemberChange(Value):
    chat: WirePeer
    new_chat_member: Member


class WireUpdate(Value):
    update_id: int
    message: WireMessage | None = None
    edited_message: WireMessage | None = None
    channel_post: WireMessage | None = None
    edited_channel_post: WireMessage | None = None
    guest_message: WireMessage | None = None
    callback_query: WireQuery | None = None
    inline_query: WireQuery | None = None
    chosen_inline_result: WireQuery | None = None
    my_chat_member: MemberChange | None = None
    clipferry_probe: AwareDatetime | None = None
    """The scheduler's probe, which is not a Telegram field. It too needs the webhook secret."""
    clipferry_self_test: bool = False
    """The operator's self-test, which also needs the webhook secret."""
