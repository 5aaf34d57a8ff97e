"""`clipferry local` as an operator meets it: its refusals, its start and its end."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from clipferry_ops.simulator import TelegramSimulator
from tests.support.stack import wait_until


@pytest.fixture
def start(tmp_path):
    def start(*arguments, **environment):
        process = subprocess.Popen(
            [Path(sys.executable).with_name("clipferry"), "local", *map(str, arguments)],
            env=os.environ | {"TMPDIR": str(tmp_path)} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        cleanup.enter_context(process)
        cleanup.callback(process.terminate)
        return process

    with ExitStack() as cleanup:
        yield start


def read_until(process, start_of_line):
    lines = []
    for line in process.stdout:
        if line.startswith(start_of_line):
            return line
        lines.append(line)
    pytest.fail("".join(lines))


def refusal(process):
    output, _ = process.communicate()
    assert process.returncode == 1
    assert "Traceback" not in output
    return output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "Access"], "Parameter=Value"),
        (["--set", "Access=all"], "Access must be one of allowlist, open"),
        (["--allow-source", "no-port"], "HOST:PORT"),
        (["--telegram-api", "http://127.0.0.1:1"], "BOT_TOKEN"),
    ],
)
def test_a_bad_option_is_explained(start, arguments, message):
    assert message in refusal(start("--port", 0, *arguments))


def test_a_busy_port_is_explained(start):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]

        assert f"Cannot listen on port {port}" in refusal(start("--port", port))


def test_the_demo_serves_its_chat_page_and_leaves_nothing_behind(start, tmp_path):
    process = start("--port", 0, AWS_PROFILE="one-that-does-not-exist")
    chat_url = read_until(process, "clipferry is ready").split()[-1]
    assert httpx.get(chat_url, trust_env=False).status_code == 200

    process.send_signal(signal.SIGINT)

    assert process.wait() == 0
    assert list(tmp_path.iterdir()) == []


def test_the_demo_lists_its_queues_and_obeys_set(start, tmp_path):
    process = start("--port", 0, "--data-dir", tmp_path, "--set", "Access=allowlist")
    chat_url = read_until(process, "clipferry is ready").split()[-1]
    resources = json.loads((tmp_path / "stack.json").read_text())["resources"]

    with httpx.Client(base_url=f"{chat_url}/api", trust_env=False) as page:
        member = page.get("setup").json()["users"][1]["id"]
        page.post("send", json={"chat": member, "user": member, "text": "/help"})
        [answer] = wait_until(lambda: page.get(f"chats/{member}").json()["messages"][1:])
        queues = {queue["name"] for queue in page.get("activity").json()["queues"]}

    assert str(member) in answer["text"]  # A stranger is told their id.
    assert queues == {name for name, value in resources.items() if value.startswith("http")}


def test_a_stop_during_the_start_leaves_nothing_behind(start, tmp_path):
    process = start("--port", 0)
    wait_until(lambda: list(tmp_path.glob("*/logs/*.log")))

    process.terminate()

    assert process.wait() == 0
    assert list(tmp_path.iterdir()) == []


def test_a_stack_has_its_folder_to_itself_and_its_instances_end_when_it_is_killed(start, tmp_path):
    with TelegramSimulator() as telegram:
        arguments = ["--port", 0, "--data-dir", tmp_path, "--telegram-api", telegram.url]
        process = start(*arguments, BOT_TOKEN=telegram.token)
        read_until(process, "clipferry is ready")
        assert "Another stack" in refusal(start(*arguments, BOT_TOKEN=telegram.token))
        description = (tmp_path / "stack.json").read_text()
        assert telegram.token not in description
        assert (
            httpx.post(json.loads(description)["webhook_url"], trust_env=False).status_code == 401
        )
        assert list(tmp_path.glob("run/*/*"))
        assert not list(tmp_path.glob("*/Updater*"))

        process.kill()

        wait_until(lambda: not list(tmp_path.glob("run/*/*")))
