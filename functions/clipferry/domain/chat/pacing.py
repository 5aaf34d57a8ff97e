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

MAX_PER_MINUTE = 600  # A record lists each slot of its window.
MAX_SKEW_SECONDS = 0.1  # Between two senders' clocks. Every window is longer by at least this.
_OVERALL_BURST = 3
_CALLS_PER_SENDER_SECOND = 5  # An estimate: a call to Telegram and six to DynamoDB.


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
        """Just under the overall rate, so that a reply finds its slot free."""
        return RateLimit(1 / (self.overall_per_second - 1))

    def for_chat(self, chat_id: int, own_per_minute: int | None) -> RateLimit:
        """The operator can give a chat a rule of its own, or with 0 none."""
        if own_per_minute == 0:
            return RateLimit()
        per_minute = own_per_minute or (self.group_per_minute if chat_id < 0 else None)
        window = Window(per_minute, 60 + MAX_SKEW_SECONDS) if per_minute else None
        return RateLimit(
            60 / max(self.chat_per_minute, own_per_minute or 0), self.chat_burst, window
        )


class Pace(Record):
    """The slots that one bot has been granted, in one chat or overall."""

    KIND = "pace"
    IS_CACHE = True

    paid_until: float = 0
    slots: tuple[float, ...] = ()
    """The latest ones, oldest first."""
    closed_until: float = 0
    """What a 429 asked for."""

    @classmethod
    def idle(cls, key: str) -> Self:
        return cls(id=key, expires_at=datetime.fromtimestamp(0, UTC))

    def earliest(self, rule: RateLimit, *, cost: int, now: float, spare: int = 0) -> float:
        """When this many slots can next be had, with some spare for calls that matter more."""
        burst = max(rule.burst - 1 - spare, 0)
        times = [now, self.closed_until, self.paid_until - burst * rule.interval_seconds]
        if window := rule.window:
            times += self.slots[-1:]  # In order, so that an album is never starved.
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

    def _lasting(self, until: float, **changes: object) -> Self:
        pace = self.but(**changes)
        # An expiry is stored in whole seconds, and must not come early on another's clock.
        expires_at = datetime.fromtimestamp(max(until, pace.paid_until) + 2, UTC)
        return pace.but(expires_at=max(self.expires_at, expires_at))
