"""The self-test and the probe show a broken stage, and the self-test leaves the users alone."""

import os
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest

from clipferry.adapters.aws import secrets
from clipferry.adapters.releases import smoke_site
from clipferry.domain.operations import Pause, Probe
from clipferry.domain.self_tests import SelfTest, SelfTestStage, StoredClip
from clipferry.steps.downloader.dry_run import DryRun, try_link
from tests.support.metrics import data_points

STAGES = list(SelfTestStage)[1:]  # The command line itself reports the webhook.


def start(bot, number=-1):
    bot.worker.table.save(SelfTest(id=str(number), expires_at=bot.now() + timedelta(hours=1)))
    bot.enqueue("updates", Probe(id=number, at=bot.now(), is_self_test=True))


def failures(bot, number=-1):
    """By each stage that has reported, its failure or None."""
    assert (bot.deferrals, bot.dead_letters) == ([], [])
    return {it.stage: it.failure for it in bot.worker.table.get(SelfTest, str(number)).results}


@pytest.fixture
def break_program(tmp_path, monkeypatch):
    def break_program(name):
        program = tmp_path / name
        program.write_text(
            "#!/bin/sh\necho 'libx264.so: cannot open shared object' >&2\nexit 127\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return break_program


def test_it_passes_in_a_pause_after_a_rotation_and_a_crash_and_counts_nowhere(
    bot, backend, telegram, capsys, monkeypatch
):
    monkeypatch.setattr(secrets, "_MIN_AGE_SECONDS", 0)  # The test may take less than that.
    backend.put_secret("bot-token", "1:revoked")
    assert bot.sender.messenger.bot_id() == 1  # The sender now holds that token.
    backend.put_secret("bot-token", telegram.token)
    bot.worker.table.save(Pause(is_on=True, since=bot.now()))
    start(bot)
    bot.kill_after(1, "send")

    bot.run()

    assert list(failures(bot).items()) == [(stage, None) for stage in STAGES]
    assert {item["pk"]["S"].partition("#")[0] for item in backend.items()} == {"pause", "selftest"}
    assert {call.method for call in telegram.calls()} == {"getMyCommands"}
    assert {name for _, name, *_ in data_points(capsys.readouterr().out)} == {"Retries"}


def test_a_users_link_cannot_reach_the_clips_page_even_while_it_is_served(
    bot, monkeypatch, tmp_path
):
    clip_site, refusals = smoke_site.clip_site, []

    @contextmanager
    def visited_by_a_user(clip):
        with clip_site(clip) as address:
            user = replace(bot.downloader, scratch=lambda: nullcontext(tmp_path))
            link = DryRun(url=f"http://{address}/page")
            refusals.append(try_link(user, link, bot.now() + timedelta(minutes=1)).failure)
            yield address

    monkeypatch.setattr(smoke_site, "clip_site", visited_by_a_user)
    start(bot)
    bot.run("updates", "downloads")
    assert (refusals, failures(bot)["yt-dlp"]) == (["forbidden_address"], None)


def test_the_sender_notices_a_clip_that_is_changed_or_gone(bot, tmp_path):
    (path := tmp_path / "clip").write_bytes(b"other bytes")
    keys = {-1: bot.downloader.blobs.put("blobs/self-test", path), -2: "blobs/gone"}
    for number, key in keys.items():
        clip, expires_at = StoredClip(key=key, sha256="0"), bot.now() + timedelta(hours=1)
        bot.worker.table.save(SelfTest(id=str(number), expires_at=expires_at, clip=clip))
        bot.enqueue("outbound", Probe(id=number, at=bot.now(), is_self_test=True))
    bot.run()

    assert failures(bot, -1)["S3 read"] == "the bytes differ from those that were stored"
    assert failures(bot, -2) == {"sender": None, "S3 read": "BlobMissing"}


@pytest.mark.parametrize(("program", "stage"), [("ffmpeg", "clip"), ("qjs", "yt-dlp")])
def test_a_program_that_cannot_start_ends_it_at_its_stage(bot, break_program, program, stage):
    break_program(program)
    start(bot)
    bot.run()

    *passed, (last, failure) = failures(bot).items()
    assert (last, {it for _, it in passed}) == (stage, {None})
    assert failure.startswith(f"program_failed ({program} exited with 127) libx264.so")


def test_without_the_operators_record_nothing_runs(bot, backend):
    bot.enqueue("updates", Probe(id=-1, at=bot.now(), is_self_test=True))
    bot.run()

    assert (bot.effects, backend.items()) == ([], [])


@pytest.mark.parametrize("program", ["ffmpeg", "ffprobe", "qjs"])
def test_the_probe_of_an_idle_bot_fails_while_a_program_cannot_start(
    bot, break_program, measured, logged, program
):
    break_program(program)
    bot.enqueue("updates", Probe(id=-1, at=bot.now()))
    bot.run()

    assert (measured("ProbeSeconds"), bot.deferrals, bot.dead_letters) == ([], [], [])
    reasons = [line["reason"] for line in logged() if line["message"] == "probe_failed"]
    assert reasons == ["program_failed"]
