"""A stack's vital signs. Those that come from CloudWatch are None on the local stack."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from clipferry.adapters.machine import now
from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.jobs.tallies import SHARE_WINDOW, Counts
from clipferry.domain.operations import PAUSE_ID, Pause
from clipferry.steps.shared.totals import read_stats
from clipferry_ops.broadcasts import BroadcastStore
from clipferry_ops.connection import Connection, LocalConnection, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.logs import Search
from clipferry_ops.queues import Depth, QueueName
from clipferry_ops.records import open_table
from clipferry_ops.releases import ReleaseStore
from clipferry_ops.sites.health import HomeHealth, SiteHealth, read_sites
from clipferry_ops.sites.store import RuleStore

PROBE_WINDOW = timedelta(hours=2)

_AGE_WINDOW = timedelta(minutes=5)  # SQS reports once a minute, and a little late.


class QueueHealth(BaseModel):
    waiting: int
    taken: int
    oldest_seconds: float | None
    dead_letters: int


class Alarm(BaseModel):
    name: str
    since: datetime
    description: str


class DeliveredShare(BaseModel):
    delivered: int
    faults: int
    share: float | None

    @classmethod
    def of(cls, counts: Counts) -> Self:
        return cls(delivered=counts.delivered, faults=counts.faults, share=counts.share)


class Deliveries(BaseModel):
    recent_minutes: int
    recent: DeliveredShare
    today: DeliveredShare
    is_bad: bool
    """The recent share is bad, or today's is and no video has arrived to show recovery."""


class Health(BaseModel):
    stack: str
    queues: dict[QueueName, QueueHealth]
    deliveries: Deliveries
    alarms: list[Alarm] | None
    paused_since: datetime | None
    ytdlp: str
    bytes_uploaded_today: int
    broadcasts: dict[str, str]
    """The phase of each unfinished one, by id."""
    last_probe_at: datetime | None
    sites: list[SiteHealth]
    homes: list[HomeHealth]
    rules_error: str | None
    """Why the site rules could not be read. Only known video sites are then listed."""

    @property
    def is_well(self) -> bool:
        has_dead_letters = any(it.dead_letters for it in self.queues.values())
        has_site_down = any(it.is_recently_down for it in self.sites)
        return not (self.alarms or self.deliveries.is_bad or has_dead_letters or has_site_down)


def read_health(connection: Connection) -> Health:
    table, sqs = open_table(connection, now), connection.client("sqs")
    has_cloudwatch = not isinstance(connection, LocalConnection)
    ages = oldest_seconds(connection) if has_cloudwatch else {}
    queues = {}
    for queue in QueueName:
        depth = Depth.read(sqs, connection.resource(queue.logical_id))
        queues[queue] = QueueHealth(
            waiting=depth.waiting,
            taken=depth.taken,
            oldest_seconds=ages.get(queue) if depth.total else None,
            dead_letters=Depth.read(sqs, connection.resource(queue.dead_letters_id)).total,
        )
    pause, day = table.get(Pause, PAUSE_ID), table.get(DailyTotals, DailyTotals.of(now()).id)
    probes = Search("message", ["probe_passed"], now() - PROBE_WINDOW, "sender").run(connection)
    try:
        with aws_errors_explained():
            rules, rules_error = RuleStore(connection).rules(), None
    except CommandFailed as error:  # Whoever is on call may not be allowed to read the secrets.
        rules, rules_error = None, str(error)
    sites, homes = read_sites(table, rules, now())
    stats = read_stats(table, now())
    return Health(
        stack=connection.name,
        queues=queues,
        deliveries=Deliveries(
            recent_minutes=SHARE_WINDOW // timedelta(minutes=1),
            recent=DeliveredShare.of(stats.recent),
            today=DeliveredShare.of(stats.today),
            is_bad=stats.is_bad,
        ),
        alarms=firing_alarms(connection) if has_cloudwatch else None,
        paused_since=pause.since if pause and pause.is_on else None,
        ytdlp=ReleaseStore(connection).in_use(),
        bytes_uploaded_today=day.bytes_uploaded if day else 0,
        broadcasts={it.id: it.phase.value for it in BroadcastStore(connection).latest(ended=0)},
        last_probe_at=probes[-1].at if probes else None,
        sites=sites,
        homes=homes,
        rules_error=rules_error,
    )


def firing_alarms(connection: Connection) -> list[Alarm]:
    logical_ids = {name: logical_id for logical_id, name in connection.resources.items()}
    paginator = connection.client("cloudwatch").get_paginator("describe_alarms")
    return [
        Alarm(
            name=logical_ids[alarm["AlarmName"]],
            since=alarm["StateUpdatedTimestamp"],
            description=alarm.get("AlarmDescription", ""),
        )
        for alarm in paginator.paginate(StateValue="ALARM").search("MetricAlarms")
        if alarm["AlarmName"] in logical_ids
    ]


def oldest_seconds(connection: Connection) -> dict[QueueName, float]:
    def query(queue: QueueName) -> dict[str, object]:
        name = connection.resource(queue.logical_id).rpartition("/")[2]
        metric = {
            "Namespace": "AWS/SQS",
            "MetricName": "ApproximateAgeOfOldestMessage",
            "Dimensions": [{"Name": "QueueName", "Value": name}],
        }
        statistic = {"Metric": metric, "Period": 60, "Stat": "Maximum"}
        return {"Id": queue.value, "MetricStat": statistic}

    results = connection.client("cloudwatch").get_metric_data(
        MetricDataQueries=[query(queue) for queue in QueueName],
        StartTime=now() - _AGE_WINDOW,
        EndTime=now(),
        ScanBy="TimestampDescending",
    )["MetricDataResults"]
    return {QueueName(it["Id"]): it["Values"][0] for it in results if it["Values"]}
