"""The video sites: which refuse us, and whose cookies have run out."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from clipferry.adapters.telemetry.metrics import METRICS, NAMESPACE
from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.sites.store import RuleStore
from clipferry_ops.sites.summaries import summarise

WINDOW = timedelta(hours=24)

_METRIC = METRICS["site_blocked"].name


def check_blocks(connection: Connection, logs: Path | None) -> Iterator[Finding]:
    """A local stack has no CloudWatch, but its `logs` hold the lines that would feed it."""
    since = datetime.now(UTC) - WINDOW
    blocks = +(_in_logs(logs, since) if logs else _in_cloudwatch(connection, since))
    for site, count in blocks.most_common():
        fix = (
            "Run `clipferry home run` on a machine at home. If that is not enough, run "
            f"`clipferry site set {site}` with `--proxy -` or `--cookies FILE`."
        )
        if site == "other":  # A metric's dimension names only known sites.
            fix = "Find site_blocked in the downloader's log, and `clipferry trace` its job."
        yield warn("blocked sites", f"Refusals by {site} in 24 hours: {count}.", fix)
    if not blocks:
        yield ok("blocked sites", "None in 24 hours.")


def check_rules(connection: Connection) -> Iterator[Finding]:
    troubled = [it for it in map(summarise, RuleStore(connection).all()) if it.warnings]
    for summary in troubled:
        site, jars = summary.site, summary.jars
        text = f"{site}: {' '.join(summary.warnings)}"
        if not jars or summary.is_unreadable:
            yield fail("site rules", text, f"Run `clipferry site remove {site}`, and set it again.")
        else:
            level = fail if all(len(jar.expired) == jar.count for jar in jars) else warn
            yield level("cookies", text, f"Run `clipferry site set {site} --cookies FILE`.")
    if not troubled:
        yield ok("cookies", "None has expired, or is about to.")


def _in_cloudwatch(connection: Connection, since: datetime) -> Counter[str]:
    cloudwatch = connection.client("cloudwatch")
    pages = cloudwatch.get_paginator("list_metrics").paginate(
        Namespace=NAMESPACE,
        MetricName=_METRIC,
        Dimensions=[{"Name": "stack", "Value": connection.name}],
    )
    blocks: Counter[str] = Counter()
    for metric in pages.search("Metrics"):
        if site := {it["Name"]: it["Value"] for it in metric["Dimensions"]}.get("site"):
            answer = cloudwatch.get_metric_statistics(
                Namespace=NAMESPACE,
                MetricName=_METRIC,
                Dimensions=metric["Dimensions"],
                StartTime=since,
                EndTime=since + WINDOW,
                Period=3600,
                Statistics=["Sum"],
            )
            blocks[site] = round(sum(point["Sum"] for point in answer["Datapoints"]))
    return blocks


def _in_logs(folder: Path, since: datetime) -> Counter[str]:
    blocks: Counter[str] = Counter()
    for path in folder.glob("*.log"):
        with path.open(errors="replace") as lines:
            for line in filter(lambda line: _METRIC in line, lines):
                with suppress(ValueError, KeyError, TypeError):  # Half a line, or the total.
                    record = json.loads(line)
                    if record["_aws"]["Timestamp"] >= since.timestamp() * 1000:
                        blocks[record["site"]] += 1
    return blocks
