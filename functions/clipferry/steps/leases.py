"""Doing shared work once: use the cached result, or take the lease and make it, or wait."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Generic, TypeVar

from clipferry.domain.caches import Entry, Lease
from clipferry.domain.retries import lease_delay
from clipferry.steps.errors import LeaseHeld, Outage
from clipferry.steps.events import warn
from clipferry.steps.ports import Clock, Table, Turn
from clipferry.steps.records import change

E = TypeVar("E", bound=Entry)


class Claim(Generic[E]):
    """An entry that either has a good result, or is ours to fill."""

    def __init__(self, table: Table, entry: E, turn: Turn, now: Clock) -> None:
        self.entry = entry
        self._table, self._turn, self._now = table, turn, now

    def fill(self, **result: object) -> None:
        """Stores the result and gives the lease back. Does nothing for one who lost the lease."""
        self._write(lambda entry: entry.but(lease=None, **result))

    def renew(self) -> None:
        lease = _lease(self._turn, self._now)
        self._write(lambda entry: entry.but(lease=lease))

    def _write(self, rule: Callable[[E], E]) -> None:
        try:
            self.entry = change(
                self._table,
                self.entry,
                lambda entry: rule(entry) if entry.is_held_by(self._turn.id) else entry,
            )
        except Outage as outage:
            # The job has its own copy of the result, and the lease will run out by itself.
            warn("cache_write_failed", kind=self.entry.KIND, reason=outage.reason)


@contextmanager
def claim(
    table: Table, entry: E, *, is_good: Callable[[E], bool], turn: Turn, now: Clock
) -> Iterator[Claim[E]]:
    """Raises LeaseHeld if another is at work. However the block ends, the lease is given back."""

    def take(entry: E) -> E:
        if is_good(entry):
            return entry
        if entry.is_leased(now()):
            raise wait_for(entry, turn)
        return entry.leased(_lease(turn, now), now())

    claimed = Claim(table, change(table, entry, take), turn, now)
    if not claimed.entry.is_held_by(turn.id):
        yield claimed
        return
    try:
        with turn.keep_alive(claimed.renew):
            yield claimed
    finally:
        claimed.fill()


@contextmanager
def claim_any(table: Table, slots: Sequence[E], turn: Turn, now: Clock) -> Iterator[None]:
    """Holds the lease on one of these. Raises LeaseHeld if all are taken."""
    with ExitStack() as held:
        for slot in slots:
            with suppress(LeaseHeld):
                held.enter_context(claim(table, slot, is_good=lambda _: False, turn=turn, now=now))
                break
        else:
            raise wait_for(slots[0], turn)
        yield


def wait_for(entry: Entry, turn: Turn) -> LeaseHeld:
    return LeaseHeld(f"{entry.KIND}_leased", lease_delay(turn.message_age))


def _lease(turn: Turn, now: Clock) -> Lease:
    return Lease(holder=turn.id, until=now() + turn.lease_time)
