"""What on-call types, on the table and queues that the bot uses."""

import fcntl
import json
from datetime import timedelta
from uuid import uuid4

import pytest
from typer.testing import CliRunner

from clipferry.adapters.formats import encode
from clipferry.domain.broadcasts import (
    Broadcast,
    BroadcastSend,
    DeliveryOutcome,
    DeliveryStatus,
    Phase,
)
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import DUE
from clipferry.domain.releases import Release, ReleasePointer
from clipferry.steps.downloader.downloads import abandon_download
from clipferry.steps.sender.broadcasts import abandon_broadcast_send
from clipferry_ops.cli import app
from clipferry_ops.queues import QueueName
from tests.support.chats import ask, only_text, titles
from tests.support.pipeline import Queued


class Operator:
    def __init__(self, bot, folder, new_queue):
        self.bot, self.folder, self.sqs = bot, folder, bot.backend.aws.client("sqs")
        names = [name for it in QueueName for name in (it.logical_id, it.dead_letters_id)]
        self.resources = {"Table": bot.backend.table} | {name: new_queue() for name in names}
        self.deploy(YtDlpUpdates="stable")

    def deploy(self, **parameters):
        aws = self.bot.backend.aws
        stack = {"aws_url": aws.url, "region": aws.region, "resources": self.resources}
        (self.folder / "stack.json").write_text(json.dumps(stack | {"parameters": parameters}))

    def run(self, *arguments, exits=0):
        arguments = [*arguments, "--data-dir", str(self.folder)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False, color=True)
        assert result.exit_code == exits, result.output
        return result.output

    def data(self, *arguments, exits=0):
        return json.loads(self.run(*arguments, "--json", exits=exits))

    def bury(self, queue, body, group="1"):
        self.sqs.send_message(
            QueueUrl=self.resources[QueueName(queue).dead_letters_id],
            MessageBody=body,
            MessageGroupId=group,
            MessageDeduplicationId=uuid4().hex,
        )

    def hand_to_bot(self):
        """Moves what a command queued to the pipeline's own queues."""
        for queue in QueueName:
            url, at = self.resources[queue.logical_id], self.bot.now()
            for it in self.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get(
                "Messages", []
            ):
                self.bot.queued.append(Queued(queue.value, "1", it["Body"], at, at))
                self.sqs.delete_message(QueueUrl=url, ReceiptHandle=it["ReceiptHandle"])

    def log(self, function, *lines):
        (self.folder / "logs").mkdir(exist_ok=True)
        texts = ["START, which is no JSON"]
        for second, fields in lines:
            at = self.bot.now().replace(microsecond=0) + timedelta(seconds=second)
            texts.append(json.dumps({"timestamp": f"{at:%Y-%m-%d %H:%M:%S},000+0000", **fields}))
        (self.folder / "logs" / f"{function}Function.log").write_text("\n".join(texts))


@pytest.fixture
def operator(bot, tmp_path, new_queue):
    with (tmp_path / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Operator(bot, tmp_path, new_queue)


def crashed_job(bot, operator, chat, video):
    chat.send(video.url)
    bot.run("updates", "outbound")
    job = bot.worker.table.get(Job, bot.worker.table.listed(DUE, limit=1)[0].id)
    bot.queued.clear()
    abandon_download(bot.downloader, job.download)
    bot.run()
    operator.bury("downloads", encode(job.download), job.lane)
    return job


def test_a_redrive_brings_the_video_of_a_crashed_job_once(bot, telegram, site, operator):
    chat = telegram.private_chat()
    job = crashed_job(bot, operator, chat, site.video("Cats"))
    assert job.reference in only_text(chat)
    assert operator.data("status", exits=3)["queues"]["downloads"]["dead_letters"] == 1
    assert job.reference in operator.run("dlq", "show", "downloads", "--limit=1")

    assert operator.data("dlq", "redrive", "downloads")["reopened"] == 1
    operator.hand_to_bot()
    bot.run()
    assert titles(chat) == ["Cats"]

    operator.bury("downloads", encode(job.download))
    assert operator.data("dlq", "redrive", "downloads")["obsolete"] == 1
    assert set(operator.data("dlq", "list").values()) == {0}


def test_a_redrive_that_fails_keeps_its_letter(bot, telegram, site, operator):
    crashed_job(bot, operator, telegram.private_chat(), site.video("Cats"))
    operator.sqs.delete_queue(QueueUrl=operator.resources["DownloadsQueue"])

    assert "AWS refused SendMessage" in operator.run("dlq", "redrive", "downloads", exits=1)
    assert len(operator.data("dlq", "show", "downloads", "--limit=1")["messages"]) == 1


def test_show_admits_what_fifo_hides_and_redrive_reaches_it_in_order(operator):
    bodies = [f"junk {number}" for number in range(12)]
    for body in bodies:
        operator.bury("updates", body)
    assert "10 of about 12" in operator.run("dlq", "show", "updates")

    first = operator.data("dlq", "redrive", "updates", "--limit=1", exits=3)
    rest = operator.data("dlq", "redrive", "updates", exits=3)
    operator.hand_to_bot(), operator.hand_to_bot()
    assert (first["left"], rest["unreadable"], rest["left"]) == (11, 11, 0)
    assert [it.body for it in operator.bot.queued] == bodies


def test_a_drop_takes_one_letter_from_the_middle_of_its_group(operator):
    for body in ("first", "poison", "last"):
        operator.bury("updates", body)
    poison = operator.run("dlq", "show", "updates", "--limit=2").splitlines()[2].split()[0]

    assert "nothing was dropped" in operator.run("dlq", "drop", "updates", poison, "0", exits=1)
    dropped = operator.data("dlq", "drop", "updates", poison[:8].upper())
    assert [it["body"] for it in dropped["messages"]] == ["poison"]
    left = operator.data("dlq", "show", "updates", "--limit=2")["messages"]
    assert [it["body"] for it in left] == ["first", "last"]


def test_a_whole_queue_is_dropped_only_when_asked_and_confirmed(operator):
    for number in range(12):
        operator.bury("updates", f"junk {number}")
    operator.bury("outbound", "another queue's")

    assert "--all" in operator.run("dlq", "drop", "updates", exits=1)
    assert "Nothing was changed" in operator.run("dlq", "drop", "updates", "--all", exits=1)
    assert operator.data("dlq", "drop", "updates", "--all", "--yes")["dropped"] == 12
    counts = operator.data("dlq", "list")
    assert (counts["updates"], counts["outbound"]) == (0, 1)


@pytest.mark.parametrize(
    ("phase", "fate"), [(Phase.RUNNING, DeliveryStatus.SENT), (Phase.DONE, DeliveryStatus.FAILED)]
)
def test_a_broadcast_send_is_redriven_while_its_broadcast_lasts(
    bot, telegram, operator, phase, fate
):
    chat, table, later = ask(bot, "/start"), bot.worker.table, bot.now() + timedelta(days=1)
    news = Broadcast(id="b", text="News", recipients=1, created_at=bot.now(), expires_at=later)
    table.save(news.but(phase=phase))
    message = BroadcastSend(broadcast_id="b", chat_id=chat.id)
    abandon_broadcast_send(bot.sender, message)
    operator.bury("broadcasts", encode(message))

    operator.run("dlq", "redrive", "broadcasts")
    operator.hand_to_bot()
    bot.run()
    assert table.get(DeliveryOutcome, message.key).fate is fate
    assert (chat.bot_messages()[-1].text == "News") == (fate is DeliveryStatus.SENT)


def test_a_pause_holds_a_link_until_resume_and_usage_counts_it(bot, telegram, site, operator):
    chat, video = telegram.private_chat(), site.video("Cats")
    operator.run("pause")
    chat.send(video.url)
    bot.run("updates", "outbound")
    bot.step("downloads")
    assert video.requests == []
    assert operator.data("status")["paused_since"]

    assert operator.data("resume") == {"is_paused": False, "was_paused": True}
    chat.send(site.status(404).url)
    bot.run()
    other, size = ask(bot, video), len(video.files["Cats.mp4"])
    usage = operator.data("usage")
    assert [[*it.values()] for it in usage["chats"]] == [
        [chat.id, 2, 1, 1, size],
        [other.id, 1, 1, 0, size],
    ]
    assert sum(usage["uploaded_bytes"].values()) == size
    assert "Chats: 2. Links: 3." in operator.run("usage", "--top=1")


def test_a_release_is_pinned_and_rolled_back_as_far_as_the_layer(bot, operator):
    old, new = (Release(version=f"2030.1.{day}", sha256="0" * 64, tested_with="") for day in "12")
    bot.worker.table.save(ReleasePointer(current=new, previous=old))
    assert operator.data("ytdlp", "pin", "2030.1.2")["pinned"] == "2030.1.2"
    assert "looks like" in operator.run("ytdlp", "pin", "latest", exits=1)

    after = operator.data("ytdlp", "rollback")
    assert (after["current"], after["pinned"]) == ("2030.1.1", None)
    assert "2030.1.2 (operator)" in operator.run("ytdlp", "status")
    assert operator.data("ytdlp", "rollback")["current"] == "layer"
    assert "nothing to roll back" in operator.run("ytdlp", "rollback", exits=1)

    operator.run("ytdlp", "pin", "2030.1.2")
    assert operator.data("ytdlp", "unpin")["pinned"] is None
    operator.deploy(YtDlpUpdates="off")
    assert "is off" in operator.run("ytdlp", "pin", "2030.1.2", exits=1)


def test_a_trace_joins_the_functions_lines_in_order_and_as_text(operator):
    ours, reason = {"correlation_id": "c1"}, "[red]\x1b[2J\u202e\nforged"
    operator.log("Ingress", (-30, {"message": "first", **ours}))
    operator.log(
        "Worker",
        (-20, {"message": "second", "job_id": "abcdef12aa", **ours}),
        (-20, {"message": "other", "job_id": "abcdef99aa", "correlation_id": "c2"}),
    )
    operator.log("Downloader", (-10, {"message": "third", "reason": reason, **ours}))

    lines = operator.run("trace", "(ref ABCDEF12)").splitlines()[1:]
    assert [line.split()[3] for line in lines] == ["first", "second", "third"]
    assert lines[2].endswith(r"reason=[red]\x1b[2J\u202e\nforged")
    assert "Several jobs" in operator.run("trace", "abcdef", exits=1)
    assert "no job" in operator.run("trace", "00000000", exits=1)
    assert "A reference is" in operator.run("trace", '" || $.x', exits=1)


@pytest.mark.parametrize("arguments", [["file:///x"], ["https://a.example/", "--audio", "--file"]])
def test_a_trial_that_makes_no_sense_is_not_started(operator, arguments):
    assert "Pass " in operator.run("try", *arguments, exits=1)
