"""The probe, which checks the bot from end to end, and the operator's pause switch."""

from datetime import datetime, timedelta
from typing import Literal, Self

from clipferry.domain.records import NEVER, Record
from clipferry.domain.values import MessageId, Queued

PAUSE_ID = "all"
PROBE_LIFETIME = timedelta(minutes=10)  # An older probe is too stale to show the bot's health.


class Probe(Queued):
    """A synthetic update that takes a link's path, from the public webhook to Telegram."""

    kind: Literal["probe"] = "probe"
    id: int
    at: datetime

    @property
    def group(self) -> str:
        return "probe"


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

    def explains_stall(self, span: timedelta, now: datetime) -> bool:
        """Whether a pause in the last `span` may be why a job has made no progress."""
        return self.is_on or now - self.since < span
