"""Telegram's updates as the worker sees them. They hold a message's links but not its text."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field

from clipferry.domain.chat.admins import LINK_PREFIX
from clipferry.domain.chat.buttons import Action
from clipferry.domain.chat.link_options import LinkOptions
from clipferry.domain.operations import Probe
from clipferry.domain.values import (
    ChatId,
    MessageId,
    Queued,
    Stored,
    UserId,
    added_in,
    digest,
    ignorable,
)

MAX_EDIT_AGE = timedelta(hours=1)  # A reaction to an old message can arrive as an edit of it.
INLINE_HINT = "inline"
"""The parameter of the /start that follows a tap on the hint above inline results."""


class Origin(Stored):
    """The message that asked for something, and so the place where the answer belongs."""

    chat_id: ChatId
    is_private: bool
    message_id: MessageId = MessageId(0)
    """0 if there is no message to reply to."""
    topic_id: int | None = None
    direct_topic_id: int | None = added_in(2, default=None)
    """The user's own topic in a channel's direct messages, which every send there must name."""
    user_id: UserId
    """For an anonymous admin or a channel, the id of the chat that they speak as."""
    language: str | None = None
    inline_id: str | None = None
    """The id of an inline message. Its chat is hidden from bots, so `chat_id` is the user's."""
    copy_of: tuple[ChatId, MessageId] | None = None
    """The channel post that Telegram copied into its discussion group."""

    @classmethod
    def chat(cls, chat_id: int, language: str | None = None) -> Self:
        """The origin for a message that is not a reply. Only private chats have positive ids."""
        return cls(
            chat_id=ChatId(chat_id),
            is_private=chat_id > 0,
            user_id=UserId(chat_id),
            language=language,
        )

    @property
    def is_by_chat(self) -> bool:
        """Whether the author is the chat: a private chat, a channel or an anonymous admin."""
        return int(self.user_id) == self.chat_id

    @property
    def post(self) -> str:
        """An id for the message, which a channel's post shares with its discussion group's copy."""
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
    """When the user acted, or when the update reached ingress if Telegram gives no time."""

    @property
    def act(self) -> str:
        """An id for the user's action, so that flood control counts its repeats only once."""
        return digest(self.id)[:8]


class Command(Stored):
    name: str
    addressee: str | None = None
    """The bot named after the @, in lower case."""
    arguments: str = ""
    """The start of the text after the command, without its links."""


class TimeMark(Stored):
    """Where a message's file begins in the whole video, according to whoever wrote its caption."""

    seconds: float
    bot_id: int | None = None
    """None in a channel, where Telegram does not say which admin has posted."""


class Replied(Stored):
    """The message that a command or a mention answers."""

    message_id: MessageId
    author_id: UserId
    links: tuple[str, ...] = ()
    time_mark: TimeMark | None = added_in(2, default=None)
    via_bot_id: int | None = ignorable(default=None)
    is_in_album: bool = ignorable(default=False)
    file_sent_at: datetime | None = ignorable(default=None)
    """When it was sent or last edited, unless it is a plain text."""


class MessageUpdate(_Update):
    kind: Literal["message"] = "message"
    command: Command | None = None
    links: tuple[str, ...] = ()
    links_left_out: int = 0
    options: tuple[LinkOptions, ...] = added_in(2, default=())
    subtitle_language: str = added_in(2, default="")
    unread_word: str = ignorable(default="")
    """A mistyped range, or else the first word beside a command that is no option."""
    mentioned_bots: tuple[str, ...] = ignorable(default=())
    """Their names in lower case. Ingress does not know which is ours."""
    spoilers: tuple[str, ...] = ()
    """The links, here or in the replied message, that stand under a spoiler."""
    replied: Replied | None = None
    is_edit: bool = False
    written_by_bot: int | None = None
    """The id of the bot that the message was forwarded from, or sent through."""
    chat_name: str = ""
    sharer_name: str = ignorable(default="")
    """Who wrote it, if it is a group's message that holds one link and no words."""
    has_file: bool = ignorable(default=False)
    guest_query_id: str = added_in(2, default="")
    """It comes from a chat that the bot is not in. The origin is then the user's private chat."""

    @property
    def is_edit_without_request(self) -> bool:
        return self.is_edit and not (self.command or self.links or self.replied)

    @property
    def private_offer_id(self) -> str | None:
        """What a /start in private brings from a group's button. Anyone can also type one."""
        if self.command is None or self.command.name != "start" or not self.origin.is_private:
            return None
        return None if self.command.arguments in ("", INLINE_HINT) else self.command.arguments

    @property
    def admin_link(self) -> str | None:
        """The start parameter of a one-time admin link, in which ingress has hashed the secret."""
        parameter = self.private_offer_id or ""
        return parameter if parameter.startswith(LINK_PREFIX) and not self.is_edit else None

    @property
    def act(self) -> str:
        # Leave out the update's id, since a reaction can make Telegram resend this as an edit.
        options = (it.model_dump_json() for it in self.options)
        return digest(self.guest_query_id or self.origin.post, *self.links, *options)[:8]


class Press(_Update):
    kind: Literal["press"] = "press"
    query_id: str
    action: Action | None = None
    request: str = ignorable(default="")
    """The bot's own line above an Approve button, which names who asked."""


class InlineQueryUpdate(_Update):
    kind: Literal["inline_query"] = "inline_query"
    query_id: str
    link: str | None = None
    options: LinkOptions | None = added_in(2, default=None)

    @property
    def group(self) -> str:
        return f"query:{self.id}"  # A query expires in seconds, so it must not wait in line.


class InlineChoice(_Update):
    kind: Literal["inline_choice"] = "inline_choice"
    offer_id: str  # The id of the InlineLink that was chosen.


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
