"""The trace that follows one update through the functions, and the spans in it.

OpenTelemetry is imported only where a span is exported, and never by ingress: Telegram is waiting
for it. Ingress just begins the trace, and the worker reports its span.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from secrets import token_hex
from time import time
from typing import TYPE_CHECKING, Self

from pydantic import Field

from clipferry.domain.values import Value

if TYPE_CHECKING:
    from clipferry.adapters.telemetry.exporting import Exporter


class TraceContext(Value):
    """It travels in every queue message. Its trace id is the correlation id in the logs."""

    trace_id: str = Field(pattern="^[0-9a-f]{32}$")
    span_id: str | None = Field(default=None, pattern="^[0-9a-f]{16}$")
    received_at: float | None = None
    """When ingress got the update, if one began it."""

    @classmethod
    def new(cls) -> Self:
        return cls(trace_id=f"{int(time()):08x}{token_hex(12)}")  # X-Ray's ids begin with the time.

    @classmethod
    def of_update(cls) -> Self:
        return cls.new().but(span_id=token_hex(8), received_at=time())


# An instance handles one message at a time, and its heartbeat thread must see this too.
_traces: list[TraceContext] = []


def current_trace() -> TraceContext | None:
    return _traces[-1] if _traces else None


def seconds_since_update() -> float | None:
    trace = current_trace()
    return max(time() - trace.received_at, 0) if trace and trace.received_at else None


@contextmanager
def following(trace: TraceContext) -> Iterator[None]:
    _traces.append(trace)
    try:
        yield
    finally:
        _traces.pop()


@contextmanager
def invocation_span(name: str) -> Iterator[None]:
    """The parent of this function's other spans, and of those of the messages that it queues."""
    parent, span_id = current_trace() or TraceContext.new(), token_hex(8)
    try:
        with following(parent.but(span_id=span_id)), _span(name, parent, span_id, is_entry=True):
            yield
    finally:
        if exporter := _sampled_exporter():
            exporter.flush()  # Lambda freezes every thread once the handler returns.


@contextmanager
def span(name: str) -> Iterator[None]:
    """The name is fixed words: never a link or a title."""
    parent = current_trace()
    with _span(name, parent, token_hex(8), is_entry=False) if parent else nullcontext():
        yield


def report_ingress(trace: TraceContext, *, queued_at: float) -> None:
    if (exporter := _sampled_exporter()) and trace.span_id and trace.received_at:
        times = (trace.received_at, max(queued_at, trace.received_at))
        exporter.record("ingress", (trace.trace_id, None, trace.span_id), times, is_entry=True)


@contextmanager
def _span(name: str, parent: TraceContext, span_id: str, *, is_entry: bool) -> Iterator[None]:
    started_at, error = time(), None
    try:
        yield
    except Exception as raised:
        error = type(raised).__name__  # Not its message, which may quote anything.
        raise
    finally:
        if exporter := _sampled_exporter():
            ids = (parent.trace_id, parent.span_id, span_id)
            exporter.record(name, ids, (started_at, time()), is_entry=is_entry, error=error)


def _sampled_exporter() -> "Exporter | None":
    """Lambda runs X-Ray's daemon only for sampled invocations, and each queue passes on ingress's
    choice. A span of any other might arrive without its parent."""
    is_unsampled = "Sampled=0" in os.environ.get("_X_AMZN_TRACE_ID", "")
    return None if is_unsampled and os.environ.get("TRACES") == "xray" else _exporter()


@cache
def _exporter() -> "Exporter | None":
    destination = os.environ.get("TRACES", "off")
    daemon = os.environ.get("AWS_XRAY_DAEMON_ADDRESS", "")
    if destination == "off" or (destination == "xray" and not daemon):
        return None
    from clipferry.adapters.telemetry.exporting import Exporter

    return Exporter(destination, daemon)
