"""What the downloads and outbound queues carry."""

from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field

from clipferry.domain.records import Record
from clipferry.domain.updates import Origin
from clipferry.domain.values import ChatId, JobId, Value, digest

RECORD_LIFETIME = timedelta(days=15)  # A queue can deliver a message again for 14 days.


class Download(Value):
    job_id: JobId


class ShowJob(Value):
    """Brings the chat up to date with the job, whatever state it is in by then."""

    kind: Literal["job"] = "job"
    job_id: JobId
    chat_id: ChatId


class Reply(Value):
    kind: Literal["reply"] = "reply"
    id: str
    origin: Origin
    text: str

    @classmethod
    def to(cls, origin: Origin, text: str, *, purpose: str) -> Self:
        """A message gets one reply for each purpose, however often its update is handled."""
        return cls(id=digest(origin.chat_id, origin.message_id, purpose), origin=origin, text=text)

    @property
    def chat_id(self) -> ChatId:
        return self.origin.chat_id


Outbound = Annotated[ShowJob | Reply, Field(discriminator="kind")]


class Receipt(Record):
    """Says that a reply has been sent."""

    KIND = "reply"

    @classmethod
    def of(cls, reply: Reply, now: datetime) -> Self:
        return cls(id=reply.id, expires_at=now + RECORD_LIFETIME)
