"""Who is downloading from a site, who waits for a slot, and how far its 429s have slowed it.

A waiting job polls from its queue, and each poll costs AWS calls. So it keeps a place in a line,
and sleeps for most of the time that the jobs ahead of it should take.
"""

from datetime import datetime, timedelta
from math import ceil
from typing import Self

from clipferry.domain.leases import Lease
from clipferry.domain.links.sites import MAX_PARALLEL_DOWNLOADS
from clipferry.domain.values import Stored

FIRST_SLOWED_LIMIT = 2
SUCCESSES_PER_SLOT = 3  # A slowed site gains a slot once each of its slots has served this many.
SLOWDOWN_LIFETIME = timedelta(minutes=10)  # From the last 429.
FIRST_PAUSE = timedelta(seconds=2)  # It doubles with each 429 in a row.
LONGEST_OWN_PAUSE = timedelta(seconds=16)
LONGEST_PAUSE = timedelta(minutes=5)
"""The longest Retry-After that is waited out, and the longest wait on a site that serves nobody."""
HOPELESS = timedelta.max  # Stands for the Retry-After of a site that was not even asked.
MAX_WAITERS = 500  # The record stays under 30 kB. Further links wait without a place.

_SECOND = timedelta(seconds=1)
_LONGEST_POLL = timedelta(seconds=10)
_LONGEST_SLEEP = timedelta(minutes=5)
_SHARE_TO_SLEEP = 0.9  # Waking early costs a poll, and waking late leaves a slot idle.
_SLOT_KEPT = timedelta(seconds=3)  # For a waiter that is late. It may have been cancelled.
_PLACE_KEPT = timedelta(minutes=1)


class Slot(Lease):
    since: datetime


class Waiter(Stored):
    id: str
    """Stands for a link, so that all who wait for one link share a place."""
    back_at: datetime


class Slowdown(Stored):
    limit: int = FIRST_SLOWED_LIMIT
    at: datetime
    """When the limit was last lowered."""
    paused_until: datetime
    failing_since: datetime | None = None
    """The first 429 since the last success."""
    pauses: int = 0
    successes: int = 0


class Traffic(Stored):
    slots: tuple[Slot, ...] = ()
    waiters: tuple[Waiter, ...] = ()
    slot_seconds: float = 0
    """A moving average of how long a download holds its slot."""
    slowdown: Slowdown | None = None

    def slowdown_at(self, now: datetime) -> Slowdown | None:
        slowdown = self.slowdown
        return slowdown if slowdown and now < slowdown.at + SLOWDOWN_LIFETIME else None

    def limit(self, max_parallel: int | None, now: datetime) -> int | None:
        slowdown = self.slowdown_at(now)
        return min(slowdown.limit, max_parallel or slowdown.limit) if slowdown else max_parallel

    def holders(self, now: datetime) -> set[str]:
        return {slot.holder for slot in self.slots if slot.until > now}

    def is_hopeless(self, waiting_since: datetime, now: datetime) -> bool:
        """Whether the site has served nobody for too long to make this job sit out its pause."""
        slowdown = self.slowdown_at(now)
        if not (slowdown and slowdown.failing_since and slowdown.paused_until > now):
            return False
        return slowdown.paused_until - max(slowdown.failing_since, waiting_since) > LONGEST_PAUSE

    def asked(self, waiter_id: str, lease: Lease, limit: int, now: datetime) -> Self:
        """Gives the lease's holder a slot, or else the waiter a time to come back."""
        slots = tuple(it for it in self.slots if it.until > now)
        waiters = [it for it in self.waiters if it.back_at + _PLACE_KEPT > now]
        place = next((n for n, it in enumerate(waiters) if it.id == waiter_id), len(waiters))
        ahead, behind = waiters[:place], waiters[place + 1 :]
        # Until a download has ended, the running ones are the only sign of how long one takes.
        running = min((now - it.since for it in slots), default=timedelta())
        slot_time = max(timedelta(seconds=self.slot_seconds), running, _SECOND)
        poll = min(max(slot_time / 4, _SECOND), _LONGEST_POLL)
        pause = max(self.slowdown.paused_until - now, timedelta()) if self.slowdown else timedelta()

        due = sum(now - _SLOT_KEPT <= it.back_at <= now + poll for it in ahead)
        if not pause and len(slots) + due < limit:
            slot = Slot(holder=lease.holder, until=lease.until, since=now)
            return self.but(slots=(*slots, slot), waiters=(*ahead, *behind))
        if place >= MAX_WAITERS or (
            place < len(waiters) and waiters[place].back_at > now + _SECOND
        ):
            return self
        sleep = slot_time * (_SHARE_TO_SLEEP * (place + 1 - limit) / limit)
        wait = max(pause + min(max(sleep, timedelta()), _LONGEST_SLEEP), poll)
        waiter = Waiter(id=waiter_id, back_at=(now + wait).replace(microsecond=0))
        return self.but(slots=slots, waiters=(*ahead, waiter, *behind))

    def wait_of(self, waiter_id: str, now: datetime) -> timedelta:
        waits = (it.back_at - now for it in self.waiters if it.id == waiter_id)
        return max(next(waits, _LONGEST_SLEEP), _SECOND)

    def renewed(self, lease: Lease) -> Self:
        slots = (
            it.but(until=lease.until) if it.holder == lease.holder else it for it in self.slots
        )
        return self.but(slots=tuple(slots))

    def released(self, holder: str, now: datetime) -> Self:
        if (slot := next((it for it in self.slots if it.holder == holder), None)) is None:
            return self
        seconds = (now - slot.since).total_seconds()
        if usual := self.slot_seconds:  # One very long download must not put the line to sleep.
            seconds = 0.7 * usual + 0.3 * min(seconds, 3 * usual)
        slots = tuple(it for it in self.slots if it is not slot)
        return self.but(slots=slots, slot_seconds=round(seconds, 2))

    def slowed(self, retry_after: timedelta, *, began_at: datetime, now: datetime) -> Self:
        """Answers a 429 with a pause and half the slots."""
        old, asked_until = self.slowdown_at(now), now + min(retry_after, LONGEST_PAUSE)
        if old and began_at <= old.at:  # The download began before the last cut, which covers it.
            is_longer = asked_until > old.paused_until + _SECOND / 2
            return self.but(slowdown=old.but(paused_until=asked_until)) if is_longer else self
        pauses = old.pauses if old else 0
        own_until = now + min(FIRST_PAUSE * 2 ** min(pauses, 16), LONGEST_OWN_PAUSE)
        slowdown = Slowdown(
            limit=ceil(old.limit / 2) if old else FIRST_SLOWED_LIMIT,
            at=now,
            paused_until=max(asked_until, own_until, old.paused_until if old else now),
            failing_since=(old and old.failing_since) or now,
            pauses=pauses + 1,
        )
        return self.but(slowdown=slowdown)

    def succeeded(self, now: datetime) -> Self:
        if (old := self.slowdown_at(now)) is None:
            return self.but(slowdown=None)
        slowdown = old.but(failing_since=None, pauses=0, successes=old.successes + 1)
        if slowdown.successes >= old.limit * SUCCESSES_PER_SLOT:
            slowdown = slowdown.but(limit=min(old.limit + 1, MAX_PARALLEL_DOWNLOADS), successes=0)
        return self.but(slowdown=slowdown)
