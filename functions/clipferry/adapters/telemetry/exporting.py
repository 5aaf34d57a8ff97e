"""Spans through the OpenTelemetry SDK, to X-Ray or to an OTLP endpoint."""

import logging
import os
from contextlib import suppress
from threading import Lock
from urllib.parse import unquote

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator

from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.telemetry.xray import XRayExporter
from clipferry.steps.ports.errors import Outage

_EXPORT_SECONDS = 1  # A collector that is down must not hold a chat up for longer.

logging.getLogger("opentelemetry").setLevel("CRITICAL")  # It quotes the collector's answers.


class _GivenIds(IdGenerator):
    """A span's id is on a queue before the span is recorded, so the SDK cannot choose it."""

    trace_id = span_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.span_id


class Exporter:
    def __init__(self, destination: str, daemon: str) -> None:
        exporter = XRayExporter(daemon) if destination == "xray" else _otlp_exporter(destination)
        self._ids, self._lock = _GivenIds(), Lock()
        self._provider = TracerProvider(
            sampler=sampling.ALWAYS_ON,
            resource=Resource({"service.name": os.environ["STACK_NAME"]}),
            id_generator=self._ids,
        )
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("clipferry")

    def record(
        self,
        name: str,
        ids: tuple[str, str | None, str],
        times: tuple[float, float],
        *,
        is_entry: bool,
        error: str | None = None,
    ) -> None:
        """The ids are the trace's, the parent's and the span's own, in hexadecimal."""
        trace_id, parent_id, span_id = (int(it or "0", 16) for it in ids)
        # With a parent id of 0 the context is invalid, which makes the span a root.
        above = trace.NonRecordingSpan(trace.SpanContext(trace_id, parent_id, is_remote=is_entry))
        with self._lock:
            self._ids.trace_id, self._ids.span_id = trace_id, span_id
            span = self._tracer.start_span(
                name,
                context=trace.set_span_in_context(above),
                kind=trace.SpanKind.SERVER if is_entry else trace.SpanKind.INTERNAL,
                start_time=int(times[0] * 1e9),
            )
        if error:
            span.set_attribute("error.type", error)
            span.set_status(trace.StatusCode.ERROR)
        span.end(int(times[1] * 1e9))

    def flush(self) -> None:
        self._provider.force_flush(_EXPORT_SECONDS * 1000)


def _otlp_exporter(url: str) -> SpanExporter:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    written = ""
    with suppress(Outage):  # Most collectors need no headers, and then there is no such parameter.
        written = SsmSecret(os.environ["OTLP_HEADERS_NAME"]).get()
    pairs = (pair.partition("=") for pair in written.split(",") if pair)
    headers = {name.strip(): unquote(value.strip()) for name, _, value in pairs}
    return OTLPSpanExporter(endpoint=url, headers=headers, timeout=_EXPORT_SECONDS)
