"""The probe, which checks the bot from end to end, and the switches that hold downloads back."""

from datetime import datetime, timedelta
from typing import Literal, Self

from clipferry.domain.records import NEVER, Record
from clipferry.domain.values import MessageId, Queued, ignorable

PAUSE_ID = "all"
BUCKET_OUTAGE_ID = "bucket"
PROBE_LIFETIME = timedelta(minutes=10)  # An older probe is too stale to show the bot's health.


class Probe(Queued):
    """A synthetic update that takes a link's path, from the public webhook to Telegram."""

    kind: Literal["probe"] = "probe"
    id: int
    at: datetime
    is_self_test: bool = ignorable(default=False)
    """The operator has sent it, and each function reports to the SelfTest that has its id."""

    @property
    def group(self) -> str:
        return f"self-test:{self.id}" if self.is_self_test else "probe"


class ProbeMessage(Record):
    """The one message in the operator's chat that each probe edits."""

    KIND = "probe"
    IS_CACHE = True

    expires_at: datetime = NEVER
    message_id: MessageId | None = None


class Pause(Record):
    """During a pause, downloads and broadcasts wait. Commands and cached videos are answered."""

    KIND = "pause"

    id: str = PAUSE_ID
    expires_at: datetime = NEVER
    is_on: bool = False
    since: datetime

    def switched(self, *, is_on: bool, now: datetime) -> Self:
        return self if is_on == self.is_on else self.but(is_on=is_on, since=now)


class BucketOutage(Record):
    """While it is on, a downloader checks the bucket before it fetches what it could not store."""

    KIND = "outage"
    IS_CACHE = True

    id: str = BUCKET_OUTAGE_ID
    expires_at: datetime = NEVER
    is_on: bool = False
