"""Giving a site routes and cookie jars with `clipferry site set`."""

import fcntl
import json
import shlex

import pytest
from typer.testing import CliRunner

from clipferry.adapters.aws.site_rules import read_rules
from clipferry.domain.links.sites import SiteRule
from clipferry_ops.cli import app
from clipferry_ops.commands import inputs
from clipferry_ops.errors import CommandFailed
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.sites.changes import changed_rule
from clipferry_ops.sites.routes import listed_proxies, listed_routes, named_route

A, B = (f"http://{user}:hush@proxy.example:8080" for user in "ab")


class Rules:
    def __init__(self, aws, folder):
        self.aws, self.folder = aws, folder

    def run(self, command, stdin=None, *, exits=0):
        arguments = ["site", *shlex.split(command), "--data-dir", str(self.folder)]
        result = CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        assert "hush" not in result.output
        return result.output

    def only(self):
        (stored,) = read_rules(self.aws.client("ssm"), "/clipferry/local/sites")
        return stored

    def jar(self, name, text):
        (self.folder / name).write_text(text)
        return f"--cookies {self.folder / name}"


@pytest.fixture
def rules(tmp_path):
    with LocalAws() as aws, (tmp_path / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        description = {"aws_url": aws.url, "region": aws.region, "resources": {}}
        (tmp_path / "stack.json").write_text(json.dumps(description))
        yield Rules(aws, tmp_path)


def test_routes_are_kept_in_order_and_in_parts_until_one_proxy_replaces_them(rules):
    told = rules.run("set example.com --route Direct --route - --route HOME", f"{A}\r\n\n{B}\n")
    assert rules.only().rule.routes == ("direct", A, B, "home")
    assert rules.only().pointer
    assert "http://proxy.example:8080#2" in told
    assert "make your home downloader ask example.com" in told

    rules.run("set example.com --proxy -", A)
    assert rules.only().rule == SiteRule(domain="example.com", proxy=A)


def test_each_dash_takes_a_piped_line_or_a_prompt(rules, monkeypatch):
    command = "set x.com --route - --route home --route -"
    assert "needs 2, and got 1" in rules.run(command, A, exits=1)
    rules.run(command, f"{A}\n{B}")
    assert rules.only().rule.routes == (A, "home", B)

    monkeypatch.setattr(inputs, "is_terminal", lambda: True)
    assert "Route 3" in rules.run(command, f"{B}\n{A}\n")
    assert rules.only().rule.routes == (B, "home", A)


@pytest.mark.parametrize(
    ("domain", "routes"),
    [("x.com", (A, B, "home")), ("video-sites", (A, B, "home")), ("example.com", (A, B))],
)
def test_several_proxies_lead_home_only_for_a_video_site(domain, routes):
    assert listed_proxies([A, B], domain) == ({"proxy": None, "routes": routes}, [])


def test_a_bare_word_is_taken_for_a_proxys_host_only_with_a_note():
    assert "taken for a proxy's host" in listed_proxies(["squid"], "x.com")[1][0]
    with pytest.raises(CommandFailed, match="Use --route home"):
        listed_proxies(["Home"], "x.com")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (["direct", "hom"], "Route 2: A route is direct, home"),
        (["hush"], "A route is direct, home"),
        (["direct,home"], "its own --route"),
        ([f"{A},{B}"], "looks like several"),
        (["home,proxy.example:8080"], "looks like several"),
        (["direct,a:hush@proxy.example:8080"], "looks like several"),
        (["a:hush@one.example:1;b:hush@two.example:2"], "looks like several"),
        (["one.example:1:a:hush,two.example:2:b:hush"], "looks like several"),
        (["one.example:1:a:hush,home"], "looks like several"),
        (["http://<host>:8080"], "Write the proxy as"),
        (["a,hush,proxy:8080"], "Write the proxy as"),
        (["home", "HOME"], "home is given twice"),
        ([A, "PROXY.example:8080:a:hush"], "given twice"),
        ([f"proxy.example:{port}" for port in range(1, 10)], "at most 8"),
    ],
)
def test_a_faulty_list_of_routes_is_refused(typed, cause):
    with pytest.raises(CommandFailed, match=cause) as refused:
        listed_routes(typed)
    assert "hush" not in str(refused.value)


@pytest.mark.parametrize("typed", ["a:12,us;;@proxy.example:1", "proxy.example:1:a:12,us;;"])
def test_a_password_may_hold_commas_and_semicolons(typed):
    assert listed_routes([typed]) == ("http://a:12%2Cus%3B%3B@proxy.example:1",)


def test_a_list_that_loses_something_says_so(rules):
    one, two = (rules.jar(f"{n}.txt", f"SID=hush{n}") for n in (1, 2))
    assert "replace" not in rules.run(f"set x.com --route direct --route {A} {one} {two}")
    assert "replace" not in rules.run(f"set x.com {two} {one}")
    assert "replaces all 2 cookie jars" in rules.run(f"set x.com {one}")
    told = rules.run(f"set x.com --proxy {B}")
    assert "replaces the list of routes: direct, http://proxy.example:8080." in told


def test_a_rules_proxy_is_found_by_its_name_and_never_guessed():
    one, two = SiteRule(domain="x.com", proxy=A), SiteRule(domain="x.com", routes=(A, B))
    assert named_route("proxy.example:8080", one).text == A
    assert named_route(B, one).text == B
    assert named_route("http://proxy.example:8080#2", two).text == B
    with pytest.raises(CommandFailed, match="Several proxies"):
        named_route("http://proxy.example:8080", two)


@pytest.mark.parametrize(
    ("routes", "cleared", "left"),
    [
        ((A, B, "home"), "proxy", ()),
        (("home", A), "proxy", ("home", "direct")),
        ((A, "direct"), "proxy", ("direct",)),
        (("home", A), "routes", ()),
    ],
)
def test_clearing_leaves_a_way_to_the_site_and_ends_direct_media(routes, cleared, left):
    old = SiteRule(domain="x.com", routes=routes, is_media_direct=True)
    assert changed_rule("x.com", [old], {}, {cleared})[0] == SiteRule(domain="x.com", routes=left)


def test_jars_are_kept_in_order_and_a_new_one_is_not_shared(rules):
    one, two, three = (rules.jar(f"{n}.txt", f"SID=hush{n}") for n in (1, 2, 3))
    rules.run(f"set x.com {one} {two} --shares-login")
    assert "admins only" in rules.run(f"set x.com {one} {three}")
    rule = rules.only().rule
    assert ([jar.split()[-1] for jar in rule.jars], rule.shares_login) == (
        ["hush1", "hush3"],
        False,
    )

    rules.run("set x.com --clear cookies")
    assert rules.only().rule == SiteRule(domain="x.com")


def test_options_that_do_not_fit_are_refused_and_save_nothing(rules):
    one, empty = rules.jar("one.txt", "a=hush; b=hush"), rules.jar("empty.txt", "")
    assert "until the rule has a proxy" in rules.run("set x.com --direct-media")
    for command, cause in {
        f"x.com --route home --proxy {A}": "not both",
        "x.com --route home --clear proxy": "not both",
        "x.com --route - --cookies -": "Only one option",
        f"x.com {one} {empty}": "empty.txt): The cookie file holds no cookies",
        f"x.com {one} --cookies SID=hush": "Cookie file 2: Cannot read",
        f"x.com {one} {rules.jar('again.txt', 'b=hush; a=hush')}": "same cookies as file 1",
        f"x.com {f'{one} ' * 6}": "at most 5",
        f"video-sites {one}": "belong to one site",
        "youtu.be --direct-media": "cannot work there",
    }.items():
        assert cause in rules.run(f"set {command}", exits=1)
    assert rules.only().rule == SiteRule(domain="x.com", is_media_direct=True)


def test_a_video_site_follows_the_rule_for_all_only_while_it_has_none_of_its_own(rules):
    def routes(site="youtu.be", **options):
        return json.loads(rules.run(f"show {site} --json", **options))["routes"]

    assert routes(exits=1) == ["direct", "home"]
    rules.run(f"set Video-Sites --proxy {A}")
    assert routes() == routes("video-sites") == ["http://proxy.example:8080", "home"]
    assert "follows that of video-sites" in rules.run("remove youtube.com", exits=1)

    told = rules.run("set youtube.com --max-parallel 2")
    assert "Nothing in the rule for video-sites applies to youtube.com" in told
    assert routes() == ["direct", "home"]
    assert "its own rule: youtube.com" in rules.run("set video-sites --max-parallel 1")
    assert "now follows the rule for video-sites" in rules.run("remove youtube.com")
