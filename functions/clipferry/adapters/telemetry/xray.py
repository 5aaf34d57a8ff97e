"""Spans as segment documents, to the X-Ray daemon that runs beside a traced function.

A datagram each: no call to AWS, no wait, and no collector, for which the layers have no room.
"""

import json
import socket
from collections.abc import Sequence
from contextlib import suppress

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.trace import SpanKind

_HEADER = '{"format": "json", "version": 1}\n'


class XRayExporter(SpanExporter):
    def __init__(self, daemon_address: str) -> None:
        host, _, port = daemon_address.rpartition(":")
        self._address = (host, int(port))
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            with suppress(OSError):
                self._socket.sendto((_HEADER + json.dumps(_segment(span))).encode(), self._address)
        return SpanExportResult.SUCCESS


def _segment(span: ReadableSpan) -> dict[str, object]:
    assert span.context is not None
    trace_id = f"{span.context.trace_id:032x}"
    segment: dict[str, object] = {
        "name": span.name,
        "id": f"{span.context.span_id:016x}",
        "trace_id": f"1-{trace_id[:8]}-{trace_id[8:]}",
        "start_time": (span.start_time or 0) / 1e9,
        "end_time": (span.end_time or 0) / 1e9,
        "annotations": {"stack": span.resource.attributes["service.name"]},
    }
    if span.parent:
        segment["parent_id"] = f"{span.parent.span_id:016x}"
        # X-Ray drops a subsegment without a parent, so such a span goes as a segment.
        if span.kind is SpanKind.INTERNAL:
            segment["type"] = "subsegment"
    if error := (span.attributes or {}).get("error.type"):
        segment |= {"error": True, "metadata": {"default": {"error": error}}}
    return segment
