"""What the steps need from the chat platform. Any call can raise Outage."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import Origin
from clipferry.domain.media.caches import SentFile
from clipferry.domain.media.files import MediaFile
from clipferry.domain.operations import Probe
from clipferry.domain.values import ChatId, MessageId, UserId
from clipferry.domain.views.captions import Caption as Caption


@dataclass(frozen=True)
class FileUpload:
    """A stored file that the sender has downloaded to its disk."""

    file: MediaFile
    path: Path
    thumbnail: Path | None


@dataclass(frozen=True)
class Sent:
    chat_id: ChatId
    """It differs from the origin's chat id if that group has become a supergroup."""
    message_ids: tuple[MessageId, ...] = ()
    files: tuple[SentFile, ...] = ()
    """The file_ids that Telegram gave. It is empty if they cannot be reused."""
    has_link: bool = True
    """Whether the caption holds the hidden link, from which a reply's command learns it."""


class Messenger(Protocol):
    """The sender's calls. Any can raise FloodWait, SendFailed or a kind of Refused."""

    def bot_id(self) -> int: ...

    def start_link(self, parameter: str) -> str:
        """A link that opens the bot's private chat, and sends /start with this parameter there."""

    def ping(self) -> None:
        """Returns only if calls are reaching the platform itself. It is never refused."""

    def send_text(self, origin: Origin, text: Text) -> MessageId: ...

    def edit_text(self, origin: Origin, message_id: MessageId, text: Text) -> None: ...

    def copy(self, origin: Origin, source: Origin, buttons: Text) -> None:
        """Sends the source's message again, with the buttons of this text."""

    def delete(self, origin: Origin, message_id: MessageId) -> None: ...

    def clear_reaction(self, origin: Origin) -> None: ...

    def send_media(
        self,
        origin: Origin,
        contents: Sequence[FileUpload | SentFile],
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> Sent:
        """Sends one file, or several as an album."""


@dataclass(frozen=True)
class KnownResult:
    file: SentFile
    caption: Caption


@dataclass(frozen=True)
class PlaceholderResult:
    offer_id: str
    title: str
    link: str
    text: Text


class Responder(Protocol):
    """The worker's calls, which the platform does not pace.

    toast, answer_inline and react never raise, because a retry would come too late to be of use.
    """

    def bot_id(self) -> int: ...

    def bot_username(self) -> str: ...

    def invitation(self) -> str:
        """A link that adds the bot to a group, as an admin who may delete messages."""

    def is_admin(self, chat_id: ChatId, user_id: UserId) -> bool: ...

    def is_member(self, chat_id: ChatId, user_id: UserId) -> bool:
        """False too if the platform will not say, as where members are hidden from the bot."""

    def is_group(self, chat_id: ChatId) -> bool:
        """Whether it is a group, and not a channel."""

    def may_delete(self, chat_id: ChatId) -> bool:
        """Whether the bot may delete other people's messages in this group."""

    def toast(self, query_id: str, words: str | None) -> None: ...

    def answer_inline(
        self, query_id: str, results: Sequence[KnownResult | PlaceholderResult], *, hint: str | None
    ) -> bool:
        """Answers an inline query, for its user alone, and says if that was accepted.

        A tap on the hint opens the bot's chat.
        """

    def answer_guest(self, query_id: str, text: Text) -> str | None:
        """Posts the one answer to a mention in a chat that the bot is not in.

        Returns the id of that inline message, or None if the query is stale or has its answer.
        """

    def react(self, origin: Origin) -> None: ...


class Webhook(Protocol):
    """Our own public address, as the platform sees it."""

    def backlog(self) -> int:
        """Returns how many updates the platform has not yet delivered to the webhook."""

    def post(self, probe: Probe) -> None: ...
