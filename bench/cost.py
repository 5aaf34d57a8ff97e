"""The bill: measured calls, durations and log bytes, the template's sizes, and list prices."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from bench.hostile_user import MOST_DOLLARS_A_DAY, worst_days
from bench.report import Options, Section, verdict
from bench.rig import HTTP, Rig, running_rig
from clipferry_ops.prices import PRICES, UNITS
from clipferry_ops.template import Template
from tests.support.stack import wait_until

Usage = defaultdict[str, float]

MINUTES_A_MONTH = 43_200
VIDEO_GB = 0.005
# What loopback does not take: assumptions, in seconds.
SITE_SECONDS, UPLOAD_SECONDS, TELEGRAM_CALL_SECONDS, UPDATER_SECONDS = 3, 1, 0.15, 1
POLLS_A_MINUTE = 15  # For each queue: five pollers, each waiting 20 s.
IDLE_METRICS = 2  # ProbeSeconds and WebhookBacklog.
_ROUNDS = 10

_TEMPLATE = Template.load()
_FUNCTIONS = _TEMPLATE.resources("AWS::Serverless::Function")


def run(options: Options) -> Section:
    with running_rig(options.folder) as rig:
        _minute(rig)  # The scheduler counts the warm-up's jobs before anything is measured.
        asks = [partial(_ask, rig, rig.new_video()) for _ in range(_ROUNDS)]
        new, known = _measure(rig, asks), _measure(rig, asks)
        probe = _measure(rig, [partial(_probe, rig, number) for number in range(1, _ROUNDS + 1)])
        minute = _measure(rig, [partial(_minute, rig)] * _ROUNDS)

    _run(new, "Downloader", SITE_SECONDS)
    _run(new, "Sender", UPLOAD_SECONDS + 2 * TELEGRAM_CALL_SECONDS)
    new["egress GB"], new["S3 GB-months"] = VIDEO_GB, VIDEO_GB / 2  # Kept for 15 days.
    for usage in (known, probe):
        _run(usage, "Sender", TELEGRAM_CALL_SECONDS)
    idle = _idle_month(probe, minute)

    columns = [_dollars(idle), _dollars(idle, is_free_tier=True)]
    columns += [_dollars(_times(1000, it)) for it in (new, known)]
    totals = [sum(column.values()) for column in columns]
    rows = [(name, *(f"${it[name]:.3f}" for it in columns)) for name in PRICES]
    days, worst = worst_days(options.seed)
    notes = [
        verdict("Idle under $10", totals[0] < 10),
        verdict("Under $2", totals[1] < 2),
        "One hostile user's links in a day, in virtual time:",
        *(f"  {line}" for line in days),
        verdict("At most $1 a day", worst <= MOST_DOLLARS_A_DAY),
    ]
    return Section(
        "The bill",
        ("", "idle month", "with the free tier", "1,000 new 5 MB videos", "1,000 known"),
        [*rows, ("total", *(f"${it:.3f}" for it in totals))],
        "\n".join(notes),
    )


def _measure(rig: Rig, acts: Sequence[Callable[[], object]]) -> Usage:
    """What one of these acts uses, on average."""
    calls, log = rig.settled_usage()[0], set(rig.stack.log().splitlines())
    for act in acts:
        act()
    usage: Usage = defaultdict(float)
    for (_, operation), count in (rig.settled_usage()[0] - calls).items():
        for unit, each in UNITS.get(operation, {}).items():
            usage[unit] += count * each
    for line in set(rig.stack.log().splitlines()) - log:
        usage["logs GB"] += len(line) / 1e9
        event = json.loads(line)
        if "duration_ms" in event:
            usage["Lambda requests"] += 1
            usage["logs GB"] += 400 / 1e9  # Lambda's own three lines.
            _run(usage, event["handler"].title(), event["duration_ms"] / 1000)
            is_ingress = event["handler"] == "ingress"
            usage["HTTP API requests"] += is_ingress
            usage["X-Ray traces"] += 1 + is_ingress  # Lambda's for each, and ours for the update.
    return _times(1 / len(acts), usage)


def _ask(rig: Rig, link: object) -> None:
    """The scheduler counts each ended job, which is the link's cost and not an idle minute's."""
    rig.ask_for_video(link)
    _minute(rig)


def _probe(rig: Rig, number: int) -> None:
    rig.stack.post({"update_id": -number, "clipferry_probe": datetime.now(UTC).isoformat()})
    wait_until(lambda: rig.stack.log().count('"probe_passed"') == number)


def _minute(rig: Rig) -> None:
    HTTP.post(f"{rig.stack.description['schedules_url']}/SchedulerFunction").raise_for_status()


def _idle_month(probe: Usage, minute: Usage) -> Usage:
    _run(minute, "Scheduler", 2 * TELEGRAM_CALL_SECONDS)
    minute["Lambda requests"] += 1
    minute["SQS requests"] += POLLS_A_MINUTE * sum(1 for _ in _sources())
    _run(probe, "Updater", UPDATER_SECONDS)  # It runs as often as the probe.
    probe["Lambda requests"] += 1
    probe["KMS requests"] += 4  # By then every function's copy of a secret is old.

    month = _times(MINUTES_A_MONTH, minute)
    for unit, amount in probe.items():
        month[unit] += amount * MINUTES_A_MONTH / int(_TEMPLATE.parameters["ProbeMinutes"])
    for alarm in _TEMPLATE.resources("AWS::CloudWatch::Alarm").values():
        month["alarm metrics"] += sum("MetricStat" in it for it in alarm.get("Metrics", [])) or 1
    month["custom metrics"] = IDLE_METRICS
    month["dashboards"] = len(_TEMPLATE.resources("AWS::CloudWatch::Dashboard"))
    return month


def _sources() -> Iterator[object]:
    for function in _FUNCTIONS.values():
        yield from (it for it in function["Events"].values() if it["Type"] == "SQS")


def _run(usage: Usage, function: str, seconds: float) -> None:
    memory_mb = int(_TEMPLATE.resolve(_FUNCTIONS[f"{function}Function"]["MemorySize"]))
    usage["Lambda GB-seconds"] += seconds * memory_mb / 1024


def _times(factor: float, usage: Usage) -> Usage:
    return defaultdict(float, {unit: factor * amount for unit, amount in usage.items()})


def _dollars(usage: Usage, *, is_free_tier: bool = False) -> dict[str, float]:
    return {
        unit: max(usage[unit] - is_free_tier * price.free, 0) * price.dollars
        for unit, price in PRICES.items()
    }
