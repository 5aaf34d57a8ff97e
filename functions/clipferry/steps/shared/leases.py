"""Doing shared work once: use the cached result, or take the lease and make it, or wait."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Generic, TypeVar

from clipferry.domain.jobs.retries import lease_delay
from clipferry.domain.media.caches import Entry, Lease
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
        self._write(lambda entry: rule(entry).but(lease=None))

    def renew(self) -> None:
        lease = _lease(self._context, self._now)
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
    table: Table, entry: E, *, find: Callable[[E], T | None], context: MessageContext, now: Clock
) -> Iterator[Claim[E, T]]:
    """Finds an answer in the entry, or takes its lease until the block ends.

    Raises LeaseHeld if there is no answer and another function is making one.
    """
    answer: T | None = None

    def take(entry: E) -> E:
        nonlocal answer
        if (answer := find(entry)) is not None:
            return entry
        if entry.is_leased(now()):
            raise wait_for(entry, context)
        return entry.leased(_lease(context, now), now())

    entry = update_record(table, entry, take)
    claimed = Claim(table, entry, answer, context, now)
    if answer is not None:
        yield claimed
        return
    try:
        with context.keep_alive(claimed.renew):
            yield claimed
    finally:
        claimed.fill()


@contextmanager
def claim_any(
    table: Table, slots: Sequence[E], context: MessageContext, now: Clock
) -> Iterator[None]:
    """Holds the lease on the first free slot. Raises LeaseHeld if all are taken."""
    with ExitStack() as held:
        for slot in slots:
            with suppress(LeaseHeld):
                held.enter_context(
                    claim(table, slot, find=lambda _: None, context=context, now=now)
                )
                break
        else:
            raise wait_for(slots[0], context)
        yield


def wait_for(entry: Entry, context: MessageContext) -> LeaseHeld:
    return LeaseHeld(f"{entry.KIND}_leased", lease_delay(context.message_age))


def _lease(context: MessageContext, now: Clock) -> Lease:
    return Lease(holder=context.id, until=now() + context.lease_time)
