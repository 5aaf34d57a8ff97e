"""Doing shared work once: use the cached result, or take the lease and make it, or wait."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from clipferry.domain.jobs.retries import lease_delay
from clipferry.domain.leases import Entry, Lease
from clipferry.steps.ports.errors import LeaseHeld, Outage
from clipferry.steps.ports.platform import Clock, MessageContext, Table
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record

E = TypeVar("E", bound=Entry)
T = TypeVar("T")


class Claim(Generic[E, T]):
    """A cache entry with the answer found in it. If `answer` is None, we hold the entry's lease."""

    def __init__(
        self, table: Table, entry: E, answer: T | None, context: MessageContext, now: Clock
    ) -> None:
        self.entry, self.answer = entry, answer
        self._table, self._context, self._now = table, context, now

    def fill(self, rule: Callable[[E], E] = lambda entry: entry) -> None:
        """Changes the entry and releases its lease. Does nothing if we no longer hold the lease."""
        self._write(lambda entry: rule(entry).released())

    def change(self, rule: Callable[[E], E]) -> None:
        """Changes the entry and keeps its lease."""
        self._write(rule)

    def renew(self) -> None:
        lease = new_lease(self._context, self._now)
        self._write(lambda entry: entry.leased(lease, self._now()))

    def _write(self, rule: Callable[[E], E]) -> None:
        try:
            self.entry = update_record(
                self._table,
                self.entry,
                lambda entry: rule(entry) if entry.is_held_by(self._context.id) else entry,
            )
        except Outage as outage:
            # The job has its own copy of the result, and the lease will run out by itself.
            log_warning("cache_write_failed", kind=self.entry.KIND, reason=outage.reason)


@contextmanager
def claim(
    table: Table,
    entry: E,
    *,
    find: Callable[[E], T | None],
    context: MessageContext,
    now: Clock,
    before_taking: Callable[[E], None] = lambda entry: None,
    before_waiting: Callable[[E], E] = lambda entry: entry,
) -> Iterator[Claim[E, T]]:
    """Finds an answer in the entry, or takes its lease until the block ends.

    Raises LeaseHeld if there is no answer and another function is making one. `before_taking` is
    shown an entry whose lease is free, and can raise Defer to leave it so. `before_waiting` may
    change an entry whose lease is held.
    """
    answer: T | None = None
    is_held = False

    def take(entry: E) -> E:
        nonlocal answer, is_held
        if (answer := find(entry)) is not None:
            return entry
        if is_held := entry.is_leased(now()):
            return before_waiting(entry)
        before_taking(entry)
        return entry.leased(new_lease(context, now), now())

    entry = update_record(table, entry, take)
    claimed = Claim(table, entry, answer, context, now)
    if answer is not None:
        yield claimed
        return
    if is_held:
        raise wait_for(entry, context)
    try:
        with context.keep_alive(claimed.renew):
            yield claimed
    finally:
        claimed.fill()


def wait_for(entry: Entry, context: MessageContext) -> LeaseHeld:
    return LeaseHeld(f"{entry.KIND}_leased", lease_delay(context.message_age))


def new_lease(context: MessageContext, now: Clock) -> Lease:
    return Lease(holder=context.id, until=now() + context.lease_time)
