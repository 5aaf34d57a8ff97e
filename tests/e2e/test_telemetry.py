"""What the operator sees of a stack that sends its traces to a collector."""

import json
from types import SimpleNamespace

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from clipferry.adapters.formats import encode
from clipferry.domain.links.sites import SiteRule
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.simulator import Refusal, TelegramSimulator
from tests.support.metrics import metric_values
from tests.support.stack import LocalStack, wait_until

COOKIES = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tplantedcookie\n"


@pytest.fixture(scope="module")
def seen(site, tmp_path_factory):
    """One user's video behind a login, a failure, and a refusal that quotes their words."""
    exports = []

    def collect(request):
        exports.append(request.body)
        return Response(200)

    with (
        TelegramSimulator() as telegram,
        LoopbackServer(collect, max_body_bytes=1_000_000) as collector,
    ):
        settings = {"Access": "open", "Traces": f"{collector.url}/v1/traces", "ProbeMinutes": 1}
        with LocalStack(telegram, site, tmp_path_factory.mktemp("stack"), **settings) as stack:
            rule = SiteRule(domain="127.0.0.1", cookies=COOKIES, shares_login=True)
            stack.aws("ssm").put_parameter(
                Name="/clipferry/local/sites/127.0.0.1", Value=encode(rule), Type="SecureString"
            )
            chat, video = telegram.private_chat(), site.video("plantedtitle")
            video.require_cookie("login=plantedcookie")
            chat.send(f"plantedword {video.url}")
            chat.wait_for_message(kind="video")
            telegram.fail(Refusal(500, "plantedword"), "sendMessage")
            chat.send(f"/plantedcommand {site.status(404).url}?plantedquery")
            chat.wait_for_message("not found")
            wait_until(lambda: stack.log().count('"job_finished"') == 2)
            wait_until(lambda: "probe_passed" in stack.log())
            api = stack.description["webhook_url"].removesuffix("/webhook")
            health = [httpx.get(api + it, trust_env=False).text for it in ("/healthz", "/readyz")]
            secrets = (telegram.token, stack.secret("webhook-secret"), site.address, "planted")
            log = stack.log()
    lines = [json.loads(line) for line in log.splitlines() if '"correlation_id"' in line]
    (trace_id,) = (line["correlation_id"] for line in lines if line["message"] == "video_sent")
    return SimpleNamespace(**locals())


def test_no_token_cookie_link_or_text_reaches_logs_metrics_or_traces(seen):
    everything = seen.log + b"".join(seen.exports).decode("latin-1")

    assert all(sign in everything for sign in ("telegram_retry", "JobsBegun", "resolve"))
    assert [secret for secret in seen.secrets if secret in everything] == []


def test_one_id_follows_an_update_through_every_function(seen):
    lines = [line for line in seen.lines if line["correlation_id"] == seen.trace_id]
    timed = [line for line in lines if "duration_ms" in line]

    assert {line["handler"] for line in timed} == {"ingress", "worker", "downloader", "sender"}
    (chat,) = {line["chat"] for line in timed if line["handler"] != "ingress"}
    assert str(seen.chat.id) not in chat


def test_one_trace_runs_from_ingress_to_the_sender(seen):
    spans = {
        span.span_id: span
        for body in seen.exports
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
        if span.trace_id.hex() == seen.trace_id
    }
    (span,) = (it for it in spans.values() if it.name == "telegram editMessageMedia")
    path = []
    while span := spans.get(span.parent_span_id):
        path.append(span.name)

    assert path == ["sender", "downloader", "worker", "ingress"]
    assert {"resolve", "fetch", "prepare"} < {span.name for span in spans.values()}


def test_latency_health_and_the_synthetic_check_are_reported(seen):
    for name in ("ReplySeconds", "VideoSeconds", "ProbeSeconds", "WebhookBacklog"):
        assert metric_values(seen.log, name), name
    assert seen.health == ["OK", "OK"]
