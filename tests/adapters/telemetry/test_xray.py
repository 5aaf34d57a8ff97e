import json
import re
import socket
from contextlib import suppress

import pytest

from clipferry.adapters.telemetry import traces


@pytest.fixture
def daemon(monkeypatch):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(10)
        monkeypatch.setenv("TRACES", "xray")
        monkeypatch.setenv("AWS_XRAY_DAEMON_ADDRESS", "{}:{}".format(*listener.getsockname()))
        traces._exporter.cache_clear()
        yield listener
        traces._exporter.cache_clear()


def test_spans_reach_the_daemon_as_linked_segments_without_an_errors_text(daemon):
    trace = traces.TraceContext.of_update()
    with traces.following(trace), traces.invocation_span("worker"):
        traces.report_ingress(trace, queued_at=trace.received_at + 0.01)
        with suppress(KeyError), traces.span("call"):
            raise KeyError("planted")

    datagrams = [daemon.recv(65_000).decode() for _ in range(3)]
    headers, bodies = zip(*(datagram.split("\n") for datagram in datagrams), strict=True)
    ingress, call, worker = map(json.loads, bodies)
    assert all(json.loads(header) == {"format": "json", "version": 1} for header in headers)
    assert re.fullmatch("1-[0-9a-f]{8}-[0-9a-f]{24}", ingress["trace_id"])
    assert ingress["trace_id"] == worker["trace_id"] == call["trace_id"]
    parents = [it.get("parent_id") for it in (ingress, worker, call)]
    assert parents == [None, ingress["id"], worker["id"]]
    assert (call["type"], call["error"], "type" in worker) == ("subsegment", True, False)
    assert "planted" not in "".join(datagrams)


def segment_from(daemon):
    return json.loads(daemon.recv(65_000).decode().partition("\n")[2])


def test_a_span_that_no_invocations_span_holds_is_no_subsegment(daemon):
    with traces.following(traces.TraceContext.new()), traces.span("call"):
        pass
    traces._exporter().flush()

    assert not segment_from(daemon).keys() & {"type", "parent_id"}


def test_an_invocation_that_is_not_sampled_sends_nothing(daemon, monkeypatch):
    for name, flag in (("unsampled", 0), ("sampled", 1)):
        monkeypatch.setenv("_X_AMZN_TRACE_ID", f"Root=1-0-0;Parent=0;Sampled={flag};Lineage=1")
        with traces.invocation_span(name), traces.span(f"{name} call"):
            pass

    assert [segment_from(daemon)["name"] for _ in range(2)] == ["sampled call", "sampled"]
