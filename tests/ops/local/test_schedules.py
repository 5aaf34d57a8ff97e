"""The local stack runs a template's schedules."""

import httpx
import pytest

from clipferry_ops.local import schedules
from clipferry_ops.local.schedules import ScheduleEvent
from clipferry_ops.local.stack import running_stack
from clipferry_ops.template import Template, TemplateError
from tests.support.stack import wait_until

TEMPLATE = """
Globals: {Function: {CodeUri: ., Handler: handlers.tick, Timeout: 30}}
Resources:
  Often:
    Type: AWS::Serverless::Function
    Properties:
      Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(1 minute), Input: '{"a": 1}'}}}
  Never:
    Type: AWS::Serverless::Function
    Properties:
      Events: {Tick: {Type: Schedule, Properties: {Schedule: rate(1 minute), Enabled: false}}}
"""

HANDLERS = """
import os, pathlib, uuid

def tick(event, context):
    pathlib.Path(__file__).with_name(f"{context.function_name}.{uuid.uuid4()}").touch()
    if context.function_name == "local-Often":
        raise RuntimeError(event)
    return event
"""


def test_a_schedule_repeats_after_errors_and_can_be_fired_at_once(tmp_path, monkeypatch):
    monkeypatch.setitem(schedules._SECONDS, "minute", 0.1)
    (tmp_path / "handlers.py").write_text(HANDLERS)
    (tmp_path / "template.yaml").write_text(TEMPLATE)

    with (
        running_stack(Template.load(tmp_path / "template.yaml"), tmp_path) as stack,
        httpx.Client(base_url=stack.schedules_url, trust_env=False, timeout=60) as client,
    ):
        wait_until(lambda: len(list(tmp_path.glob("local-Often.*"))) >= 3)
        assert "RuntimeError: {'a': 1}" in (tmp_path / "logs/Often.log").read_text()
        assert client.post("Often").status_code == 500
        assert client.post("Other").text.endswith("Scheduled: Never, Often.")
        assert client.get("Never").status_code == 404
        assert client.post("Never", headers={"Origin": "https://a.example"}).status_code == 403
        assert not list(tmp_path.glob("local-Never.*"))

        (event,) = client.post("Never").json()

    assert (event["source"], event["detail-type"]) == ("aws.events", "Scheduled Event")


@pytest.mark.parametrize(("rate", "seconds"), [("5 minutes", 300), ("1 hour", 3600)])
def test_a_rate_gives_the_period(rate, seconds):
    assert ScheduleEvent.read({"Schedule": f"rate({rate})"}).period_seconds == seconds


@pytest.mark.parametrize("schedule", ["cron(0 * * * ? *)", "rate(0 minutes)"])
def test_any_other_schedule_is_refused(schedule):
    with pytest.raises(TemplateError, match="rate"):
        ScheduleEvent.read({"Schedule": schedule})
