"""What the alarms and the dashboard name must exist. tests/simulation shows that they fire."""

import json
import re

import pytest

from clipferry.adapters.telemetry.metrics import DELIVERED, FAULTS, METRICS, NAMESPACE
from clipferry.domain.jobs.job import STALL_TIMEOUT
from clipferry.domain.jobs.retries import MAX_ATTEMPTS
from clipferry_ops.template import TemplateError
from tests.support.alarms import alarms_of, deployed, inputs_of

TEMPLATE = deployed()
ALARMS = alarms_of(TEMPLATE)
FUNCTIONS = TEMPLATE.resources("AWS::Serverless::Function")
PAGES = "UpdatesAge DownloadsAge OutboundAge Latency FailureRate SiteDown WebhookBacklog Probe"
PAGES += " SchedulerErrors QueuesUnread"
EVERY_ALARM = ALARMS | alarms_of(deployed(ProbeMinutes="0"))


@pytest.mark.parametrize("name", EVERY_ALARM)
def test_an_alarm_and_its_recovery_go_to_one_topic(name):
    topic = "PagesTopic" if name in PAGES.split() else "NoticesTopic"
    assert EVERY_ALARM[name]["AlarmActions"] == EVERY_ALARM[name]["OKActions"] == [topic]


@pytest.mark.parametrize("name", EVERY_ALARM)
def test_an_alarm_gives_the_symptom_the_first_check_and_its_runbook_section(name):
    description = EVERY_ALARM[name]["AlarmDescription"]
    page, anchor = re.fullmatch(r"\w.+\. Check .+\. Runbook: (.+)#(.+)", description).groups()
    sections = (TEMPLATE.path.parent / page).read_text().split("\n## ")
    by_anchor = {it.partition("\n")[0].lower().replace(" ", "-"): it for it in sections}
    assert f"`{name}Alarm`" in by_anchor[anchor]


def test_the_alarms_cost_at_most_a_dollar_a_month():
    """The rest of an idle month costs nearly another, and the whole must stay under $2."""
    free, cents_each = 10, 10
    assert (sum(len(inputs_of(it)) for it in ALARMS.values()) - free) * cents_each <= 100


def test_downloads_may_wait_in_a_lane_and_then_use_every_attempt():
    timeout = TEMPLATE.resources("AWS::Serverless::Function")["DownloaderFunction"]["Timeout"]
    longest = STALL_TIMEOUT.total_seconds() + MAX_ATTEMPTS * timeout
    assert ALARMS["DownloadsAge"]["Threshold"] > longest


def test_every_dead_letter_queue_is_watched():
    watched = {dict(key[2])["QueueName"] for key, *_ in inputs_of(ALARMS["DeadLetters"]).values()}
    queues = TEMPLATE.resources("AWS::SQS::Queue")
    assert watched == {name for name in queues if "RedrivePolicy" not in queues[name]}


def test_what_is_switched_off_has_no_alarm():
    left = alarms_of(deployed(ProbeMinutes="0", YtDlpUpdates="off"))
    assert ALARMS.keys() - left.keys() == {"Probe", "UpdaterFailed"}


@pytest.mark.parametrize(("prefix", "topic"), [("Alarm", "PagesTopic"), ("Notice", "NoticesTopic")])
@pytest.mark.parametrize(
    ("kind", "protocol", "endpoint"),
    [("Email", "email", "me@example.com"), ("Url", "https", "https://pager.example/key")],
)
def test_an_endpoint_subscribes_to_its_topic_alone(prefix, topic, kind, protocol, endpoint):
    template = deployed(**{prefix + kind: endpoint})
    subscriptions = template.resolve(list(template.resources("AWS::SNS::Subscription").values()))
    assert subscriptions == [{"TopicArn": topic, "Protocol": protocol, "Endpoint": endpoint}]


@pytest.mark.parametrize("probe_minutes", ["5", "0"])
def test_nobody_is_subscribed_until_every_page_has_settled(probe_minutes):
    template = deployed(ProbeMinutes=probe_minutes)
    names = {f"{it}Alarm": it for it in alarms_of(template)}
    resources = template.document["Resources"]
    awaited = template.with_references(names).resolve(
        resources["AlarmsSettled"]["Properties"]["AlarmNames"]
    )
    subscriptions = [it for it in resources.values() if it["Type"] == "AWS::SNS::Subscription"]

    assert set(awaited) == set(names.values()) & set(PAGES.split())
    assert {it["DependsOn"] for it in subscriptions} == {"AlarmsSettled"}


def test_an_endpoint_needs_https():
    with pytest.raises(TemplateError, match="https address"):
        deployed(AlarmUrl="http://pager.example")


def dashboard_rows(template):
    body = template.resources("AWS::CloudWatch::Dashboard")["Dashboard"]["DashboardBody"]
    widgets = json.loads(template.resolve(body))["widgets"]
    return [row for widget in widgets for row in widget["properties"]["metrics"]]


def test_the_dashboard_names_only_real_metrics_and_fits_the_free_tier():
    rows = dashboard_rows(TEMPLATE)
    search = r"SEARCH\('\{(\w+),stack,(\w+)\} MetricName=\"(\w+)\" stack=\"local\"', '\w+', 300\)"
    shown = set()
    for row in rows:
        match row:
            case ["AWS/SQS", name, "QueueName", queue, _]:
                assert name in (
                    "ApproximateAgeOfOldestMessage",
                    "ApproximateNumberOfMessagesVisible",
                )
                assert queue in TEMPLATE.resources("AWS::SQS::Queue")
            case ["AWS/Lambda", _, "FunctionName", function, _]:
                assert function in FUNCTIONS
            case [namespace, name, "stack", "local"] | [namespace, name, "stack", "local", {}]:
                shown.add((namespace, None, name))
            case [{"label": "share", "expression": expression}]:
                assert set(re.findall("[a-z]+", expression)) == {
                    it[-1].get("id") for it in rows[1:3]
                }
            case _:
                shown.add(re.fullmatch(search, row[0]["expression"]).groups())

    emitted = {(NAMESPACE, it.dimension, it.name) for it in (*METRICS.values(), DELIVERED, FAULTS)}
    assert shown <= emitted
    assert {name for *_, name in emitted - shown} <= {
        "UnreadableUpdates",
        "UpdaterFailed",
        "ReleaseFellBack",
    }
    assert len(rows) <= 50


@pytest.mark.parametrize("updates", ["stable", "off"])
def test_the_dashboard_shows_each_functions_errors_and_throttles(updates):
    template = deployed(YtDlpUpdates=updates)
    shown = {(row[1], row[3]) for row in dashboard_rows(template) if row[0] == "AWS/Lambda"}
    functions = template.resources("AWS::Serverless::Function")
    assert shown >= {(name, it) for name in ("Errors", "Throttles") for it in functions}
