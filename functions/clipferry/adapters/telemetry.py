"""Events as JSON log lines, and counts as CloudWatch's embedded metrics."""

import os
from functools import cache
from traceback import extract_tb

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from clipferry.steps.events import log


@cache
def logger() -> Logger:
    """Powertools' logger, through whose handler the steps' events go too."""
    powertools = Logger(utc=True, location=None)
    log.handlers = [powertools.registered_handler]
    log.setLevel("INFO")
    log.propagate = False
    return powertools


def count(metric: str, **dimensions: str) -> None:
    metrics = EphemeralMetrics()
    for name, value in {"stack": os.environ["STACK_NAME"], **dimensions}.items():
        metrics.add_dimension(name, value)
    metrics.add_metric(metric, MetricUnit.Count, 1)
    metrics.flush_metrics()


def describe(error: BaseException) -> dict[str, object]:
    """What and where, but not the error's message: it may quote a link, a title or the token."""
    frames = extract_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "stack": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
    }
