"""A broadcast: one message for many chats.

Recipients are taken in order. Those up to `cursor` have been queued, and those up to `settled` all
have a DeliveryOutcome, which stops a second send. So it is always safe to move the cursor back to
`settled`, as is done after a pause and when a recipient was missed.
"""

import re
from datetime import UTC, datetime, timedelta
from enum import IntEnum, StrEnum
from typing import Self

from clipferry.domain.chat.updates import Origin
from clipferry.domain.records import Listing, Record
from clipferry.domain.values import ChatId, Queued, ignorable

ACTIVE, ENDED = "broadcasts:active", "broadcasts:ended"
MAX_ACTIVE = 20
MAX_LEAD = timedelta(days=30)
LIFETIME = timedelta(days=90)
DRAFT_LIFETIME = timedelta(days=1)  # An older draft's count of recipients is too stale.
QUEUED_AHEAD = timedelta(minutes=2)  # Enough sends to last two of the scheduler's runs.
IDS_PER_PAGE = 1000

_DELAY = re.compile(r"\+?(?:(\d{1,3})d)?(?:(\d{1,4})h)?(?:(\d{1,5})m)?", re.ASCII)


class Phase(StrEnum):
    DRAFT = "draft"
    SCHEDULED = "scheduled"
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    DONE = "done"


class Control(IntEnum):
    """Buttons hold these numbers: add values, never change one."""

    CONFIRM = 0
    PAUSE = 1
    RESUME = 2
    CANCEL = 3
    REFRESH = 4
    REPORT = 5


class DeliveryStatus(StrEnum):
    SENT = "sent"
    BLOCKED = "blocked"
    FAILED = "failed"
    SKIPPED = "skipped"
    """The chat is on a supplied list, but had opted out, been removed or blocked the bot."""


class Broadcast(Record):
    KIND = "broadcast"

    source: Origin | None = None
    """The message to copy. If there is none, `text` is sent."""
    text: str = ""
    has_own_list: bool = False
    recipients: int
    """The count at the preview. Chats can join or leave the audience afterwards."""
    unreachable: int | None = ignorable(default=None)
    """At the preview, the allowed users who had not started the bot, or took no broadcasts."""
    created_at: datetime
    start_at: datetime | None = None
    panel: Origin | None = None
    """The message in the admin's chat that shows the progress and the buttons."""

    phase: Phase = Phase.DRAFT
    cursor: str = ""
    settled: str = ""
    rewinds: int = 0  # How often the cursor has been moved back.
    is_source_gone: bool = False
    """The message to copy was deleted, so the scheduler will cancel the broadcast."""

    @property
    def listing(self) -> Listing | None:
        if self.phase is Phase.DRAFT:
            return None
        return Listing(ACTIVE if self.is_active else ENDED, self.created_at.isoformat() + self.id)

    @property
    def is_active(self) -> bool:
        return self.phase in (Phase.SCHEDULED, Phase.RUNNING, Phase.PAUSED)

    @property
    def is_sending(self) -> bool:
        return self.phase is Phase.RUNNING and not self.is_source_gone

    def controlled(self, control: Control, now: datetime) -> Self:
        match control, self.phase:
            case Control.CONFIRM, Phase.DRAFT if now - self.created_at < DRAFT_LIFETIME:
                return self.but(phase=Phase.SCHEDULED).begun(now)
            case Control.PAUSE, Phase.RUNNING:
                return self.but(phase=Phase.PAUSED)
            case Control.RESUME, Phase.PAUSED:  # The sender drops sends during a pause.
                return self.but(phase=Phase.RUNNING).rewound()
            case Control.CANCEL, phase if phase is not Phase.DONE:
                return self.but(phase=Phase.CANCELLED)
        return self

    def begun(self, now: datetime) -> Self:
        is_due = self.phase is Phase.SCHEDULED and (self.start_at or now) <= now
        return self.but(phase=Phase.RUNNING) if is_due else self

    def rewound(self) -> Self:
        return self.but(cursor=self.settled, rewinds=self.rewinds + 1)

    def queued_to(self, before: "Broadcast", cursor: str) -> Self:
        """Moves the cursor past a queued page, unless it has moved since `before` was read."""
        is_same = (self.cursor, self.rewinds) == (before.cursor, before.rewinds)
        return self.but(cursor=cursor) if is_same else self

    def settled_to(self, position: str) -> Self:
        return self.but(settled=max(self.settled, position))

    def finished(self) -> Self:
        if self.phase is not Phase.RUNNING:
            return self
        return self.but(phase=Phase.CANCELLED if self.is_source_gone else Phase.DONE)


class ListPage(Record):
    """A part of a broadcast's own list of recipients."""

    KIND = "page"

    chat_ids: tuple[ChatId, ...]

    @staticmethod
    def key(broadcast_id: str, number: int) -> str:
        return f"{broadcast_id}:{number}"


class BroadcastSend(Queued):
    """The queue message for one recipient, who is pending until a DeliveryOutcome is stored."""

    broadcast_id: str
    chat_id: ChatId

    @property
    def group(self) -> str:
        return str(self.chat_id)

    @property
    def key(self) -> str:
        return f"{self.broadcast_id}:{self.chat_id}"


class DeliveryOutcome(Record):
    KIND = "outcome"

    fate: DeliveryStatus
    reason: str = ignorable(default="")
    """Why it was not sent, as a fixed word of ours. Older releases recorded none."""

    @property
    def listing(self) -> Listing:
        broadcast_id, _, chat_id = self.id.partition(":")
        return Listing(outcomes_of(broadcast_id, self.fate), chat_id)


def outcomes_of(broadcast_id: str, status: DeliveryStatus) -> str:
    return f"{status}:{broadcast_id}"


def read_start(text: str, now: datetime) -> datetime | None:
    """Reads `2027-01-31 18:00`, in UTC unless it has an offset, or a delay such as `+1h30m`.

    None if it is neither, is past, or is too far ahead.
    """
    text = text.strip()
    try:
        if text and (delay := _DELAY.fullmatch(text.lower())):
            days, hours, minutes = map(int, delay.groups("0"))
            start = now + timedelta(days=days, hours=hours, minutes=minutes)
        else:
            start = datetime.fromisoformat(text.upper().removesuffix("UTC").strip())
            start = start.replace(tzinfo=start.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return start if now < start <= now + MAX_LEAD else None
