"""What `try`, `site check`, `site show`, `status` and `doctor` tell the operator about routes."""

import fcntl
import json
import shlex
import socket
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from datetime import timedelta
from io import StringIO
from threading import Lock

import pytest
from pydantic import TypeAdapter
from typer.testing import CliRunner

from clipferry.adapters.aws.site_rules import RulePointer, parameters_in
from clipferry.adapters.formats import decode, encode
from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.routes.routes import Route, jar_id
from clipferry.domain.routes.site_state import STATE_LIFETIME, SiteState
from clipferry.domain.trials import ForHome
from clipferry.steps.downloader.dry_run import DryRun, DryRunResult, try_link
from clipferry.steps.downloader.home import work_at_home
from clipferry_ops.checks.routes import check_routes
from clipferry_ops.cli import app
from clipferry_ops.connection import Connection, connect_to_local
from clipferry_ops.errors import CommandFailed
from clipferry_ops.queues import QueueName
from clipferry_ops.sites import dry_runs
from tests.support.pipeline import FakeMessageContext
from tests.support.site import Refuse

PROXY = "socks5h://me:hush@gate.residential.proxy.example:10001"


class Stack:
    """Stands for Lambda's Invoke, and for a home downloader that works while a command waits."""

    def __init__(self, bot, folder, new_queue):
        self.bot, self.folder, self.aws = bot, folder, bot.backend.aws
        queues = [name for it in QueueName for name in (it.logical_id, it.dead_letters_id)]
        self.home_queue, self.is_home, self._lock = new_queue(), False, Lock()
        resources = dict.fromkeys(queues, new_queue())
        resources |= {"Table": bot.backend.table, "HomeQueue": self.home_queue}
        description = {"aws_url": self.aws.url, "region": self.aws.region, "resources": resources}
        (folder / "stack.json").write_text(json.dumps(description))

    def run(self, command, stdin=None, *, exits=0):
        arguments = [*shlex.split(command), "--data-dir", str(self.folder)]
        result = CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        assert "hush" not in result.output
        return result.output

    def data(self, command, **options):
        return json.loads(self.run(f"{command} --json", **options))

    def answer(self, dry_run):
        with self._apart():
            return try_link(self.bot.downloader, dry_run, self._deadline())

    def work_at_home(self):
        sqs, home = self.aws.client("sqs"), replace(self.bot.downloader, is_home=True)
        with self._apart():
            for it in sqs.receive_message(QueueUrl=self.home_queue).get("Messages", []):
                context = FakeMessageContext(it["MessageId"], timedelta(), self._deadline())
                self.is_home = True
                work_at_home(home, decode(TypeAdapter(ForHome), it["Body"]), context)
                self.is_home = False
                sqs.delete_message(QueueUrl=self.home_queue, ReceiptHandle=it["ReceiptHandle"])

    def refusing(self, link, *, home):
        link.fault = lambda _: Refuse(403) if self.is_home == home else None
        return link.url

    @contextmanager
    def _apart(self):
        """One yt-dlp serves every run, and a function's metrics are not the command's output."""
        with self._lock, redirect_stdout(StringIO()):
            yield

    def _deadline(self):
        return self.bot.now() + timedelta(minutes=1)


@pytest.fixture
def stack(bot, tmp_path, new_queue, monkeypatch):
    stack = Stack(bot, tmp_path, new_queue)

    def invoke(_connection, _function, event):
        return stack.answer(DryRun.model_validate_json(event)).model_dump_json()

    monkeypatch.setattr(Connection, "invoke", invoke)
    monkeypatch.setattr(dry_runs, "sleep", lambda _: stack.work_at_home())
    with (tmp_path / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield stack
    ssm = stack.aws.client("ssm")
    for it in list(parameters_in(ssm, "/clipferry/local/sites", recursive=True)):
        ssm.delete_parameter(Name=it["Name"])


@pytest.fixture
def dead_proxy():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield Route(f"http://me:hush@127.0.0.1:{unheard.getsockname()[1]}")


def test_try_names_each_route_that_failed_and_goes_on_at_home(bot, stack, site, dead_proxy):
    stack.run("site set 127.0.0.1 --route - --route direct --route home", dead_proxy.text)
    link = stack.refusing(site.video("Cats"), home=False)
    assert "Route home was not tried" in stack.run(f"try {link}", exits=3)
    bot.home_online()

    told = stack.run(f"try {link}").splitlines()
    assert [line for line in told if line.startswith("Route")] == [
        f"Route {dead_proxy.name} to 127.0.0.1 failed: proxy_failed.",
        "Route direct to 127.0.0.1 failed: blocked.",
        "Route taken: home.",
    ]
    assert [it["pk"]["S"] for it in bot.backend.items()] == ["home#all"]
    (failed,) = stack.data(f"try {link} --route {dead_proxy.name}", exits=3)["failed_routes"]
    assert (failed["route_id"], failed["route"]) == (dead_proxy.id, dead_proxy.name)


def test_try_tells_two_proxies_at_one_address_apart(stack, site, dead_proxy):
    other = dead_proxy.text.replace("me:", "you:")
    stack.run(f"site set 127.0.0.1 --route {dead_proxy.text} --route {other}")

    assert stack.data(f"try {site.video('Cats').url}", exits=3)["route"].endswith("#2")


def test_show_fails_for_a_video_site_without_a_rule_but_gives_its_routes(stack):
    assert stack.data("site show youtube.com", exits=1)["routes"] == ["direct", "home"]


def test_try_comes_back_from_a_home_that_is_refused(bot, stack, site):
    stack.run("site set 127.0.0.1 --route home --route direct")
    bot.home_online()

    result = stack.data(f"try {stack.refusing(site.video('Cats'), home=True)}")
    assert (result["route"], [it["route"] for it in result["failed_routes"]]) == (
        "direct",
        ["home"],
    )


def test_try_says_why_it_cannot_run_at_home(bot, stack, site, monkeypatch):
    def refusal():
        return stack.run(f"try {link.url} --route home", exits=1)

    link, allow = site.video("Cats"), "site set 127.0.0.1 --route direct --route home"
    assert allow in refusal()
    stack.run(allow)
    assert "No home downloader is online" in refusal()

    bot.home_online()
    with monkeypatch.context() as impatient:
        impatient.setattr(dry_runs, "HOME_WAIT", timedelta())
        assert "No home downloader answered" in refusal()
    monkeypatch.setattr(dry_runs, "sleep", lambda _: bot.home_online(seconds=-1))
    assert "went offline" in refusal()
    assert link.requests == []


def test_try_drops_no_route_in_silence(stack, site):
    link = site.video("Cats")
    assert "one --route" in stack.run(f"try {link.url} --route home --route direct", exits=1)
    assert link.requests == []


def test_check_tells_two_links_of_one_site_apart(stack):
    stack.answer = lambda _: DryRunResult(log=())
    table = stack.run("site check http://me:hush@a.test/one http://a.test/two http://b.test/three")
    assert [line.split()[0] for line in table.splitlines()[1:4]] == [
        "http://a.test/one",
        "http://a.test/two",
        "b.test",
    ]


def test_check_tries_every_route_of_a_link(bot, stack, site, dead_proxy):
    def outcomes(**options):
        (result,) = stack.data(f"site check {link}", **options)
        return [(it["result"], it["remedy"]) for it in result["routes"]]

    stack.run(f"site set 127.0.0.1 --route direct --route home --route {dead_proxy.text}")
    link, dead = stack.refusing(site.video("Cats"), home=False), ("proxy_failed", "mend the proxy")
    start = "start a home downloader"
    assert outcomes(exits=3) == [("blocked", start), ("home_offline", start), dead]
    bot.home_online()
    assert outcomes() == [("blocked", "nothing: another works"), ("works", None), dead]


def test_check_covers_the_big_sites_and_outlives_a_failed_invocation(stack):
    failures = {
        "instagram.com": Reason.COOKIES_EXPIRED,
        "tiktok.com": Reason.EXTRACTOR_BROKEN,
        "vimeo.com": Reason.REMOVED,
        "youtube.com": Reason.BLOCKED,
    }
    sites = {it.sample_link: site for site, it in PROFILES.items()}

    def answer(dry_run):
        assert dry_run.is_quick
        if sites[dry_run.url] == "x.com":
            raise CommandFailed("DownloaderFunction failed (timed out).")
        return DryRunResult(log=(), failure=failures.get(sites[dry_run.url]))

    stack.answer = answer
    stack.run("site set vk.com --bar")
    results = stack.data("site check", exits=3)
    assert len(results) == 13
    assert {it["site"]: it["routes"][0]["remedy"] for it in results if not it["works"]} == {
        "instagram.com": "set fresh cookies",
        "tiktok.com": "update yt-dlp",
        "vimeo.com": "pass a link of your own",
        "vk.com": "unbar it, if you want it",
        "x.com": "check again later",
        "youtube.com": "start a home downloader",
    }
    table = stack.run("site check twitter.com x.com rutube.ru", exits=3)
    assert (table.count("x.com"), "timed out" in table, "has none" in table) == (1, True, True)
    assert max(map(len, table.splitlines())) <= 80


def save_state(bot, site, change, *, ago=timedelta()):
    at = bot.now() - ago
    bot.downloader.table.save(change(SiteState(id=site, expires_at=at + STATE_LIFETIME), at))


def down(state, at):
    return state.failed("direct", Reason.BLOCKED, at).but(is_down=True)


def troubles(stack):
    findings = check_routes(connect_to_local(stack.folder))
    return [(it.level, it.check) for it in findings if it.level != "ok"]


def test_the_health_of_routes_jars_and_homes_is_shown(bot, stack):
    stack.run(f"site set x.com --route direct --route {PROXY} --route home --cookies -", "a=hush")
    (rule,) = bot.downloader.site_rules.fresh()

    def struggle(state, at):
        state = state.failed("direct", Reason.BLOCKED, at - timedelta(minutes=5))
        state = state.failed(Route(PROXY).id, Reason.PROXY_FAILED, at).delivered("home", at)
        state = state.failed(jar_id(rule.cookies), Reason.COOKIES_EXPIRED, at)
        return state.but(traffic=state.traffic.slowed(timedelta(), began_at=at, now=at))

    save_state(bot, "x.com", struggle)
    bot.home_online(seconds=-1)

    (health,) = stack.data("site show twitter.com")["health"]
    conditions = [it["condition"] for it in (*health["routes"], *health["jars"])]
    assert conditions == ["due_for_trial", "resting", "offline", "resting"]
    told = stack.run("status")
    for words in (Route(PROXY).name, "UTC: proxy_failed", "2 at once after a 429", "offline since"):
        assert words in told
    assert "youtube.com" not in told
    assert max(map(len, told.splitlines())) <= 80
    warned = ("home", "routes", "routes", "cookies", "routes")
    assert troubles(stack) == [("warn", it) for it in warned]

    bot.home_online()
    assert stack.data("site show x.com")["health"][0]["routes"][2]["condition"] == "working"


def test_a_site_that_is_down_is_trouble_only_while_that_is_recent(bot, stack):
    save_state(bot, "reddit.com", down, ago=timedelta(minutes=61))
    assert "reddit.com: down when it last failed" in stack.run("status")
    save_state(bot, "youtube.com", down, ago=timedelta(minutes=59))
    assert "youtube.com: down, with no working route" in stack.run("status", exits=3)

    assert troubles(stack) == [("warn", "routes"), ("fail", "routes")]
    *_, last = (it for it in check_routes(connect_to_local(stack.folder)) if it.level == "fail")
    assert "send the bot a link" in last.fix
    shown = stack.data("site show video-sites", exits=1)["health"]
    assert [it["site"] for it in shown] == ["reddit.com", "youtube.com"]


def test_status_does_without_rules_that_it_cannot_read(bot, stack):
    save_state(bot, "x.com", lambda state, at: state.delivered(Route(PROXY).id, at))
    # A pointer whose parts have yet to appear makes the rules unreadable for a minute.
    bot.backend.put_secret("sites/x.com", encode(RulePointer(edition="0" * 16, parts=1)))

    health = stack.data("status")
    assert "being changed" in health["rules_error"]
    assert [it["name"] for it in health["sites"][0]["routes"]] == [Route(PROXY).id]
