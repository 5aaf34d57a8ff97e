"""Who used the bot, how much, and at what cost. No index lists jobs by day, so this scans."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from clipferry.adapters.machine import now
from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import RECORD_LIFETIME
from clipferry.domain.jobs.tallies import Tally, midnight
from clipferry_ops import costs
from clipferry_ops.connection import Connection
from clipferry_ops.records import open_table, scan

COUNTS = ("links", "delivered", "failed", "delivered_bytes")
"""The bytes include known videos, which cost no upload."""
GROUPINGS = {"chats": "chat_id", "users": "user_id", "sites": "site"}
METHOD = (
    "The estimate prices each link's typical calls, its downloader time and its uploads, and the "
    "idle stack for as much of the period as it has existed, at us-east-1's list prices. It "
    "leaves out commands, broadcasts and taxes."
)


@dataclass
class Row:
    counts: Counter[str] = field(default_factory=Counter)
    dollars: float = 0

    def add(self, tally: Tally, dollars: float) -> None:
        self.counts.update({name: getattr(tally.counts, name) for name in COUNTS})
        self.dollars += dollars

    @property
    def data(self) -> dict[str, int]:
        return {name: self.counts[name] for name in COUNTS}


@dataclass
class Usage:
    start: datetime
    end: datetime
    total: Row = field(default_factory=Row)
    groups: dict[str, dict[object, Row]] = field(default_factory=dict)
    """For each of GROUPINGS, with the busiest first."""
    uploaded_bytes: dict[str, int] = field(default_factory=dict)
    """By day, oldest first."""
    dollars: dict[str, float] = field(default_factory=dict)
    unreadable_jobs: int = 0
    incomplete_before: datetime | None = None
    """Links sent before this may have expired uncounted, under a release that kept no tallies."""

    @property
    def data(self) -> dict[str, Any]:
        rows = {
            name: [{GROUPINGS[name]: key, **row.data} for key, row in group.items()]
            for name, group in self.groups.items()
        }
        shares = {
            name: {key: round(row.dollars, 6) for key, row in group.items()}
            for name, group in self.groups.items()
        }
        return {
            "start": self.start.isoformat(),
            "end": self.end.isoformat(),
            "total": self.total.data,
            **rows,
            "uploaded_bytes": self.uploaded_bytes,
            "dollars": {name: round(it, 6) for name, it in self.dollars.items()} | shares,
            "method": METHOD,
            "unreadable_jobs": self.unreadable_jobs,
            "incomplete_before": self.incomplete_before and self.incomplete_before.isoformat(),
        }


def read_usage(connection: Connection, start: datetime, end: datetime) -> Usage:
    """Counts the links that were sent in this time. Both ends are midnights in UTC."""
    usage, estimator = Usage(start, end), costs.Estimator(connection.parameters)
    groups: dict[str, dict[object, Row]] = {name: defaultdict(Row) for name in GROUPINGS}
    units: costs.Units = {}
    first_link_at, busy_hours = now(), set[int]()
    for tally in _tallies(connection):
        if tally is None:
            usage.unreadable_jobs += 1
            continue
        first_link_at = min(first_link_at, tally.created_at)
        if start <= tally.created_at < end:
            used = estimator.of_job(tally)
            units, dollars = costs.total(units, used), costs.dollars(used)
            busy_hours.add((tally.created_at - start) // timedelta(hours=1))
            usage.total.add(tally, dollars)
            for name, key in GROUPINGS.items():
                groups[name][getattr(tally, key)].add(tally, dollars)
    for name, group in groups.items():
        usage.groups[name] = dict(
            sorted(group.items(), key=lambda it: (-it[1].counts["links"], it[0]))
        )
    usage.uploaded_bytes = _uploaded_bytes(connection, start, end)

    # The daily totals also have repeated uploads, and those of the links that /forget has erased.
    uploads = costs.of_uploads(sum(usage.uploaded_bytes.values()))
    units |= {unit: max(amount, units.get(unit, 0)) for unit, amount in uploads.items()}
    began, ended = max(start, min(_created_at(connection), first_link_at)), min(end, now())
    counted_from = min(first_link_at, now() - RECORD_LIFETIME)
    if began < min(midnight(counted_from), ended):
        usage.incomplete_before = counted_from
    standing = estimator.standing(max(ended - began, timedelta()))
    metrics = costs.of_metrics(len(busy_hours))
    used = costs.total(units, metrics, standing)
    usage.dollars = {
        "total": costs.dollars(used),
        "links": costs.dollars(units),
        "metrics": costs.dollars(metrics),
        "standing": costs.dollars(standing),
        "with_free_tier": costs.dollars(used, free_months=(ended - start) / costs.MONTH),
    }
    return usage


def _created_at(connection: Connection) -> datetime:
    """The table is as old as its stack, and a local stack has one too."""
    answer = connection.client("dynamodb").describe_table(TableName=connection.resource("Table"))
    created_at: datetime = answer["Table"]["CreationDateTime"]
    return created_at


def _tallies(connection: Connection) -> Iterator[Tally | None]:
    """A stored job speaks for itself, since it may be unfinished, retried or never counted."""
    job_ids = set[str]()
    for job in scan(connection, Job):
        if job:
            job_ids.add(job.id)
        yield Tally.of(job) if job else None
    yield from (it for it in scan(connection, Tally) if it is None or it.id not in job_ids)


def _uploaded_bytes(connection: Connection, start: datetime, end: datetime) -> dict[str, int]:
    midnights = (start + timedelta(days=day) for day in range((end - start).days))
    ids = [DailyTotals.of(it).id for it in midnights]
    found = open_table(connection, now).get_many([(DailyTotals, it) for it in ids]).all(DailyTotals)
    return dict.fromkeys(ids, 0) | {day.id: day.bytes_uploaded for day in found}
