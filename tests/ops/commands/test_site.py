"""`clipferry site`, and what all commands share, as an operator meets them."""

import fcntl
import json
import shlex
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from urllib.parse import parse_qsl

import pytest
from botocore.exceptions import ClientError
from typer.testing import CliRunner

from clipferry.adapters.aws.site_rules import read_rules
from clipferry.domain.links.sites import VIDEO_SITES, SiteRule
from clipferry_ops.cli import app
from clipferry_ops.connection import aws_errors_explained, connect_to_aws
from clipferry_ops.errors import CommandFailed
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.sites.proxies import proxy_url
from clipferry_ops.sites.settings import extractor_arguments, site_domain

PROXY = "socks5h://hush:hush@proxy.example:1080"


def run(command, stdin=None):
    result = CliRunner().invoke(app, shlex.split(command), stdin, catch_exceptions=False)
    assert "hush" not in result.output
    return result


def refusal(result):
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    return result.stderr


def cookie(name, days):
    return f".youtube.com\tTRUE\t/\tTRUE\t{int(time.time() + days * 86400)}\t{name}\thush\n"


@pytest.fixture
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "clipferry-a").mkdir()
    return tmp_path / "clipferry-a"


@pytest.fixture
def stored(data_dir):
    """Stands for a running local stack, and gives the rules that its functions would read."""
    with LocalAws() as aws, (data_dir / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        description = {"aws_url": aws.url, "region": aws.region, "resources": {}}
        (data_dir / "stack.json").write_text(json.dumps(description))
        yield lambda: [one.rule for one in read_rules(aws.client("ssm"), "/clipferry/local/sites")]


def test_settings_add_up_are_shown_without_secrets_and_can_each_be_cleared(stored):
    jar = cookie("SID", 400)
    run("site set youtu.be --local --proxy - --max-parallel 2 --bar", f"{PROXY}\r\n")
    run("site set YouTube.com --local --extractor-args 'youtube:po-token=hush,hush'")
    run("site set youtube.com --local --cookies - --shares-login --extractor-args a:b=c", jar)
    assert stored() == [
        SiteRule(
            domain="youtube.com",
            is_barred=True,
            max_parallel=2,
            proxy=PROXY,
            cookies=f"# Netscape HTTP Cookie File\n{jar}",
            shares_login=True,
            extractor_args={"youtube": {"po_token": ["hush", "hush"]}, "a": {"b": ["c"]}},
        )
    ]
    assert "socks5h://proxy.example:1080" in run("site show music.youtube.com --local").stdout
    (listed,) = json.loads(run("site list --local --json").stdout)
    assert listed["extractor_args"] == {"youtube": ["po_token"], "a": ["b"]}

    clear = "--clear proxy --clear cookies --clear extractor-args --clear max-parallel"
    run(f"site set youtube.com --local --unbar {clear}")
    assert stored() == [SiteRule(domain="youtube.com")]
    assert run("site remove https://youtu.be/x --local").exit_code == 0
    assert stored() == []


def test_bytes_that_do_not_decode_save_no_rule(stored, tmp_path):
    path = tmp_path / "saved"
    for option, what, text in [
        (f"--cookies {path}", "cookie file", f"# Café\n{cookie('SID', 400)}"),
        ("--cookies -", "cookie file", f"# Café\n{cookie('SID', 400)}"),
        ("--proxy -", "input", "http://josé:hush@proxy.example:1080"),
        ("--extractor-args -", "input", "youtube:token=hushé"),
    ]:
        path.write_bytes(text.encode("cp1252"))
        said = refusal(run(f"site set youtube.com --local {option}", path.read_bytes()))
        assert f"The {what} is a binary file or in an unsupported encoding, so export" in said
    assert stored() == []


def test_a_browsers_own_database_is_met_with_how_to_export_cookies(stored, tmp_path):
    with closing(sqlite3.connect(tmp_path / "cookies.sqlite")) as database:
        database.execute("CREATE TABLE moz_cookies (name, value)")
    (tmp_path / "unmarked.txt").write_bytes(cookie("SID", 9).encode("utf-16-le"))

    for name in ("cookies.sqlite", "unmarked.txt"):
        said = refusal(run(f"site set youtube.com --local --cookies {tmp_path / name}"))
        assert "with a browser extension" in said
    assert stored() == []


def test_expired_and_expiring_cookies_are_reported(stored):
    jar = cookie("GONE", -1) + cookie("SOON", 6) + cookie("LATER", 8)
    run("site set youtube.com --local --cookies -", jar)
    for command in ("list", "show youtube.com"):
        shown = run(f"site {command} --local").stdout
        assert "Expired: 1 of 3 cookies (GONE)" in shown
        assert "Expiring within 7 days: 1 of 3 cookies (SOON)" in shown


def test_new_cookies_are_not_shared_on_the_word_given_for_the_old(stored):
    run("site set x.com --local --cookies - --shares-login", "a=hush")
    assert "admins only" in run("site set x.com --local --cookies -", "b=hush").stdout
    assert [rule.shares_login for rule in stored()] == [False]


def test_bad_input_is_refused_in_one_line_and_changes_nothing(stored):
    run("site set x.com --local --max-parallel 3")
    for command, cause in {
        "set x.com": "Nothing to set",
        "set youtube --bar": "such as youtube.com",
        "set x.com --bar --max-parallel 21": "1 to 20",
        "set x.com --proxy - --cookies -": "Only one option",
        "set x.com --proxy -": "proxy is empty",
        "set x.com --bar --cookies SID=hush": "No such file",
        "set x.com --shares-login": "no login to share",
        "set x.com --max-parallel 1 --clear max-parallel": "not both",
        "show example.com": "has no rule",
        "remove api.x.com": "follows that of x.com",
        "list --stack prod": "takes no --stack",
    }.items():
        assert cause in refusal(run(f"site {command} --local"))
    assert stored() == [SiteRule(domain="x.com", max_parallel=3)]


@pytest.mark.parametrize(
    ("typed", "domain"),
    [
        (" WWW.Example.COM. ", "example.com"),
        ("https://user:pass@www.example.com:8443/a?b=c", "example.com"),
        ("*.example.com", "example.com"),
        ("mobile.twitter.com", "x.com"),
        ("vm.tiktok.com/ZM1/", "tiktok.com"),
        ("music.youtube.com", "music.youtube.com"),
        ("www.com", "www.com"),
        ("bücher.example", "xn--bcher-kva.example"),
    ],
)
def test_a_site_is_known_however_it_is_typed(typed, domain):
    assert site_domain(typed) == domain


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("p.example:8080", "http://p.example:8080"),
        ("p.example:8080:me:a@b", "http://me:a%40b@p.example:8080"),
        ("SOCKS5://me:a#b/c@d%20@p.example:1/", "socks5://me:a%23b%2Fc%40d%20@p.example:1"),
    ],
)
def test_a_proxy_is_taken_as_sellers_give_it(typed, url):
    assert proxy_url(typed) == url


@pytest.mark.parametrize(
    ("read", "typed"),
    [
        *[(proxy_url, text) for text in ("ftp://hush", "me:hush", "http://", "a:1\nhush:2")],
        *[(proxy_url, text) for text in ("http://p.example/hush", "http://[hush", "hush" * 600)],
        *[
            (extractor_arguments, texts)
            for texts in (["hush"], ["a:"], [""], ["a:b=1", "A:c=hush"])
        ],
        *[(site_domain, text) for text in ("", "a..com", "a.com,b.com", "http://[", "../token")],
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:20]),
)
def test_a_misspelt_value_is_refused_and_not_repeated(read, typed):
    with pytest.raises(CommandFailed) as refused:
        read(typed)
    assert "hush" not in str(refused.value)


def test_the_local_stack_is_reached_whatever_the_aws_profile(stored, data_dir, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "nonesuch")
    assert run(f"site list --data-dir {data_dir} --json").stdout == "[]\n"
    assert "nonesuch" in refusal(run("site list"))


def test_of_two_local_stacks_none_is_guessed(stored, data_dir):
    data_dir.with_name("clipferry-b").symlink_to(data_dir)
    assert "Several local stacks" in refusal(run("site list --local"))


def test_the_address_that_a_killed_stack_left_is_not_used(data_dir):
    (data_dir / "stack.lock").touch()
    (data_dir / "stack.json").write_text('{"aws_url": "left behind"}')
    assert "No local stack is ready" in refusal(run("site list --local"))


def cloudformation(request):
    """Knows one stack, prod in eu-west-1. moto's own needs packages that we do not install."""
    asked = dict(parse_qsl(request.body.decode()))
    if asked["StackName"] != "prod" or "/eu-west-1/" not in request.headers["authorization"]:
        error = b"<ErrorResponse><Error><Code>ValidationError</Code></Error></ErrorResponse>"
        return Response(400, body=error)
    result = {
        "DescribeStacks": "<Stacks><member><StackName>prod</StackName></member></Stacks>",
        "ListStackResources": "<StackResourceSummaries><member>"
        "<LogicalResourceId>Table</LogicalResourceId><PhysicalResourceId>prod-1</PhysicalResourceId>"
        "</member></StackResourceSummaries>",
    }[asked["Action"]]
    tag = f"{asked['Action']}Result"
    return Response(200, body=f"<Response><{tag}>{result}</{tag}></Response>".encode())


def test_a_deployed_stack_is_found_by_name_and_region(monkeypatch):
    with LocalAws() as aws, LoopbackServer(cloudformation, max_body_bytes=1000) as stacks:
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        monkeypatch.setenv("AWS_ENDPOINT_URL_CLOUDFORMATION", stacks.url)
        assert "no stack prod in us-east-1" in refusal(run("site set x.com --bar --stack prod"))
        run("site set x.com --bar --stack prod --region eu-west-1")
        connection = connect_to_aws("prod", region="eu-west-1", profile=None)
        (found,) = read_rules(connection.client("ssm"), "/clipferry/prod/sites")
        assert found.rule == SiteRule(domain="x.com", is_barred=True)
        assert connection.resources == {"Table": "prod-1"}


@pytest.mark.parametrize(
    ("code", "message", "told"),
    [
        ("ExpiredToken", "", "Log in again"),
        ("AccessDeniedException", "not authorized: ssm:PutParameter", "ssm:PutParameter"),
        ("ValidationException", "Value 'hush' failed", r"\(ValidationException\)\. Try again\.$"),
    ],
)
def test_a_refusal_by_aws_is_explained(code, message, told):
    with pytest.raises(CommandFailed, match=told), aws_errors_explained():
        raise ClientError({"Error": {"Code": code, "Message": message}}, "PutParameter")


def test_help_imports_no_heavy_library():
    script = (
        "import sys; from clipferry_ops.cli import app;"
        "app(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "site" in words
    assert {"boto3", "botocore", "moto", "pydantic", "yaml", "yt_dlp"}.isdisjoint(words)


def test_a_rule_from_before_its_site_was_known_can_still_be_changed_and_removed(
    stored, monkeypatch
):
    with monkeypatch.context() as earlier_release:
        earlier_release.delitem(VIDEO_SITES, "threads.com")
        run("site set threads.net --bar --local")

    run("site set threads.net --unbar --max-parallel 2 --local")
    assert stored() == [SiteRule(domain="threads.net", max_parallel=2)]
    run("site remove threads.net --local")
    assert stored() == []
