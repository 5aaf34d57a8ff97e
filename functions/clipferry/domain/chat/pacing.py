"""Time slots for calls to Telegram.

A rule spaces calls evenly, with a small burst (GCRA). That alone cannot hold "20 in any minute"
once an album takes ten slots at a stroke, so a rule can also count the slots in a sliding window.
Times are in seconds since the epoch, since a record lists many of them.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil
from typing import NamedTuple, Self

from clipferry.domain.records import Record
from clipferry.domain.values import added_in

MAX_PER_MINUTE = 600  # Bounds the size of a Pace record, which lists each slot of its window.
MAX_SKEW_SECONDS = 0.1  # How far two senders' clocks may differ. Windows are padded by this.
_OVERALL_BURST = 3
_MAX_BACK_OFF_SECONDS = 60
_LONGEST_OUTAGE_SECONDS = 14 * 86400  # No queue keeps a message for longer.
# An estimate: a send calls Telegram once and DynamoDB six times.
_CALLS_PER_SENDER_SECOND = 5


def bulk_rate(overall_per_second: int, *, senders: int) -> float:
    """The messages a second that a broadcast can expect."""
    return min(overall_per_second - 1, senders * _CALLS_PER_SENDER_SECOND)


class Window(NamedTuple):
    slots: int
    seconds: float


@dataclass(frozen=True)
class RateLimit:
    interval_seconds: float = 0
    burst: int = 1
    window: Window | None = None


@dataclass(frozen=True)
class RateLimits:
    overall_per_second: int
    group_per_minute: int
    chat_per_minute: int
    chat_burst: int

    @property
    def overall(self) -> RateLimit:
        rate, seconds = self.overall_per_second, 1 + MAX_SKEW_SECONDS
        return RateLimit(1 / rate, _OVERALL_BURST, Window(ceil(rate * seconds), seconds))

    @property
    def bulk(self) -> RateLimit:
        """The limit for broadcasts: just under the overall rate, so that replies find a slot."""
        return RateLimit(1 / (self.overall_per_second - 1))

    def for_chat(self, chat_id: int, own_per_minute: int | None) -> RateLimit:
        """`own_per_minute` is the operator's override for this chat, where 0 means no limit."""
        if own_per_minute == 0:
            return RateLimit()
        per_minute = own_per_minute or (self.group_per_minute if chat_id < 0 else None)
        window = Window(per_minute, 60 + MAX_SKEW_SECONDS) if per_minute else None
        interval_seconds = 60 / max(self.chat_per_minute, own_per_minute or 0)
        return RateLimit(interval_seconds, self.chat_burst, window)


class Pace(Record):
    """The slots that one bot has been granted, in one chat or overall."""

    KIND = "pace"
    IS_CACHE = True

    paid_until: float = 0  # When the granted slots would end if they were evenly spaced (GCRA).
    slots: tuple[float, ...] = ()
    """The times of the latest slots, oldest first."""
    closed_until: float = 0
    """When the wait that Telegram asked for in a 429 ends."""
    floods_in_a_row: int = added_in(2, default=0)
    """How many calls have got a 429 since one passed. Only the broadcasts' record counts them."""
    needs_ping: bool = added_in(2, default=False)
    """A call has failed, and no ping has passed since. Only the overall record says so."""

    @classmethod
    def idle(cls, key: str) -> Self:
        return cls(id=key, expires_at=datetime.fromtimestamp(0, UTC))

    def earliest(self, rule: RateLimit, *, cost: int, now: float, spare: int = 0) -> float:
        """When `cost` slots are next free, leaving `spare` more for calls that matter more."""
        burst = max(rule.burst - 1 - spare, 0)
        times = [now, self.closed_until, self.paid_until - burst * rule.interval_seconds]
        if window := rule.window:
            times += self.slots[-1:]  # Grant in order, or single calls could starve an album.
            room = max(window.slots - cost - spare, 0)
            if len(self.slots) > room:
                times.append(self.slots[-room - 1] + window.seconds)
        return max(times)

    def granted(self, rule: RateLimit, *, cost: int, at: float) -> Self:
        window = rule.window or Window(0, 0)
        slots = [it for it in self.slots if it > at - window.seconds] + [at] * cost
        return self._lasting(
            at + window.seconds,
            paid_until=max(self.paid_until, at) + cost * rule.interval_seconds,
            slots=tuple(slots[-window.slots :]) if window.slots else (),
        )

    def closed(self, until: float) -> Self:
        return self._lasting(until, closed_until=max(self.closed_until, until))

    def backed_off(self, asked_seconds: float, now: float) -> Self:
        """Closes briefly for a 429 that may concern one chat alone, and longer if more follow."""
        count = self.floods_in_a_row + 1
        seconds = min(2 ** min(count - 1, 10), _MAX_BACK_OFF_SECONDS, asked_seconds)
        pace = self.closed(now + seconds)
        return pace._lasting(now + seconds + _MAX_BACK_OFF_SECONDS, floods_in_a_row=count)

    def in_doubt(self, now: float) -> Self:
        if self.needs_ping:
            return self
        return self._lasting(now + _LONGEST_OUTAGE_SECONDS, needs_ping=True)

    def _lasting(self, until: float, **changes: object) -> Self:
        pace = self.but(**changes)
        # Add 2 s, since the expiry is cut to whole seconds and another clock may run ahead.
        expires_at = datetime.fromtimestamp(max(until, pace.paid_until) + 2, UTC)
        return pace.but(expires_at=max(self.expires_at, expires_at))
