"""Which events are metrics. They are printed in CloudWatch's embedded format: no call is made."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from clipferry.adapters.telemetry.traces import seconds_since_update
from clipferry.domain.failures import Reason

NAMESPACE = "clipferry"


@dataclass(frozen=True)
class Metric:
    name: str
    unit: MetricUnit = MetricUnit.Count
    field: str | None = None
    """Holds the value. Without one it is 1, or for seconds the time since the update came."""
    dimension: str | None = None
    """A field too. Each of its values is billed, so they must come from a short list."""


METRICS = {
    "reply_sent": Metric("ReplySeconds", MetricUnit.Seconds),
    "video_sent": Metric("VideoSeconds", MetricUnit.Seconds),
    "job_begun": Metric("JobsBegun"),
    "job_finished": Metric("JobsFinished"),
    "job_failed": Metric("Errors", dimension="type"),
    "message_failed": Metric("Errors", dimension="type"),
    "update_unreadable": Metric("UnreadableUpdates"),
    "telegram_flood_wait": Metric("FloodWaits", dimension="method"),
    "telegram_retry": Metric("Retries", dimension="method"),
    "cache_hit": Metric("CacheHits"),
    "fetched": Metric("BytesFetched", MetricUnit.Bytes, "size_bytes"),
    "uploaded": Metric("BytesUploaded", MetricUnit.Bytes, "size_bytes"),
    "chat_active": Metric("ActiveChats"),
    "command": Metric("Commands", dimension="command"),
    "site_blocked": Metric("SiteBlocked", dimension="site"),
    "site_down": Metric("SiteDown"),
    "extractor_broken": Metric("ExtractorBroken", dimension="site"),
    "profile_broken": Metric("ProfileBroken", dimension="site"),
    "updater_failed": Metric("UpdaterFailed"),
    "release_fell_back": Metric("ReleaseFellBack"),
    "webhook_checked": Metric("WebhookBacklog", field="pending"),
    "probe_passed": Metric("ProbeSeconds", MetricUnit.Seconds, "seconds"),
    "setup_awaited": Metric("ProbeSeconds", MetricUnit.Seconds, "seconds"),
    "message_waiting": Metric("WaitSeconds", MetricUnit.Seconds, "seconds", dimension="consumer"),
}
# The delivered share is Delivered / (Delivered + Faults). Neither counts a bad link.
DELIVERED, FAULTS = Metric("Delivered"), Metric("Faults")
# An alarm cannot add up a dimension's values, so these are also counted without it.
_ALSO_IN_TOTAL = ("SiteBlocked", "ExtractorBroken")


class MetricsHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for metric in _metrics_of(record):
            self._count(metric, record)

    def _count(self, metric: Metric, record: logging.LogRecord) -> None:
        value: float | None = 1
        if metric.field:
            value = getattr(record, metric.field)
        elif metric.unit is MetricUnit.Seconds:
            value = seconds_since_update()
        if value is None:  # No update led to it.
            return
        if metric.dimension:
            _print(metric, value, **{metric.dimension: str(getattr(record, metric.dimension))})
        if not metric.dimension or metric.name in _ALSO_IN_TOTAL:
            _print(metric, value)


def _metrics_of(record: logging.LogRecord) -> Iterator[Metric]:
    if record.msg in METRICS:
        yield METRICS[record.msg]
    match record.msg, vars(record):
        case "job_finished", {"is_delivered": True}:
            yield DELIVERED
        case "job_failed", {"is_excused": True}:
            pass
        case "job_failed" | "job_refused", {"reason": Reason(is_fault=True)}:
            yield FAULTS
        case "job_held_up" | "request_lost", _:  # An outage or a bug need not end any job.
            yield FAULTS


def _print(metric: Metric, value: float, **dimensions: str) -> None:
    # With a service, Powertools would add it as a dimension, and split a metric by function.
    metrics = EphemeralMetrics(namespace=NAMESPACE, service="")
    for name, text in {"stack": os.environ["STACK_NAME"], **dimensions}.items():
        metrics.add_dimension(name, text)
    metrics.add_metric(metric.name, metric.unit, value)
    metrics.flush_metrics()
