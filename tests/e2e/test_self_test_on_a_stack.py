"""`setup` proves a running stack, and its link makes an admin."""

import json

from typer.testing import CliRunner

from clipferry.domain.self_tests import SelfTestStage
from clipferry_ops.admins import revoke_admin
from clipferry_ops.cli import app
from clipferry_ops.connection import connect_to_local
from tests.support.stack import wait_until


def test_setup_ends_with_a_self_test_that_doctor_repeats_and_with_an_admins_link(stack):
    def run(*words):
        result = CliRunner().invoke(app, [*words, "--json", "--data-dir", str(stack.data_dir)])
        return result.exit_code, json.loads(result.stdout)

    exit_code, report = run("setup")
    stages = report["self_test"]["stages"]
    assert [(it["stage"], it["result"]) for it in stages] == [
        (it, "passed") for it in SelfTestStage
    ]
    assert (exit_code, sum(it["seconds"] for it in stages) > 0) == (0, True)

    chat = stack.telegram.private_chat()
    chat.send(f"/start {report['admin_link']['url'].partition('?start=')[2]}")
    wait_until(chat.bot_messages)
    findings = run("doctor", "--self-test")[1]["findings"]
    revoke_admin(connect_to_local(stack.data_dir), chat.id)  # Other tests share the stack.

    levels = [it["level"] for it in findings if it["check"] == "self-test"]
    assert levels == ["ok"] * len(SelfTestStage)
    assert [it["text"] for it in findings if it["check"] == "admins"] == [str(chat.id)]
