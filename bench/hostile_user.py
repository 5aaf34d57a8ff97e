"""What one hostile user does to a bystander's wait and to the bill, in virtual time."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bench.report import Options, Section, percentile, verdict
from clipferry_ops.prices import PRICES, UNITS
from clipferry_ops.template import Template
from tests.simulation.hostility import bystanders, hostile_day

MOST_DOLLARS_A_DAY = 1

_MB, _GB = 10**6, 10**9
_LOG_BYTES = 2000  # For each invocation, with its metrics and Lambda's own lines.
_FUNCTIONS = {"updates": "Worker", "downloads": "Downloader", "outbound": "Sender"}
_CALLS = {
    "Table.save": UNITS["PutItem"],
    "Table.get": UNITS["GetItem"],
    "Table.get_many": {"DynamoDB read units": 20},  # The worker reads all of a user's open jobs.
    "Blobs.put": UNITS["PutObject"],
    "Blobs.get": UNITS["GetObject"],
    **{f"Queue.{it}": {"SQS requests": 1} for it in ("send", "hide", "delete")},
}
# Each day stays just under a share for as long as it can, and then overdraws it in all lanes.
_DRIPS = [{"fetch_seconds": 585}] * 6 + [{"fetch_seconds": 800}]
_HUGE = {"size_bytes": 50 * _MB, "parts": 10, "items": 2, "fetch_seconds": 5}
_DAYS: dict[str, tuple[list[Any], dict[str, Any]]] = {
    "drips, just over the least speed": (_DRIPS, {}),
    "endless videos": ([{"size_bytes": 100 * _GB, "fetch_seconds": 20}], {}),
    "posts of 1 GB": ([_HUGE | {"items": 1}] * 3 + [_HUGE], {}),
    "small videos": ([{}], {}),
    "a site that times out": ([{}], {"hang_seconds": 20}),
    "a site that answers 429": ([{}], {"most_at_once": 0}),
    "drips, then slow, huge posts": (
        [{"fetch_seconds": 580}] * 6 + [_HUGE | {"items": 3, "fetch_seconds": 260}],
        {},
    ),
}


def run(options: Options) -> Section:
    logging.disable(logging.WARNING)
    try:
        rows = [*_waits(options.seed)]
    finally:
        logging.disable(logging.NOTSET)
    columns = ("Scale", "downloaders held", "p95 when idle", "beside that user", "target")
    return Section("A bystander beside a hostile user, in virtual time", columns, rows)


def worst_days(seed: int) -> tuple[list[str], float]:
    """A line for each way to run up the bill with the defaults, and what the worst one costs."""
    logging.disable(logging.WARNING)
    try:
        days = {
            name: hostile_day(traits, seed=seed, **server)
            for name, (traits, server) in _DAYS.items()
        }
    finally:
        logging.disable(logging.NOTSET)
    lines = [
        f"{name}: {day.seconds['downloads']:.0f} s of downloaders, {day.fetched_bytes / _GB:.1f} GB"
        f" fetched, {day.stored_bytes / _GB:.1f} GB sent, ${_dollars(day):.2f}"
        for name, day in days.items()
    ]
    return lines, max(map(_dollars, days.values()))


def _waits(seed: int) -> Iterator[tuple[str, ...]]:
    for scale in ("standard", "small"):
        idle, beside = (bystanders(scale=scale, is_attacked=it, seed=seed) for it in (False, True))
        calm, stressed = percentile(idle.seconds, 95), percentile(beside.seconds, 95)
        target = verdict("At most twice", stressed <= 2 * calm)
        yield scale, str(beside.most_held), f"{calm:.2f} s", f"{stressed:.2f} s", target


def _dollars(day: Any) -> float:
    usage: defaultdict[str, float] = defaultdict(float)
    for call, units in _CALLS.items():
        for unit, each in units.items():
            usage[unit] += day.calls[call] * each
    template = Template.load()
    functions = template.resources("AWS::Serverless::Function")
    for queue, name in _FUNCTIONS.items():
        function = functions[f"{name}Function"]
        disk_mb = function.get("EphemeralStorage", {"Size": 512})["Size"] - 512
        memory_mb = int(template.resolve(function["MemorySize"]))
        usage["Lambda GB-seconds"] += day.seconds[queue] * memory_mb / 1024
        usage["Lambda disk GB-seconds"] += day.seconds[queue] * disk_mb / 1024
    for unit in ("Lambda requests", "SQS requests", "X-Ray traces"):
        usage[unit] += day.invocations.total()
    usage["HTTP API requests"] = day.invocations["updates"]
    usage["logs GB"] = day.invocations.total() * _LOG_BYTES / _GB
    usage["egress GB"] = day.stored_bytes / _GB
    usage["S3 GB-months"] = day.stored_bytes / _GB / 2  # Kept for 15 days.
    return sum(amount * PRICES[unit].dollars for unit, amount in usage.items())
