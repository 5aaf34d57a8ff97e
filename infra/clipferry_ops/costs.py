"""Estimates the AWS bill from what the jobs record, the template's sizes and list prices.

It leaves out commands, broadcasts, waits in a queue, taxes and proxies. It takes every download for
one on Lambda, although a home downloader's time is free.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from clipferry.domain.jobs.tallies import Tally
from clipferry_ops.prices import PRICES
from clipferry_ops.queues import QueueName
from clipferry_ops.template import Template

Units = dict[str, float]
"""Amounts, by their names in PRICES."""

MONTH = timedelta(days=30)
_GB = 1e9
_STORED_MONTHS = 0.5  # S3 keeps a video for 15 days.
_UNTIMED_ATTEMPT_SECONDS = 5  # An assumption for failed attempts, and for jobs of format 1.

# These are round figures, from the calls of a known link and a new one on the local stack.
_LINK = {
    "HTTP API requests": 1,
    "Lambda requests": 3,
    "Lambda GB-seconds": 0.2,
    "SQS requests": 6,
    "DynamoDB write units": 25,
    "DynamoDB read units": 20,
    "logs GB": 4000 / _GB,
    "X-Ray traces": 3,
}
_ATTEMPT = {
    "Lambda requests": 2,
    "Lambda GB-seconds": 0.6,  # The sender's, for the status and the upload.
    "SQS requests": 11,
    "DynamoDB write units": 45,
    "DynamoDB read units": 20,
    "S3 writes": 1,
    "S3 reads": 1,
    "logs GB": 4000 / _GB,
    "X-Ray traces": 2,
}
_IDLE_MINUTE = {
    "Lambda requests": 1.5,
    "Lambda GB-seconds": 0.4,
    "SQS requests": 15 * len(QueueName),  # Lambda polls a queue with five waits of 20 s at once.
    "DynamoDB read units": 6,
    "logs GB": 3000 / _GB,
    "X-Ray traces": 0.5,
}
# These are round figures, chosen so that the idle month comes near the benchmark's.
_PROBE = {
    "HTTP API requests": 1,
    "Lambda requests": 5,
    "Lambda GB-seconds": 1.3,
    "SQS requests": 9,
    "DynamoDB write units": 3,
    "DynamoDB read units": 2,
    "KMS requests": 4,
    "logs GB": 4000 / _GB,
    "X-Ray traces": 1,
}
_IDLE_METRICS = 2  # ProbeSeconds and WebhookBacklog.
_METRICS_IN_USE = 8  # An assumption. A series is billed only for the hours in which it has data.


class Estimator:
    def __init__(self, parameters: Mapping[str, str]) -> None:
        template = Template.load()
        self._template = replace(template, parameters={**template.parameters, **parameters})
        self._downloader_gb = int(self._template.parameters["MaxMemoryMb"]) / 1024

    def of_job(self, tally: Tally) -> Units:
        attempts, timed = tally.download_attempts, tally.download_seconds
        seconds = timed + max(attempts - bool(timed), 0) * _UNTIMED_ATTEMPT_SECONDS
        uploaded_bytes = tally.counts.delivered_bytes if attempts else 0
        return total(
            _LINK,
            _times(attempts, _ATTEMPT),
            {"Lambda GB-seconds": seconds * self._downloader_gb},
            of_uploads(uploaded_bytes),
        )

    def standing(self, span: timedelta) -> Units:
        """What the stack uses in this time even if nobody writes to the bot."""
        alarms = self._template.resources("AWS::CloudWatch::Alarm").values()
        monthly = {
            "alarm metrics": sum(
                sum("MetricStat" in it for it in alarm.get("Metrics", [])) or 1 for alarm in alarms
            ),
            "custom metrics": _IDLE_METRICS,
            "dashboards": len(self._template.resources("AWS::CloudWatch::Dashboard")),
        }
        minutes = span / timedelta(minutes=1)
        probe_minutes = int(self._template.parameters["ProbeMinutes"])
        probes = minutes / probe_minutes if probe_minutes else 0
        return total(
            _times(minutes, _IDLE_MINUTE), _times(probes, _PROBE), _times(span / MONTH, monthly)
        )


def of_metrics(busy_hours: int) -> Units:
    """The series that only links bring about, for this many hours in which a link was sent."""
    return {"custom metrics": _METRICS_IN_USE * timedelta(hours=busy_hours) / MONTH}


def of_uploads(size_bytes: int) -> Units:
    return {"egress GB": size_bytes / _GB, "S3 GB-months": size_bytes / _GB * _STORED_MONTHS}


def total(*parts: Mapping[str, float]) -> Units:
    units: Units = defaultdict(float)
    for part in parts:
        for unit, amount in part.items():
            units[unit] += amount
    return units


def dollars(units: Mapping[str, float], *, free_months: float = 0) -> float:
    """`free_months` is how much of the monthly free tier goes toward them."""
    return sum(
        max(amount - free_months * PRICES[unit].free, 0) * PRICES[unit].dollars
        for unit, amount in units.items()
    )


def _times(factor: float, units: Mapping[str, float]) -> Units:
    return {unit: factor * amount for unit, amount in units.items()}
