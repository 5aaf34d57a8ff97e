"""What the downloads and outbound queues carry, and the records of what was sent."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import InChat, Origin
from clipferry.domain.jobs.stages import Status
from clipferry.domain.operations import Probe
from clipferry.domain.records import Listing, Record, history_of
from clipferry.domain.values import ChatId, JobId, MessageId, Queued, UserId, digest, ignorable

RECORD_LIFETIME = timedelta(days=15)  # A queue can deliver a message again for 14 days.
DELETABLE_TIME = timedelta(hours=48)  # Telegram lets a bot delete a message for this long.
LINK_MEMORY = timedelta(days=90)  # How long commands work in reply to a file with no hidden link.


class Download(Queued):
    kind: Literal["download"] = "download"
    job_id: JobId
    chat_id: ChatId
    lane: str

    @property
    def group(self) -> str:
        return self.lane


ForDownloader = Annotated[Download | Probe, Field(discriminator="kind")]


class ShowJob(Queued):
    """Brings the chat up to date with the job, whatever state it is in by then."""

    kind: Literal["job"] = "job"
    job_id: JobId
    chat_id: ChatId
    is_inline: bool = False
    parcel_key: str | None = None
    """The key of the job's first media group, so that one read gets the job and its file_ids."""

    @property
    def group(self) -> str:
        return f"inline:{self.chat_id}" if self.is_inline else str(self.chat_id)


class Reply(InChat):
    kind: Literal["reply"] = "reply"
    id: str
    text: Text
    is_edit: bool = False
    """Whether the text replaces the origin's message, which is then one of the bot's own."""
    supersedes: bool = ignorable(default=False)
    """Whether it takes the place of a reply with the same id and another text."""

    @classmethod
    def to(cls, origin: Origin, text: Text | str, *, purpose: str) -> Self:
        """A message gets one reply for each purpose, however often its update is handled."""
        text = Text.of(text) if isinstance(text, str) else text
        return cls(id=digest(origin.chat_id, origin.message_id, purpose), origin=origin, text=text)


class Removal(InChat):
    kind: Literal["removal"] = "removal"
    message_ids: tuple[MessageId, ...]
    reply_id: str = ignorable(default="")
    """A reply of ours to remove, if it was sent."""


class SendReport(InChat):
    """A broadcast's outcomes, as a CSV file."""

    kind: Literal["report"] = "report"
    id: str
    broadcast_id: str


Outbound = Annotated[ShowJob | Reply | Removal | SendReport | Probe, Field(discriminator="kind")]


class Receipt(Record):
    """Records that a Reply was sent, so that a redelivered queue message does not send it again."""

    KIND = "reply"

    shown: Status | None = ignorable(default=None)
    """The message of a reply that another may supersede."""

    @classmethod
    def of(cls, reply_id: str, now: datetime, shown: Status | None = None) -> Self:
        return cls(id=reply_id, expires_at=now + RECORD_LIFETIME, shown=shown)


class BugCount(Record):
    """How often a queue message has met a bug. SQS's own count includes every wait."""

    KIND = "bugs"
    IS_CACHE = True

    count: int = 0

    @classmethod
    def of(cls, message_id: str, now: datetime) -> Self:
        return cls(id=message_id, expires_at=now + RECORD_LIFETIME)


class Posted(Record):
    """What a reply to one of the bot's files needs, and Telegram does not tell.

    That is who asked for it in a group, the rest of its album, and a link that its caption lacks.
    """

    KIND = "posted"
    IS_CACHE = True

    user_id: UserId
    album: tuple[MessageId, ...]
    url: str = ignorable(default="")
    start_seconds: float = ignorable(default=0)
    """Where a part or a clip begins in the whole video."""
    is_spoiler: bool = ignorable(default=False)
    job_id: JobId | None = ignorable(default=None)
    """It is set if the post has further albums, which its job lists."""

    @staticmethod
    def key(chat_id: ChatId, message_id: MessageId) -> str:
        return f"{chat_id}:{message_id}"

    @property
    def listing(self) -> Listing:
        return Listing(history_of(self.user_id), self.id)
