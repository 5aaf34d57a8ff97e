"""What `setup` and `doctor` do about a first deploy: its failure, its pages and its proof."""

import json
import re
import shlex
from datetime import timedelta

import boto3
import pytest

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.domain.self_tests import SelfTest, SelfTestStage, StageResult
from clipferry_ops.checks import self_test
from clipferry_ops.checks.deploys import MIN_MEMORY_MB
from clipferry_ops.commands import inputs
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install.subscriptions import email_address
from clipferry_ops.install.webhook import SMALL_CONNECTIONS
from clipferry_ops.local.loopback import Response
from clipferry_ops.template import Template
from tests.support.deployed import Deployed, deployed_stack, new_table

CANCELLED = "Resource creation cancelled"
RESERVED = "Specified ReservedConcurrentExecutions for function decreases account's minimum."


@pytest.fixture
def stack(telegram, monkeypatch):
    with deployed_stack(telegram, monkeypatch) as stack:
        stack.store("bot-token", telegram.token)
        yield stack


@pytest.fixture
def topics(stack):
    """Gives the addresses that are subscribed to the pages, and to the notices."""
    sns = boto3.client("sns")
    arns = {it: sns.create_topic(Name=it)["TopicArn"] for it in ("PagesTopic", "NoticesTopic")}
    stack.resources |= arns
    return lambda: [
        [it["Endpoint"] for it in sns.list_subscriptions_by_topic(TopicArn=arn)["Subscriptions"]]
        for arn in arns.values()
    ]


@pytest.fixture
def idle(stack, monkeypatch):
    """The stack has its table and its queues, but no function runs."""
    stack.resources |= dict.fromkeys(self_test.RESOURCES, "unused")
    stack.resources["Table"] = new_table(boto3.client("dynamodb"))
    monkeypatch.setattr(self_test, "STAGE_TIME", timedelta(seconds=0.1))
    monkeypatch.setattr(self_test, "POLL_SECONDS", 0.02)
    return stack


def findings(stack, check, options=""):
    found = json.loads(stack.run(f"doctor --json {options}").stdout)["findings"]
    return [it for it in found if it["check"] == check]


def stored_kinds():
    items = boto3.client("dynamodb").scan(TableName="records")["Items"]
    return {item["pk"]["S"].partition("#")[0] for item in items}


def test_a_stage_that_never_answers_is_named_and_the_link_is_printed_all_the_same(idle):
    result = idle.run("setup")

    assert (result.exit_code, "failed at the stage worker" in result.stdout) == (3, True)
    assert "no answer in 0.1 s" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("https://t.me/")
    assert SelfTest.KIND not in stored_kinds()
    levels = [it["level"] for it in findings(idle, "self-test", "--self-test")]
    assert levels == ["ok", "fail", *["unknown"] * 8]


def test_the_self_test_runs_only_when_it_is_wanted(idle):
    result = idle.run("setup --skip-self-test --json")

    report = json.loads(result.stdout)
    assert (result.exit_code, report["self_test"]) == (0, None)
    assert report["admin_link"]["url"].startswith("https://t.me/")
    assert (findings(idle, "self-test"), idle.accepted) == ([], [])


@pytest.fixture
def refusals(monkeypatch):
    """The statuses with which ingress answers first. After them, the worker reports a failure."""
    statuses, answer = [], Deployed.answer_http

    def answer_http(stack, request):
        if statuses:
            return Response(statuses.pop(0))
        table = DynamoTable("records", now, stack.dynamodb)
        record, at = table.get(SelfTest, str(json.loads(request.body)["update_id"])), now()
        ended_at = at + timedelta(seconds=2)
        result = StageResult(stage=SelfTestStage.WORKER, ended_at=ended_at, failure="\x1b[2J\nno")
        table.save(record.with_result(result, started_at=at))
        return answer(stack, request)

    monkeypatch.setattr(Deployed, "answer_http", answer_http)
    return statuses


def test_an_old_secret_in_ingress_is_waited_out_and_a_failure_is_shown_as_text(refusals, idle):
    idle.dynamodb = boto3.client("dynamodb")
    refusals += [401, 503]

    result = idle.run("setup")

    assert (result.exit_code, refusals) == (3, [])
    assert r"failed in 2.00 s: \x1b[2J\nno" in result.stdout


def test_a_webhook_that_keeps_refusing_fails_the_first_stage(refusals, idle, monkeypatch):
    monkeypatch.setattr(self_test, "WEBHOOK_TIME", timedelta())
    refusals.append(500)

    result = idle.run("setup --json")

    first, *rest = json.loads(result.stdout)["self_test"]["stages"]
    assert (result.exit_code, first["result"], first["cause"]) == (3, "failed", "it answers 500")
    assert {it["result"] for it in rest} == {"not reached"}


def test_an_address_gets_the_pages_and_the_notices_once(stack, topics):
    assert "Nobody gets the pages or the notices." in stack.run("setup").stdout

    assert "until you confirm it" in stack.run("setup --email ' me@example.com '").stdout
    assert "already confirmed" in stack.run("setup --email Me@example.com").stdout
    assert topics() == [["me@example.com"], ["me@example.com"]]
    assert "Nobody" not in stack.run("setup").stdout


def test_a_bad_address_is_refused_before_anything_changes(stack, topics, telegram):
    result = stack.run("setup --email me@example,com")

    assert (result.exit_code, "not one e-mail address" in result.stderr) == (1, True)
    assert (telegram.calls(), stack.stored("webhook-secret"), topics()) == ([], "", [[], []])


@pytest.mark.parametrize(
    "text",
    [
        "",
        "me",
        "me@host",
        "a@b.co c@d.co",
        "a@b.co,c@d.co",
        "a..b@c.co",
        "mé@b.co",
        "a@b.co\u200b",
        "<a@b.co>",
        "a@-b.co",
        "a" * 250 + "@b.co",
    ],
)
def test_what_is_not_one_address_is_refused(text):
    with pytest.raises(CommandFailed, match="e-mail address"):
        email_address(text)


def test_at_a_terminal_it_asks_for_an_address_while_nobody_gets_the_pages(
    stack, topics, monkeypatch
):
    monkeypatch.setattr(inputs, "is_terminal", lambda: True)
    monkeypatch.setenv("BOT_TOKEN", stack.telegram.token)

    assert "Nobody gets the pages or" in stack.run("setup", "\n").stdout
    assert stack.run("setup", "oops\no'neil+bot@mail.example.com\n").exit_code == 0
    assert topics() == [["o'neil+bot@mail.example.com"]] * 2
    assert "E-mail address" not in stack.run("setup", "").output


def test_a_refused_subscription_is_trouble_but_the_link_is_still_made(idle, topics):
    idle.answers["Subscribe"] = "AuthorizationError"

    result = idle.run("setup --email me@example.com --skip-self-test --json")

    report = json.loads(result.stdout)
    assert (result.exit_code, "Subscribe" in report["subscriptions"]["error"]) == (3, True)
    assert "url" in report["admin_link"]


def test_the_webhooks_connections_follow_the_scale(stack, telegram):
    stack.run("setup")
    for scale, connections in [("small", 1), ("standard", 40)]:
        stack.parameters["Scale"] = scale
        assert [it["level"] for it in findings(stack, "connections")] == ["warn"]
        stack.run("setup")
        (finding,) = findings(stack, "connections")
        assert (finding["level"], f"is {connections}." in finding["text"]) == ("ok", True)


def test_the_limits_that_the_commands_assume_are_the_templates():
    document = Template.load().document

    assert sum(document["Mappings"]["Concurrency"]["small"].values()) + SMALL_CONNECTIONS == 10
    assert document["Parameters"]["MaxMemoryMb"]["MinValue"] == MIN_MEMORY_MB


def capped(mb):
    return (
        "'MemorySize' value failed to satisfy constraint: Member must have value "
        f"less than or equal to {mb} (Service: Lambda, Status Code: 400)"
    )


def deploy(verb, *reasons):
    """One failed deploy's events, newest first. Its rollback fills more than a page."""
    events = [
        ("clipferry", f"{verb}_IN_PROGRESS", "User Initiated"),
        *((f"Function{n}", f"{verb}_FAILED", reason) for n, reason in enumerate(reasons)),
        *[("Queue", "DELETE_COMPLETE", "")] * 150,
        # The operator has had a rollback continue, which begins no new deploy.
        ("clipferry", "UPDATE_ROLLBACK_IN_PROGRESS", "User Initiated"),
    ]
    keys = ("LogicalResourceId", "ResourceStatus", "ResourceStatusReason")
    return [dict(zip(keys, event, strict=True)) for event in reversed(events)]


@pytest.mark.parametrize(
    ("status", "events", "said", "unsaid"),
    [
        (
            "ROLLBACK_COMPLETE",
            deploy("CREATE", CANCELLED, capped(512), CANCELLED),
            ["cap of 512 MB", "`sam delete --stack-name clipferry ", "MaxMemoryMb=512`"],
            ["cancelled", "Scale"],
        ),
        (
            "ROLLBACK_COMPLETE",
            deploy("CREATE", RESERVED, capped(512)),
            ["first failure was Function0", "MaxMemoryMb=512 Scale=small`"],
            ["mend"],
        ),
        (
            "UPDATE_ROLLBACK_COMPLETE",
            deploy("UPDATE", capped(3008), "Resource update cancelled"),
            ["cap of 3008 MB", "MaxMemoryMb=3008`"],
            ["sam delete"],
        ),
        (
            "UPDATE_ROLLBACK_FAILED",
            deploy("UPDATE", "Resource update cancelled", "No role.", "Later.")
            + deploy("UPDATE", capped(512)),
            ["Function1: No role.", "Roll it back"],
            ["Memory", "Later", "sam delete"],
        ),
    ],
)
def test_doctor_names_the_real_cause_of_the_last_deploy(stack, status, events, said, unsaid):
    pages = [
        {"StackEvents": events[at : at + 100], "NextToken": str(at)}
        for at in range(0, len(events), 100)
    ]
    del pages[-1]["NextToken"]
    stack.status, stack.answers["DescribeStackEvents"] = status, pages

    finding = findings(stack, "stack")[0]

    told = f"{finding['text']} {finding['fix']}"
    assert [it for it in said + unsaid if it in told] == said


def test_the_cure_for_a_cap_keeps_the_stacks_own_parameters_region_and_profile(stack):
    stack.status, stack.events = "ROLLBACK_COMPLETE", deploy("CREATE", capped(512))
    chosen = {"Stage": "prod", "Scale": "small", "AdminIds": "7, 8", "AlarmEmail": "o'neil@b.co"}
    stack.parameters = Template.load().parameters | chosen | {"AlarmUrl": "****"}

    (finding,) = findings(stack, "stack", "--profile 'my bot'")

    delete, again = map(shlex.split, re.findall("`(.+?)`", finding["fix"]))
    region = boto3.Session().region_name
    where = ["--stack-name", "clipferry", "--region", region, "--profile", "my bot"]
    assert delete == ["sam", "delete", *where]
    assert again[:9] == ["sam", "deploy", *where, "--parameter-overrides"]
    assert set(again[9:]) == {
        *("Stage=prod", "Scale=small", "MaxMemoryMb=512"),
        *('AdminIds="7, 8"', 'AlarmEmail="o\'neil@b.co"'),
    }
    assert "Add AlarmUrl" in finding["fix"]


@pytest.mark.parametrize(
    ("status", "fix"),
    [
        ("REVIEW_IN_PROGRESS", "Run `sam deploy"),
        ("CREATE_IN_PROGRESS", "Wait"),
        ("ROLLBACK_IN_PROGRESS", "Wait"),
        ("ROLLBACK_COMPLETE", "Delete"),
    ],
)
def test_doctor_stops_at_a_stack_that_is_not_up(stack, status, fix):
    stack.status = status

    result = stack.run("doctor --json")

    *_, before, last = json.loads(result.stdout)["findings"]
    assert (result.exit_code, before["check"], last["level"]) == (3, "quota", "fail")
    assert last["fix"].startswith(fix)
