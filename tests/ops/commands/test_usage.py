"""Each link is counted once, and for longer than its job lasts."""

import json
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import ENDED
from clipferry.domain.jobs.tallies import SHARE_WINDOW, Counts, first_day
from clipferry.steps.ports.platform import Listed
from clipferry.steps.shared.history import erase_history
from clipferry.steps.shared.totals import read_stats
from clipferry_ops.queues import QueueName
from tests.support.chats import ask, member, press
from tests.support.on_call import crash, crash_open_jobs, on_call_for


@pytest.fixture
def operator(bot, tmp_path, new_queue):
    with on_call_for(bot, tmp_path, new_queue) as operator:
        yield operator


def month(bot):
    counts = read_stats(bot.worker.table, bot.now()).month
    return counts.links, counts.delivered, counts.failed, counts.faults


def mentions(bot, text):
    """The kinds of record that hold this text."""
    return {it["pk"]["S"].partition("#")[0] for it in bot.backend.items() if str(text) in str(it)}


def test_usage_outlasts_the_jobs_by_chat_user_and_site(bot, telegram, site, operator):
    bot.configure(DailyLinks=1)
    last_month = first_day(bot.now().day, bot.now()) - timedelta(days=16)
    group, video = telegram.group(), site.video("Cats")
    other, size = member(bot, group), len(video.files["Cats.mp4"])
    group.send(video.url)
    group.send(video.url, by=other)
    group.send("https://youtu.be/jNQXAC9IVRw", by=other)  # The worker itself ends this job.
    bot.run()
    table = bot.worker.table
    jobs = table.listed(ENDED, limit=3)
    for it in jobs:
        table.save(table.get(Job, it.id).but(created_at=last_month))
    bot.tick()
    table.delete(jobs)

    usage = operator.data("usage", "--month=last")
    assert usage["chats"] == [
        {"chat_id": group.id, "links": 3, "delivered": 2, "failed": 1, "delivered_bytes": 2 * size}
    ]
    assert [(it["user_id"], it["links"]) for it in usage["users"]] == [
        (other.id, 2),
        (group.user.id, 1),
    ]
    assert {it["site"]: it["links"] for it in usage["sites"]} == {site.address: 2, "youtube.com": 1}
    assert len(usage["uploaded_bytes"]) >= 28
    dollars = usage["dollars"]
    assert dollars["users"][str(group.user.id)] > dollars["users"][str(other.id)] / 2 > 0
    assert 0 < dollars["with_free_tier"] < dollars["standing"] < dollars["total"] < 15
    assert "Links: 3." in operator.run("usage", "--days=62")
    assert operator.data("usage", "--month=this")["chats"] == []
    assert "tally" not in mentions(bot, video.url)
    assert "no longer stored" in operator.run("trace", jobs[0].id[:8])
    assert "62 days" in operator.run("usage", "--month=2020-01", exits=1)


def test_a_job_of_the_first_release_is_counted(bot, operator):
    samples = json.loads((Path(__file__).parents[2] / "fixtures/formats/v1.json").read_text())
    body = samples["job"][0] | {"created_at": bot.now().isoformat(), "stage": "done"}
    item = {"pk": {"S": f"job#{body['id']}"}, "body": {"S": json.dumps(body)}}
    item |= {"revision": {"S": "1"}, "expires_at": {"N": str(bot.now().timestamp() + 3600)}}
    bot.backend.aws.client("dynamodb").put_item(TableName=bot.backend.table, Item=item)

    (chat,) = operator.data("usage")["chats"]
    assert (chat["chat_id"], chat["links"]) == (body["origin"]["chat_id"], 1)


def test_a_retried_link_counts_once_by_how_it_last_ended(bot, telegram, site, operator):
    chat = telegram.private_chat()
    crash(bot, chat, site.video("Cats").url)
    assert month(bot) == (1, 0, 1, 1)
    bot.tick()
    press(bot, chat, chat.bot_messages()[-1], "Retry")
    bot.run()

    assert month(bot) == (1, 1, 0, 0)
    bot.tick()
    bot.tick()
    assert month(bot) == (1, 1, 0, 0)
    assert [*operator.data("usage")["total"].values()][:3] == [1, 1, 0]


def test_a_link_counts_once_whichever_write_is_the_schedulers_last(bot, telegram):
    for last in count(1):
        crash(bot, telegram.private_chat(), "https://example.com/v")
        bot.effects.clear()
        bot.kill_after(last)
        bot.tick()
        has_died = len(bot.effects) == last
        bot.after_effect = lambda *_: None
        assert month(bot) == (last, 0, last, last)
        bot.tick()
        assert month(bot) == (last, 0, last, last)
        assert bot.worker.table.listed(ENDED, limit=1) == []
        if not has_died:
            break
    assert last > 4


@pytest.mark.parametrize("writes", [0, 1, 2, 3])
def test_forget_leaves_no_tally_however_far_the_count_has_come(bot, telegram, operator, writes):
    chat, table, done = telegram.private_chat(), bot.worker.table.port, count(1)
    crash(bot, chat, "https://example.com/v")
    if writes:
        bot.after_effect = lambda *_: next(done) == writes and erase_history(table, chat.id)
    else:
        chat.send("/forget")
        bot.run()
    bot.tick()

    assert mentions(bot, chat.id) <= {"peer", "pace"}
    assert operator.data("usage")["users"] == []


def test_a_tally_that_is_written_just_after_forget_names_nobody(bot, telegram):
    chat, table = telegram.private_chat(), bot.worker.table.port
    job = crash(bot, chat, "https://example.com/v")
    bot.after_effect = lambda _, saved: (
        saved[0].KIND == "tally" and table.delete([Listed(Job.KIND, job.id, "")])
    )
    bot.tick()
    assert mentions(bot, chat.id) <= {"peer", "pace"}


def test_status_is_bad_while_too_few_good_links_are_delivered(
    bot, telegram, site, operator, new_queue
):
    empty = new_queue()
    for queue in QueueName:
        operator.resources |= {queue.logical_id: empty, queue.dead_letters_id: empty}
    ask(bot, site.video("Cats"))
    ask(bot, site.status(404))
    chat = telegram.private_chat()
    chat.send(" ".join(f"https://example.com/{number}" for number in range(2)))
    crash_open_jobs(bot)
    bot.tick()
    assert "33% (1 of 3) in 15 minutes" in operator.run("status")

    crash(bot, chat, "https://example.com/last")
    assert operator.data("status", exits=3)["deliveries"]["recent"]["faults"] == 3
    later = bot.now() + SHARE_WINDOW + timedelta(minutes=1)
    assert read_stats(bot.worker.table, later).recent == Counts()


def test_the_idle_cost_and_the_doubt_about_old_links_begin_with_the_stack(
    bot, operator, monkeypatch
):
    new = operator.data("usage")
    assert (new["dollars"]["total"] < 0.05, new["incomplete_before"]) == (True, None)

    monkeypatch.setattr("clipferry_ops.usage._created_at", lambda _: bot.now() - timedelta(days=90))
    assert "expired uncounted" in operator.run("usage")
    assert "expired uncounted" not in operator.run("usage", "--days=15")
