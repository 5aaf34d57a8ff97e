"""Changing and listing records. Every write is conditional on the record's revision."""

from collections.abc import Callable, Iterator
from typing import cast

from clipferry.steps.ports.errors import Conflict, Outage
from clipferry.steps.ports.platform import Listed, R, Table

MAX_CONFLICTS = 20  # Each conflict means that another writer succeeded, so this many are rare.
_LISTED_PER_PAGE = 1000


def update_record(table: Table, record: R, rule: Callable[[R], R]) -> R:
    """Stores what the rule makes of the record, and returns it.

    When another writer got there first, the rule is applied again to what they stored. So `record`
    may be a guess, which saves a read, provided that the rule changes it.
    """
    for _ in range(MAX_CONFLICTS):
        wanted = rule(record)
        if wanted == record:
            return record
        try:
            return table.save(wanted)
        except Conflict as conflict:
            record = cast(R | None, conflict.stored) or record.but(revision=None)
    raise Outage("contention")


def add_if_absent(table: Table, record: R) -> R:
    try:
        return table.save(record)
    except Conflict as conflict:
        if conflict.stored is None:
            raise Outage("contention") from None
        return cast(R, conflict.stored)


def all_listed(table: Table, name: str, *, after: str = "") -> Iterator[Listed]:
    while page := table.listed(name, after=after, limit=_LISTED_PER_PAGE):
        yield from page
        after = page[-1].position
