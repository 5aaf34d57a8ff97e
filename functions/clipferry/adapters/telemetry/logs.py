"""Events as JSON lines, each with the ids that tie it to its update."""

import hmac
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from traceback import extract_tb

from aws_lambda_powertools import Logger

from clipferry.adapters.telemetry.metrics import MetricsHandler
from clipferry.adapters.telemetry.traces import TraceContext, following
from clipferry.steps.shared.events import log, log_warning


class Bug(Exception):
    """Stands in for an error on its way to Lambda, which would print the error's message."""


@cache
def logger() -> Logger:
    """Powertools' logger, through whose handler the steps' events go too."""
    powertools = Logger(utc=True, location=None)
    log.handlers = [powertools.registered_handler, MetricsHandler()]
    log.setLevel("INFO")
    log.propagate = False
    return powertools


@contextmanager
def handling(trace: TraceContext | None = None, **keys: object) -> Iterator[None]:
    """Every line and queued message in the block belongs to this trace, or a new one."""
    trace = trace or TraceContext.new()
    with logger().append_context_keys(correlation_id=trace.trace_id, **keys), following(trace):
        try:
            yield
        except Exception as error:  # noqa: BLE001 - it is raised again, without its text.
            log_warning("invocation_failed", **describe(error))
            raise Bug(type(error).__name__) from None


def chat_hash(chat_id: int) -> str:
    """Keyed, since anyone could try every id against a plain hash."""
    key = os.environ["CHAT_HASH_KEY"].encode()
    return hmac.new(key, str(chat_id).encode(), "sha256").hexdigest()[:12]


def describe(error: BaseException) -> dict[str, object]:
    """What and where, but not the error's message: it may quote a link, a title or the token."""
    frames = extract_tb(error.__traceback__)
    return {
        "error": type(error).__name__,
        "stack": [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames],
    }
