"""The calls that only a deployed stack gets. botocore holds each side to AWS's own models."""

import io
import json
from datetime import UTC, datetime

import boto3
import pytest
from botocore.stub import Stubber

from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.health import firing_alarms, oldest_seconds
from clipferry_ops.logs import Search
from clipferry_ops.queues import QueueName

AT = datetime(2030, 1, 1, tzinfo=UTC)


class StubbedSession:
    def __init__(self, operation, answers):
        self.operation, self.answers, self.asked = operation, answers, []

    def client(self, service, config):
        client = boto3.client(service, config=config, endpoint_url="http://127.0.0.1:9")
        client.meta.events.register(
            "provide-client-params", lambda params, **_: self.asked.append(dict(params))
        )
        self.config, stubber = client.meta.config, Stubber(client)
        for answer in self.answers:
            stubber.add_response(self.operation, answer)
        stubber.activate()
        return client


def deployed(resources, operation, *answers):
    session = StubbedSession(operation, answers)
    connection = Connection("clipferry", session, {})
    connection.resources = resources
    return connection, session


def test_only_this_stacks_alarms_are_shown():
    alarms = [{"AlarmName": name, "StateUpdatedTimestamp": AT} for name in ("ours", "theirs")]
    connection, _ = deployed({"AgeAlarm": "ours"}, "describe_alarms", {"MetricAlarms": alarms})
    assert [it.name for it in firing_alarms(connection)] == ["AgeAlarm"]


def test_a_queues_age_is_its_latest_datapoint():
    results = [{"Id": "updates", "Values": [70.0, 10.0]}, {"Id": "outbound", "Values": []}]
    urls = {it.logical_id: f"https://sqs.invalid/1/{it}.fifo" for it in QueueName}
    connection, session = deployed(urls, "get_metric_data", {"MetricDataResults": results})

    assert oldest_seconds(connection) == {"updates": 70}
    metric = session.asked[0]["MetricDataQueries"][0]["MetricStat"]["Metric"]
    assert metric["Dimensions"] == [{"Name": "QueueName", "Value": "updates.fifo"}]


def test_a_search_reads_past_empty_pages_and_keeps_its_patterns_short():
    ids = [f"{number:032x}" for number in range(20)]
    line = {"timestamp": "2030-01-01 00:00:01,000+0000", "correlation_id": ids[0]}
    pages = [{"events": [], "nextToken": "more"}, {"events": [{"message": json.dumps(line)}]}]
    connection, session = deployed({"WorkerLogs": "w"}, "filter_log_events", *pages, {"events": []})

    (found,) = Search("correlation_id", ids, AT).run(connection)
    assert (found.function, found.fields) == ("worker", line)
    patterns = {it["filterPattern"] for it in session.asked}
    assert max(map(len, patterns)) <= 1024
    assert all(f'$.correlation_id = "{it}*"' in "".join(patterns) for it in ids)


def test_an_invocation_outlasts_the_function_runs_once_and_reports_a_crash():
    crash = {"FunctionError": "Unhandled", "Payload": io.BytesIO(b'{"errorMessage": "timed out"}')}
    connection, session = deployed({"DownloaderFunction": "d"}, "invoke", crash)

    with pytest.raises(CommandFailed, match="timed out"):
        connection.invoke("DownloaderFunction", "{}")
    assert session.config.read_timeout > 900
    assert session.config.retries["total_max_attempts"] == 1
