"""`clipferry broadcast` and `admin pace`, on the table that the bot reads."""

import fcntl
import json
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.steps.shared.records import update_record
from clipferry_ops import broadcasts
from clipferry_ops.cli import app
from clipferry_ops.commands import broadcast_views, inputs
from tests.support.chats import seen
from tests.support.people import store_old_profile


@pytest.fixture
def run(bot, backend, tmp_path, monkeypatch):
    """The command feeds the pipeline's queue. The end-to-end story covers SQS."""

    def run(*arguments, stdin=None, group="broadcast", **parameters):
        stack = {
            "aws_url": backend.aws.url,
            "region": backend.aws.region,
            "resources": {"Table": backend.table, "BroadcastsQueue": "broadcasts.fifo"},
            "parameters": parameters,
        }
        (tmp_path / "stack.json").write_text(json.dumps(stack))
        arguments = [group, *map(str, arguments), "--data-dir", str(tmp_path)]
        return CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)

    monkeypatch.setattr(broadcasts, "SqsQueue", lambda *_: bot.scheduler.broadcaster.queue)
    meanwhile(monkeypatch, lambda: (bot.run(), bot.tick()))
    with (tmp_path / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield run


@pytest.fixture
def chats(bot, telegram):
    chats = [telegram.private_chat(), telegram.group()]
    for chat in chats:
        chat.send("/start")
    bot.run()
    return chats


def meanwhile(monkeypatch, work):
    monkeypatch.setattr(broadcast_views, "time", SimpleNamespace(sleep=lambda _: work()))


def data(result):
    return json.loads(result.stdout)


def copies(chats, text="News"):
    return [seen(chat).count(("text", text)) for chat in chats]


def test_nothing_is_sent_or_stored_until_it_is_confirmed(bot, backend, run, chats, monkeypatch):
    stored = len(backend.items())
    piped = run("send", "News", stdin="y\n")
    monkeypatch.setattr(inputs, "is_terminal", lambda: True)
    declined = run("send", "News", stdin="n\n")

    assert (piped.exit_code, declined.exit_code) == (1, 1)
    assert "Chats: 2. It will take about 0:00:01." in piped.stderr
    assert "Pass --yes" in piped.stderr
    assert len(backend.items()) == stored

    assert run("send", "News", "--wait", stdin="y\n").exit_code == 0
    assert copies(chats) == [1, 1]


@pytest.mark.parametrize(
    ("parameters", "time"),
    [({}, "0:00:10"), ({"Scale": "small"}, "0:00:26"), ({"PaceOverallPerSecond": "3"}, "0:02:10")],
)
def test_the_estimate_follows_the_stacks_parameters(run, parameters, time):
    ids = "\n".join(map(str, [*range(1, 261), 1]))
    result = run("send", "News", "--to", "-", stdin=ids, **parameters)
    assert f"Chats: 260. It will take about {time}." in result.stderr


def test_the_preview_counts_allowed_users_who_cannot_be_reached(backend, telegram, run):
    started = telegram.private_chat()
    store_old_profile(backend, started.id, standing="allowed", active_on="2026-12-01")
    run("import", "-", stdin="7\n8", group="admin")

    assert "cannot be reached: 1." in run("send", "News", "--to", "-", stdin="7\n9").stderr
    result = run("send", "News", "--yes", "--wait", "--json")
    assert "cannot be reached: 2." in result.stderr
    assert (data(result)["unreachable"], copies([started])) == (2, [1])


def test_a_text_from_notepad_arrives_as_it_reads(run, chats):
    run("send", "-", "--yes", "--wait", stdin="*One* <b>\r\nTwo 🎉\r\n".encode("utf-16"))
    assert copies(chats, "*One* <b>\nTwo 🎉") == [1, 1]


def test_a_copy_goes_to_the_listed_chats_only(run, chats):
    private, group = chats
    source = f"{group.id}:{group.send('News').id}"
    run("send", "--copy", source, "--to", "-", "--yes", "--wait", stdin=str(private.id))
    assert copies(chats) == [1, 0]


def test_bad_input_is_refused_with_its_cause(bot, run):
    for arguments, stdin, cause in [
        ([], None, "exactly one"),
        (["News", "--copy", "1:2"], None, "exactly one"),
        ([" \n"], None, "is empty"),
        (["🎉" * 2048 + "!"], None, "4,097 characters"),
        (["🎉" * 2048], None, "knows no chats"),
        (["-"], "One\nCaf\ufffd", "Line 2 of the text"),
        (["-"], "One".encode("utf-16-le"), "as text in UTF-8"),
        (["--copy", "1:-2"], None, "--copy takes"),
        (["News", "--at", "2020-01-01"], None, "--at takes"),
        (["News", "--at", ""], None, "--at takes"),
        (["News", "--to", ""], None, "Cannot read the list"),
        (["News", "--to", "-"], "7\n@ann", "Line 2"),
        (["-", "--to", "-"], "7", "both come from stdin"),
    ]:
        result = run("send", *arguments, "--yes", stdin=stdin)
        assert (result.exit_code, cause in result.stderr) == (1, True), cause
    assert bot.queued == []


@pytest.mark.parametrize(
    ("arguments", "what"),
    [("-", "text"), ("--file {}", "text"), ("News --to -", "list"), ("News --to {}", "list")],
)
def test_bytes_that_do_not_decode_start_nothing(bot, backend, run, tmp_path, arguments, what):
    path = tmp_path / "saved"
    path.write_bytes("7 # Café".encode("cp1252"))

    result = run("send", *arguments.format(path).split(), "--yes", stdin=path.read_bytes())

    assert result.exit_code == 1
    assert f"The {what} is a binary file or in an unsupported encoding" in result.stderr
    assert (bot.queued, backend.items()) == ([], [])


def test_a_pause_holds_it_and_the_report_follows(bot, run, chats, tmp_path):
    which, path = data(run("send", "News", "--yes", "--json"))["id"], tmp_path / "report.csv"
    assert [run("pause", which).exit_code for _ in range(2)] == [0, 0]
    bot.run()
    assert copies(chats) == [0, 0]
    assert run("report", which).stdout.count(",pending,\n") == 2

    run("resume", which)
    assert data(run("status", which, "--watch", "--json"))["sent"] == 2
    run("report", which, "--output", path)
    assert set(path.read_text().split()) == {
        "chat_id,status,reason",
        *(f"{it.id},sent," for it in chats),
    }
    assert "it is done" in run("cancel", which).stderr
    assert "Cannot write" in run("report", which, "--output", tmp_path).stderr
    assert run("report", which, "--json").exit_code == 1
    assert "no broadcast 'nope'" in run("status", "nope").stderr


def test_waiting_tells_failure_cancelling_and_ctrl_c_apart(run, chats, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    chats[1].deny("text")
    assert run("send", "News", "--yes", "--wait").exit_code == 3

    meanwhile(monkeypatch, interrupt)
    assert run("send", "Later", "--at", "+1h", "--yes", "--wait").exit_code == 130
    later, earlier = data(run("list", "--json"))
    assert (later["phase"], earlier["phase"]) == ("scheduled", "done")

    assert run("cancel", later["id"]).exit_code == 0
    assert run("status", later["id"], "--watch").exit_code == 4


def test_a_pace_given_to_a_groups_old_id_goes_to_its_supergroup(bot, run):
    table = bot.worker.table
    update_record(table, ChatProfile.new(-5, bot.now()), lambda it: it.but(moved_to=-1005))

    for rate, stored in [("30", 30), ("None", 0), ("default", None)]:
        assert data(run("pace", -5, rate, "--json", group="admin"))["id"] == -1005
        assert table.get(ChatProfile, "-1005").per_minute == stored
    assert [run("pace", -5, it, group="admin").exit_code for it in (0, 601, "x")] == [1, 1, 1]
    run("import", "-", stdin="-5", group="admin")
    assert table.get(ChatProfile, "-1005").standing == "allowed"
