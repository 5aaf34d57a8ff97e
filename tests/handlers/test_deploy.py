"""The custom resources that finish a deploy: the wait for the alarms, and the budget."""

import json
from types import SimpleNamespace

import pytest
from botocore.session import Session
from botocore.stub import Stubber

from clipferry.handlers import deploy
from clipferry_ops.local.loopback import LoopbackServer, Response
from tests.support.alarms import deployed

ACCOUNT = "123456789012"
IDS = {"StackId": "stack", "RequestId": "request", "LogicalResourceId": "Resource"}
BUDGET = {"AccountId": ACCOUNT, "Amount": "5", "TopicArn": "NoticesTopic"}


@pytest.fixture(scope="module")
def clients():
    session = Session()
    session.set_credentials("unused", "unused")
    return {it: session.create_client(it, "eu-north-1") for it in ("budgets", "cloudwatch")}


@pytest.fixture
def aws(clients, monkeypatch):
    """moto neither judges alarms nor refuses a budget, so the answers are staged."""
    monkeypatch.setattr(deploy, "new_client", lambda service, _: clients[service])
    monkeypatch.setattr(deploy, "_POLL_SECONDS", 0)
    with Stubber(clients["budgets"]) as budgets, Stubber(clients["cloudwatch"]) as cloudwatch:
        yield SimpleNamespace(budgets=budgets, cloudwatch=cloudwatch)
        budgets.assert_no_pending_responses()
        cloudwatch.assert_no_pending_responses()


@pytest.fixture(scope="module")
def ask():
    requests = []
    with LoopbackServer(lambda it: requests.append(it) or Response(200), max_body_bytes=4096) as s3:

        def ask(request_type, kind, properties, *, polls=10, **more):
            event = IDS | more | {"RequestType": request_type, "ResponseURL": s3.url}
            event |= {"ResourceType": f"Custom::{kind}", "ResourceProperties": properties}
            times_left_ms = iter([600_000] * polls + [100_000])
            deploy.handler(
                event, SimpleNamespace(get_remaining_time_in_millis=times_left_ms.__next__)
            )
            return json.loads(requests.pop().body)

        yield ask


def stage_states(aws, *states):
    alarms = [{"StateValue": it} for it in states]
    aws.cloudwatch.add_response(
        "describe_alarms", {"MetricAlarms": alarms}, {"AlarmNames": ["a", "b"]}
    )


def test_the_first_deploy_waits_until_every_alarm_is_ok(aws, ask):
    aws.cloudwatch.add_client_error("describe_alarms", "AccessDenied")
    for states in (["OK"], ["OK", "INSUFFICIENT_DATA"], ["OK", "ALARM"], ["OK", "OK"]):
        stage_states(aws, *states)
    assert ask("Create", "AlarmsSettled", {"AlarmNames": ["a", "b"]})["Status"] == "SUCCESS"


def test_an_alarm_that_keeps_firing_does_not_fail_the_deploy(aws, ask):
    stage_states(aws, "OK", "ALARM")
    answer = ask("Create", "AlarmsSettled", {"AlarmNames": ["a", "b"]}, polls=1)
    assert answer["Status"] == "SUCCESS"


@pytest.mark.parametrize("request_type", ["Update", "Delete"])
def test_nothing_but_the_first_deploy_waits(aws, ask, request_type):
    answer = ask(request_type, "AlarmsSettled", {"AlarmNames": ["a"]}, PhysicalResourceId="id")
    assert (answer["Status"], answer["PhysicalResourceId"]) == ("SUCCESS", "id")


@pytest.mark.parametrize("request_type", ["Create", "Update"])
def test_the_budget_is_the_templates_own_and_ignores_credits(aws, ask, request_type):
    template = deployed(MonthlyBudgetUsd="5")
    wanted = template.resolve(template.resources("AWS::Budgets::Budget")["Budget"])
    wanted["Budget"]["BudgetName"] = "clipferry-request"
    aws.budgets.add_response("create_budget", {}, wanted | {"AccountId": ACCOUNT})

    answer = ask(request_type, "Budget", BUDGET, PhysicalResourceId="clipferry-earlier")

    assert wanted["Budget"]["CostTypes"] == {"IncludeCredit": False}
    assert (answer["Status"], answer["PhysicalResourceId"]) == ("SUCCESS", "clipferry-request")
    assert answer["Data"] == {"Status": "Made, as clipferry-request."}


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("AccessDeniedException", "NOT made (AccessDeniedException)"),
        ("DuplicateRecordException", "Made"),
    ],
)
def test_a_budget_that_is_refused_is_reported_and_fails_no_deploy(aws, ask, code, status):
    aws.budgets.add_client_error("create_budget", code)
    answer = ask("Create", "Budget", BUDGET)
    assert (answer["Status"], answer["Data"]["Status"].startswith(status)) == ("SUCCESS", True)


def test_a_delete_removes_the_budget_if_it_is_there(aws, ask):
    named = {"AccountId": ACCOUNT, "BudgetName": "clipferry-earlier"}
    aws.budgets.add_response("delete_budget", {}, named)
    aws.budgets.add_client_error("delete_budget", "NotFoundException")
    for _ in range(2):
        answer = ask("Delete", "Budget", BUDGET, PhysicalResourceId="clipferry-earlier")
        assert answer["Status"] == "SUCCESS"
