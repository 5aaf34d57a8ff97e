import json

import httpx
from typer.testing import CliRunner

from clipferry_ops.cli import app
from clipferry_ops.simulator import Refusal
from tests.support.chats import seen
from tests.support.stack import wait_until


def test_the_operator_sends_to_a_list_and_gets_each_chats_status(stack):
    def run(*arguments, stdin=None):
        arguments = ["broadcast", *arguments, "--data-dir", str(stack.data_dir)]
        result = CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def is_done_after_a_minute():
        url = f"{stack.description['schedules_url']}/SchedulerFunction"
        httpx.post(url, trust_env=False, timeout=60).raise_for_status()
        return json.loads(run("status", which, "--json"))["phase"] == "done"

    reader, blocker = stack.telegram.private_chat(), stack.telegram.private_chat()
    reader.send("/start")
    wait_until(reader.bot_messages)
    stack.telegram.fail(Refusal(403, "bot was blocked by the user"), chat=blocker)

    listed = f"chat_id\n{reader.id}\n{blocker.id}\n"
    which = json.loads(run("send", "News", "--to", "-", "--yes", "--json", stdin=listed))["id"]
    wait_until(lambda: ("text", "News") in seen(reader))
    wait_until(is_done_after_a_minute)

    assert json.loads(run("status", which, "--watch", "--json"))["sent"] == 1
    assert run("report", which) == (
        f"chat_id,status,reason\n{reader.id},sent,\n{blocker.id},blocked,blocked_by_user\n"
    )
    assert seen(reader).count(("text", "News")) == 1
