"""`clipferry doctor` finds each fault, names its fix, and exits honestly."""

import fcntl
import json
import logging
import time
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta

import boto3
import httpx
import pytest
from typer.testing import CliRunner

from clipferry.adapters.telegram.updates import UPDATE_KINDS
from clipferry.adapters.telemetry.metrics import MetricsHandler
from clipferry_ops.checks.telegram import _guest, _last_error
from clipferry_ops.cli import app
from clipferry_ops.install.bot import Bot, http_client
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.simulator import TelegramSimulator
from clipferry_ops.sites import summaries
from tests.support.bot_api import BareBot
from tests.support.deployed import deployed_stack, new_table


@pytest.fixture
def stack(telegram, monkeypatch):
    with deployed_stack(telegram, monkeypatch) as stack:
        yield stack


def troubles(result):
    findings = [it for it in json.loads(result.stdout)["findings"] if it["level"] != "ok"]
    assert all(it["fix"] for it in findings)
    return result.exit_code, {it["check"]: it["level"] for it in findings}


def doctor(stack, options=""):
    return troubles(stack.run(f"doctor --json {options}"))


def test_before_a_deploy_it_checks_credentials_and_the_quota(stack):
    stack.status, stack.quota = None, 10
    assert doctor(stack, "--before-deploy") == (3, {"quota": "fail"})
    assert doctor(stack, "--before-deploy --scale small") == (0, {})
    assert doctor(stack, "--scale small") == (3, {"stack": "fail"})
    stack.answers["GetAccountSettings"] = "AccessDeniedException"
    assert doctor(stack, "--before-deploy") == (3, {"quota": "unknown"})
    stack.answers["GetCallerIdentity"] = "ExpiredToken"
    assert doctor(stack, "--before-deploy") == (3, {"credentials": "fail"})


def test_a_deploy_that_met_the_memory_cap_says_so(stack):
    stack.status = "ROLLBACK_COMPLETE"
    stack.events = [
        {"LogicalResourceId": "F", "ResourceStatus": "CREATE_FAILED", "ResourceStatusReason": why}
        for why in ("Resource creation cancelled", "'MemorySize' value failed to satisfy")
    ]
    result = stack.run("doctor")
    assert (result.exit_code, "memory cap" in result.stdout) == (3, True)


def test_a_healthy_stack_passes_and_each_fault_is_found(stack, telegram, monkeypatch):
    sns = boto3.client("sns")
    for name in ("PagesTopic", "NoticesTopic"):
        stack.resources[name] = sns.create_topic(Name=name)["TopicArn"]
    topics = list(stack.resources.values())
    stack.resources["Table"] = new_table(boto3.client("dynamodb"))
    unheard = {"pages": "warn", "notices": "warn"}
    assert doctor(stack) == (3, {"secret": "fail", "token": "fail", **unheard})
    findings = json.loads(stack.run("doctor --json").stdout)["findings"]
    fixes = {it["check"]: it["fix"] for it in findings}
    assert ("AlarmEmail" in fixes["pages"], "NoticeEmail" in fixes["notices"]) == (True, True)

    stack.run("setup", telegram.token)
    stack.parameters["StorageChatId"] = str(telegram.channel().id)
    for topic in topics:
        sns.subscribe(TopicArn=topic, Protocol="email", Endpoint="on-call@example.com")
    assert doctor(stack) == (0, {})
    with telegram.outage():
        assert doctor(stack) == (3, {"telegram": "fail"})
    telegram.set_guest_mode(False)
    assert doctor(stack) == (0, {"guest mode": "warn"})
    telegram.set_guest_mode(True)

    stack.parameters |= {"AdminIds": "", "StorageChatId": "-100999"}
    stack.readiness = 503
    pending = {"Subscriptions": [{"SubscriptionArn": "PendingConfirmation"}]}
    stack.answers["ListSubscriptionsByTopic"] = pending
    stack.store("webhook-secret", "hush-new hush-old")
    hook = {"url": stack.url, "allowed_updates": ["message"]}
    httpx.post(f"{telegram.url}/bot{telegram.token}/setWebhook", json=hook)
    chat = telegram.private_chat()
    for _ in range(21):
        chat.send("/start")
    telegram.wait_for(lambda: telegram._world.webhook_error)
    cookie = f".youtube.com\tTRUE\t/\tTRUE\t{int(time.time()) + 86400 * 30}\tSID\tx\n"
    stack.run("site set youtube.com --cookies -", cookie)
    monkeypatch.setattr(summaries, "SOON", timedelta(days=31))
    for name, site in (("clipferry", "youtube.com"), ("another", "reddit.com")):
        datum = {
            "MetricName": "SiteBlocked",
            "Dimensions": [{"Name": "stack", "Value": name}, {"Name": "site", "Value": site}],
            "Value": 3,
            "Timestamp": datetime.now(UTC) - timedelta(hours=2),
        }
        boto3.client("cloudwatch").put_metric_data(Namespace="clipferry", MetricData=[datum])
    result = stack.run("doctor --json")
    failed = ("ready", "update kinds", "last error", "backlog", "inline mode", "pages", "notices")
    warned = ("secret", "admins", "blocked sites", "cookies")
    assert troubles(result) == (3, dict.fromkeys(failed, "fail") | dict.fromkeys(warned, "warn"))
    assert "youtube.com in 24 hours: 3" in result.stdout
    assert '"fix": "Run `clipferry home run`' in result.stdout
    assert "reddit" not in result.stdout

    stack.url += "/moved"
    assert doctor(stack)[1]["webhook"] == "fail"
    telegram.revoke_token()
    assert doctor(stack)[1]["token"] == "fail"


def test_a_webhook_from_before_guest_mode_fails_until_setup_runs_again(stack, telegram):
    stack.resources["Table"] = new_table(boto3.client("dynamodb"))
    stack.store("bot-token", telegram.token)
    earlier = [kind for kind in UPDATE_KINDS if kind != "guest_message"]
    BareBot(telegram).result("setWebhook", url=stack.url, allowed_updates=earlier)

    assert "Telegram withholds guest_message." in stack.run("doctor").stdout
    stack.run("setup")
    assert "update kinds" not in doctor(stack)[1]


def test_guest_mode_needs_the_storage_chat_even_without_inline_mode(telegram):
    me = {"id": telegram.bot.id, "supports_guest_queries": True}
    with http_client(telegram.url) as http:
        bot = Bot(http, telegram.token)
        levels = [_guest(bot, me, it).level for it in ("", "-100999", str(telegram.channel().id))]

    assert levels == ["warn", "fail", "ok"]


@pytest.mark.parametrize(
    ("age_seconds", "pending", "level"), [(30, 1, "fail"), (30, 0, "warn"), (86400, 1, "ok")]
)
def test_the_last_error_counts_only_while_it_is_recent(age_seconds, pending, level):
    info = {"last_error_date": time.time() - age_seconds, "pending_update_count": pending}
    assert _last_error(info).level == level


def test_a_local_stack_keeps_polling_after_setup_and_its_logs_show_blocks(tmp_path):
    def run(*words):
        return CliRunner().invoke(app, [*words, "--data-dir", tmp_path], catch_exceptions=False)

    (tmp_path / "logs").mkdir()
    with (tmp_path / "logs/DownloaderFunction.log").open("w") as log, redirect_stdout(log):
        MetricsHandler().emit(logging.makeLogRecord({"msg": "site_blocked", "site": "reddit.com"}))
    with (
        TelegramSimulator(privacy_mode=True) as telegram,
        LocalAws() as aws,
        LoopbackServer(lambda _: Response(200), max_body_bytes=0) as ingress,
        (tmp_path / "stack.lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        description = {
            "aws_url": aws.url,
            "region": aws.region,
            "webhook_url": f"{ingress.url}/webhook",
            "resources": {"Table": new_table(aws.client("dynamodb"))},
            "parameters": {"TelegramApiUrl": telegram.url, "AdminIds": "7"},
        }
        (tmp_path / "stack.json").write_text(json.dumps(description))
        for name, value in {"bot-token": telegram.token, "webhook-secret": "hush"}.items():
            aws.client("ssm").put_parameter(
                Name=f"/clipferry/local/{name}", Value=value, Type="SecureString"
            )

        assert (run("setup").exit_code, run("setup", "--rotate-secret").exit_code) == (0, 1)
        described = {f"{verb}My{it}Description" for verb in ("get", "set") for it in ("", "Short")}
        assert {call.method for call in telegram.calls()} == {"getMe", "setMyCommands", *described}
        result = run("doctor", "--json")

    warned = ("privacy mode", "inline mode", "blocked sites")
    assert troubles(result) == (0, dict.fromkeys(warned, "warn"))
    assert "reddit.com in 24 hours: 1" in result.stdout
