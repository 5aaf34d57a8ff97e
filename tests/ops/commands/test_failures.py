"""On-call finds what has failed, looks at one job, and retries what was our fault."""

from datetime import datetime, timedelta

import pytest

from clipferry.domain.chat.shares import Usage
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.lanes import MAX_LANES, MAX_OPEN_JOBS
from clipferry.steps.shared.records import update_record
from tests.support.chats import ask, member, only_text, seen, titles
from tests.support.on_call import crash, crash_open_jobs, hand_to_bot, on_call_for

RETRY = ("retry", "--since", "1h")


@pytest.fixture
def operator(bot, tmp_path, new_queue):
    with on_call_for(bot, tmp_path, new_queue) as operator:
        yield operator


def outcomes(result):
    return {it["job_id"]: it["outcome"] for it in result["jobs"]}


def test_failures_are_listed_with_their_links_and_summed_by_site(bot, telegram, site, operator):
    missing, elsewhere = site.status(404).url, "https://youtu.be/jNQXAC9IVRw"
    chat = ask(bot, missing)
    ask(bot, site.video("Cats"))
    job = crash(bot, telegram.group(), elsewhere)

    found = operator.data("failures")
    assert [(it["link"], it["reason"]) for it in found["failures"]] == [
        (elsewhere, "crashed"),
        (missing, "not_found"),
    ]
    assert found["failures"][1]["reference"] in only_text(chat)
    assert [(it["site"], it["reasons"], it["delivered_share"]) for it in found["sites"]] == [
        (site.address, {"not_found": 1}, 1),
        ("youtube.com", {"crashed": 1}, 0),
    ]
    for narrowing in (
        "--faults",
        "--site=youtube",
        "--reason=Crashed",
        f"--chat={job.origin.chat_id}",
    ):
        text = operator.run("failures", narrowing)
        assert (job.reference in text, elsewhere in text, missing in text) == (True, True, False)
    assert "not_found" in operator.run("failures", "--reason=notfound", exits=1)


def test_a_job_counts_by_when_it_failed_even_if_its_group_was_not_told(bot, telegram, operator):
    bot.skip(hours=-3)
    early, late = telegram.group(), telegram.group()
    crash(bot, early, "https://example.com/early")
    late.send("https://example.com/late")
    bot.run("updates")
    bot.skip(hours=3)
    crash_open_jobs(bot)

    (failure,) = operator.data("failures", "--since=1h")["failures"]
    assert (failure["link"], seen(late)) == ("https://example.com/late", [])


def test_a_trace_starts_with_the_job_although_the_logs_have_nothing(bot, telegram, operator):
    chat = telegram.private_chat()
    job = crash(bot, chat, "/audio https://example.com/song")

    text = operator.run("trace", only_text(chat))
    for fact in (job.id, job.url, str(chat.id), "audio", "crashed (ours)", "no line about it"):
        assert fact in text
    assert operator.data("trace", job.id)["job"]["reason"] == "crashed"


def test_a_retry_brings_each_chat_its_video_once_as_a_new_message(bot, telegram, site, operator):
    video, chats = site.video("Cats"), [telegram.private_chat(), telegram.group()]
    for chat in (*chats, chats[0]):
        chat.send(video.url)
    crash_open_jobs(bot)
    blocked = ask(bot, site.status(403))
    items, sends = bot.backend.items(), len(chats[0].calls())

    assert "Would retry 2 of 3" in operator.run(*RETRY, "--dry-run")
    assert bot.backend.items() == items
    assert operator.data(*RETRY, "--all-faults", "--dry-run")["retried"] == 3
    assert operator.data(*RETRY, "--site=example.com")["jobs"] == []
    result = operator.data(*RETRY)
    assert (result["retried"], result["skipped"], result["other_faults"]) == (
        2,
        {"under_way": 1},
        1,
    )
    assert operator.data(*RETRY)["retried"] == 0
    hand_to_bot(operator)
    bot.run()

    assert [titles(chat) for chat in (*chats, blocked)] == [["Cats"], ["Cats"], []]
    assert "sendVideo" in [call.method for call in chats[0].calls()[sends:]]
    assert operator.data(*RETRY)["skipped"] == {"received": 1}


def test_a_retry_skips_what_is_no_longer_wanted(bot, telegram, site, operator):
    video = site.video("Cats")
    editor, removed, forgetful, served, canceller = (telegram.private_chat() for _ in range(5))
    message = editor.send(video.url)
    (withdrawn,) = crash_open_jobs(bot)
    jobs = [crash(bot, it, video.url) for it in (removed, forgetful, served, canceller)]
    hasty = telegram.private_chat()
    hasty.send(video.url)
    hasty.send("/forget")
    (overtaken,) = crash_open_jobs(bot)

    editor.edit(message, "never mind")
    operator.run("admin", "remove", removed.id)
    forgetful.send("/forget")
    canceller.send(video.url)
    bot.run("updates", "outbound")
    canceller.press(canceller.bot_messages()[-1], "Cancel")
    bot.run("updates")
    served.send(video.url)
    bot.run()

    assert outcomes(operator.data(*RETRY)) == {
        withdrawn.id: "withdrawn",
        jobs[0].id: "removed",
        jobs[2].id: "received",
        jobs[3].id: "cancelled",
        overtaken.id: "forgotten",
    }


def test_a_retry_that_was_cut_short_is_finished_by_the_next(bot, telegram, site, operator):
    chat = telegram.private_chat()
    crash(bot, chat, site.video("Cats").url)
    downloads = operator.resources["DownloadsQueue"]
    operator.resources["DownloadsQueue"] += "-gone"
    assert "Run it again" in operator.run(*RETRY, exits=1)

    operator.resources["DownloadsQueue"] = downloads
    operator.run(*RETRY)
    hand_to_bot(operator)
    bot.run()
    assert seen(chat) == [("video", "Cats")]


def test_a_retry_keeps_a_users_lanes_open_links_and_share(bot, telegram, operator):
    table, greedy, spent = bot.worker.table, telegram.private_chat(), telegram.private_chat()
    first = table.get(Job, crash(bot, greedy, "https://example.com/0").id)
    for number in range(1, MAX_OPEN_JOBS + 1):
        url, at = f"https://example.com/{number}", first.created_at + timedelta(microseconds=number)
        table.save(first.but(id=f"{number:032}", url=url, created_at=at, revision=None))
    crash(bot, spent, "https://example.com/0")
    update_record(table, Usage.of(spent.id, bot.now()), lambda it: it.plus(10**12, 0))

    result = operator.data(*RETRY, exits=3)
    hand_to_bot(operator)
    assert (result["retried"], result["left"]) == (MAX_OPEN_JOBS, 2)
    assert result["skipped"] == {"too_many_jobs": 1, "share_spent": 1}
    assert len({it.group for it in bot.queued if it.queue == "downloads"}) == MAX_LANES
    operator.run("admin", "remove", greedy.id)
    assert table.get(Job, first.id).failure == "cancelled"


def test_a_retry_skips_those_whom_the_allowlist_no_longer_serves(bot, telegram, operator):
    group = telegram.group()
    chats = [telegram.private_chat(it) for it in (None, None, member(bot, group))]
    jobs = [crash(bot, it, "https://example.com/v") for it in chats]
    for chat in (chats[1], group):
        operator.run("admin", "allow", chat.id)
    bot.configure(Access="allowlist", GroupMembers="on")
    chats[2].send("hello")
    bot.run()

    for members, last in (("on", "retried"), ("off", "not_allowed")):
        operator.parameters |= {"Access": "allowlist", "GroupMembers": members}
        found = outcomes(operator.data(*RETRY, "--dry-run"))
        assert [found[it.id] for it in jobs] == ["not_allowed", "retried", last]


def test_a_window_is_no_longer_than_jobs_last(bot, operator):
    assert "kept for 15 days" in operator.run("failures", "--since=30d")
    assert "kept for" not in operator.run("failures", "--since=15d")
    since = datetime.fromisoformat(operator.data("retry", "--since=30d")["since"])
    assert (bot.now() - since).days == 15
