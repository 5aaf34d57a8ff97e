"""A site refuses Lambda, and real home downloaders fetch the video, stop or die."""

import json
import os
import signal
from contextlib import ExitStack

import pytest

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.domain.routes.home import HOMES_ID, Homes
from clipferry.domain.routes.site_state import SiteState
from clipferry.steps.ports.platform import Listed
from tests.support.chats import history, seen
from tests.support.home import (
    HOME_DOMAIN,
    HOME_RULE,
    HomeProcess,
    living_processes,
    refused_once,
    set_home_rule,
)
from tests.support.stack import wait_until

SETTINGS = "/clipferry/local/home-settings"


class Fleet:
    """A home downloader takes seconds to start, so each test takes over the last one's."""

    def __init__(self, stack, site, folders, cleanup):
        self._stack, self._site, self._folders, self._cleanup = stack, site, folders, cleanup
        self._homes = []
        self.table = DynamoTable(stack.resources["Table"], now, stack.aws("dynamodb"))

    def of(self, count):
        running = [home for home in self._homes if home.is_running]
        for home in running[count:]:
            home.__exit__()
        self._homes = running[:count] + [self._start() for _ in range(count - len(running))]
        for home in self._homes:
            home.wait_until_online()
        self.forget(SiteState, HOME_DOMAIN)  # Or the direct route would be resting.
        return self._homes

    def begin_download(self, chat, video):
        """Returns the home downloader that is in the middle of it."""
        chat.send(refused_once(video))
        video.wait_until_downloading()
        (home,) = (home for home in self._homes if home.is_downloading)
        return home

    def online(self):
        return {it.name for it in self.table.get(Homes, HOMES_ID).online(now())}

    def forget(self, kind, record_id):
        self.table.delete([Listed(kind.KIND, record_id, "")])

    def change_settings(self, **changes):
        ssm = self._stack.aws("ssm")
        before = json.loads(ssm.get_parameter(Name=SETTINGS)["Parameter"]["Value"])
        value = json.dumps(before | changes)
        ssm.put_parameter(Name=SETTINGS, Value=value, Type="String", Overwrite=True)
        return before

    def _start(self):
        home = HomeProcess(self._stack, self._site, self._folders.mktemp("home"))
        return self._cleanup.enter_context(home)


@pytest.fixture(scope="module")
def fleet(shared_stack, site, tmp_path_factory):
    with ExitStack() as cleanup:
        fleet = Fleet(shared_stack, site, tmp_path_factory, cleanup)
        cleanup.callback(fleet.forget, Homes, HOMES_ID)
        cleanup.callback(fleet.forget, SiteState, HOME_DOMAIN)
        cleanup.callback(fleet.change_settings, **fleet.change_settings(LEASE_SECONDS="3"))
        set_home_rule(shared_stack)
        cleanup.callback(shared_stack.aws("ssm").delete_parameter, Name=HOME_RULE)
        if any((shared_stack.data_dir / "run/DownloaderFunction").iterdir()):
            shared_stack.kill("DownloaderFunction")  # A warm one would keep its rules for 30 s.
        yield fleet


def have_ended(pids):
    return not living_processes().keys() & set(pids)


def test_a_link_that_lambda_is_refused_arrives_through_one_of_several_homes(stack, site, fleet):
    homes, chat, video = fleet.of(3), stack.telegram.private_chat(), site.video("Cats")
    chat.send(refused_once(video))

    arrived = chat.wait_for_message(kind="video", timeout=60)
    assert arrived.path.read_bytes() == video.files["Cats.mp4"]
    assert video.downloads == 1
    logs = "".join(home.log for home in homes)
    assert logs.count("fetched") == 1
    assert not any(word in logs for word in ("Cats", HOME_DOMAIN, "_aws", "yt-dlp"))


def test_sigterm_gives_the_job_to_another_home_and_leaves_nothing(stack, site, fleet):
    fleet.of(3)
    chat, video = stack.telegram.private_chat(), site.video("Cats", held=True)
    home = fleet.begin_download(chat, video)
    family = home.family()
    home.process.terminate()

    assert home.process.wait(10) == 0
    assert "job_given_back" in home.log
    assert home.scratch.parent.name not in fleet.online()
    assert list(home.scratch.iterdir()) == []
    wait_until(lambda: have_ended(family), 5)
    video.release()
    arrived = chat.wait_for_message(kind="video", timeout=60)
    assert "attempt 2" not in str(history(arrived))


def test_after_kill_9_of_every_process_another_home_delivers(stack, site, fleet):
    fleet.of(2)
    chat, video = stack.telegram.private_chat(), site.video("Cats", held=True)
    home = fleet.begin_download(chat, video)
    supervisor, worker, *_ = home.family()
    os.kill(supervisor, signal.SIGSTOP)  # Neither may live to see the other die.
    os.kill(worker, signal.SIGKILL)
    os.kill(supervisor, signal.SIGKILL)
    video.release()

    chat.wait_for_message(kind="video", timeout=60)
    assert seen(chat) == [("video", "Cats")]


def test_after_kill_9_of_the_only_home_its_workers_end_and_the_user_is_told(stack, site, fleet):
    fleet.of(1)
    chat, video = stack.telegram.private_chat(), site.video("Cats", held=True)
    home = fleet.begin_download(chat, video)
    family = home.family()
    home.process.kill()

    chat.wait_for_message("my way around that is offline", timeout=60)
    wait_until(lambda: have_ended(family), 10)
    assert list(home.scratch.iterdir()) == []
