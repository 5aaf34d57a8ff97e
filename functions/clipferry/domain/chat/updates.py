"""What happened in a chat, in our own words. It holds the links of a message but not its text."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from clipferry.domain.chat.buttons import Action
from clipferry.domain.operations import Probe
from clipferry.domain.values import ChatId, MessageId, Queued, Stored, UserId, digest


class Origin(Stored):
    """The message that asked for something, and so the place where the answer belongs."""

    chat_id: ChatId
    is_private: bool
    message_id: MessageId = MessageId(0)
    """0 where there is none to reply to."""
    topic_id: int | None = None
    user_id: UserId
    """For an anonymous admin or a channel, the id of the chat that they speak as."""
    language: str | None = None
    inline_id: str | None = None
    """A message sent through the bot, in a chat that we cannot see. The user's own stands in."""
    copy_of: tuple[ChatId, MessageId] | None = None
    """The channel post that Telegram copied into its discussion group."""

    @classmethod
    def chat(cls, chat_id: int, language: str | None = None) -> Self:
        """For a message that answers none. Only users have positive ids."""
        return cls(
            chat_id=ChatId(chat_id),
            is_private=chat_id > 0,
            user_id=UserId(chat_id),
            language=language,
        )

    @property
    def post(self) -> str:
        """The same for a channel's post and its copy."""
        return self.inline_id or digest(*(self.copy_of or (self.chat_id, self.message_id)))


class InChat(Queued):
    """A queued message that keeps its order within its origin's chat."""

    origin: Origin

    @property
    def chat_id(self) -> ChatId:
        return self.origin.chat_id

    @property
    def group(self) -> str:
        return str(self.chat_id)


class _Update(InChat):
    id: int
    at: datetime
    """When the user acted, where Telegram says so, and else when it reached us."""

    @property
    def act(self) -> str:
        """The same for updates that are one act of the user."""
        return digest(self.id)[:8]


class Command(Stored):
    name: str
    addressee: str | None = None
    """The bot named after the @, in lower case."""
    arguments: str = ""
    """The start of what follows it, without the links."""


class Replied(Stored):
    """The message that a command answers."""

    message_id: MessageId
    author_id: UserId
    links: tuple[str, ...] = ()


class MessageUpdate(_Update):
    kind: Literal["message"] = "message"
    command: Command | None = None
    links: tuple[str, ...] = ()
    links_left_out: int = 0
    spoilers: tuple[str, ...] = ()
    """The links, here or in the replied message, that stand under a spoiler."""
    replied: Replied | None = None
    is_edit: bool = False
    written_by_bot: int | None = None
    """The bot that it was forwarded from, or sent through."""
    chat_name: str = ""

    @property
    def act(self) -> str:
        # Someone else's reaction can bring the message again, as an edit.
        return digest(self.origin.post, *self.links)[:8]


class Press(_Update):
    kind: Literal["press"] = "press"
    query_id: str
    action: Action | None = None


class InlineQueryUpdate(_Update):
    kind: Literal["inline_query"] = "inline_query"
    query_id: str
    link: str | None = None

    @property
    def group(self) -> str:
        return f"query:{self.id}"  # It expires in seconds, so it waits for nothing.


class InlineChoice(_Update):
    kind: Literal["inline_choice"] = "inline_choice"
    offer_id: str


class Migration(_Update):
    """A group became the supergroup that is the origin."""

    kind: Literal["migration"] = "migration"
    old_chat_id: ChatId


class Membership(_Update):
    """The bot was blocked or removed, or let back in."""

    kind: Literal["membership"] = "membership"
    is_gone: bool


AnyUpdate = MessageUpdate | Press | InlineQueryUpdate | InlineChoice | Migration | Membership
Update = Annotated[AnyUpdate | Probe, Field(discriminator="kind")]
