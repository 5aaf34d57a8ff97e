"""`clipferry admin`, on the table that the bot reads."""

import fcntl
import json

import pytest
from typer.testing import CliRunner

from clipferry.domain.chat.access import MAX_REQUESTS_A_DAY, DailyTotals
from clipferry_ops.cli import app
from tests.support.chats import ask, seen, titles
from tests.support.people import store_old_profile


@pytest.fixture
def describe(backend, telegram, tmp_path):
    def describe(table):
        stack = {"aws_url": backend.aws.url, "region": backend.aws.region}
        stack["parameters"] = {"AdminIds": "1", "TelegramApiUrl": telegram.url}
        (tmp_path / "stack.json").write_text(json.dumps(stack | {"resources": {"Table": table}}))

    return describe


@pytest.fixture
def run(bot, backend, describe, tmp_path):
    def run(command, stdin=None):
        arguments = ["admin", *command.split(), "--data-dir", str(tmp_path)]
        return CliRunner().invoke(app, arguments, stdin, catch_exceptions=False)

    bot.configure(Access="allowlist", AdminIds=1)
    describe(backend.table)
    with (tmp_path / "stack.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield run


def data(result):
    return json.loads(result.stdout)


def test_the_bot_follows_each_decision_about_a_group(bot, telegram, site, run):
    group, video = telegram.group(), site.video("Cats")

    def videos_after(command):
        assert run(command).exit_code == 0
        group.send(video.url)
        bot.run()
        return len(titles(group))

    assert videos_after(f"lookup {group.id}") == 0
    assert videos_after(f"allow {group.id}") == 1
    assert videos_after(f"limit {group.id} 0") == 1
    assert videos_after(f"release \u2212{-group.id}") == 2
    assert videos_after(f"remove {group.id}") == 2


def test_remove_cancels_a_users_jobs_and_release_renews_their_share(bot, telegram, site, run):
    bot.configure(UserShareSeconds=1)
    chat = ask(bot, site.video("First"))
    assert run(f"release {chat.id}").exit_code == 0
    chat.send(site.video("Second").url)
    bot.run("updates", "outbound")
    assert run(f"remove {chat.id}").exit_code == 0
    bot.run()

    assert seen(chat) == [("video", "First"), ("text", "Cancelled.")]


def test_a_lookup_shows_what_the_bot_counted(bot, site, run):
    bot.configure()
    user = ask(bot, site.video("Cats")).id
    run(f"limit {user} 5")

    assert data(run(f"lookup --json {user}")) == {
        "id": user,
        "standing": "stranger",
        "daily_links": 5,
        "per_minute": None,
        "links_today": 1,
        "is_muted": False,
    }
    assert "5 a day" in run(f"lookup {user}").stdout


def test_an_import_allows_all_but_the_removed_and_keeps_their_quotas(run):
    for command in ("allow 7", "remove 8", "limit -9 3"):
        run(command)
    text = "user_id\r\n7\r\n8\r\n-9\r\n7\r\n" + "\r\n".join(map(str, range(1000, 1100)))

    counts = data(run("import - --json", text.encode("utf-16")))

    assert counts == {"allowed": 101, "already_allowed": 1, "still_removed": 1, "duplicates": 1}
    peers = [data(run(f"lookup {it} --json")) for it in (8, -9, 1099)]
    assert [(it["standing"], it["daily_links"]) for it in peers] == [
        ("removed", None),
        ("allowed", 3),
        ("allowed", None),
    ]


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("import -", "7\n8\n@ann", "Line 3"),
        pytest.param("import -", "\n".join(map(str, range(1, 10_002))), "10,000", id="too many"),
        ("import -", "id,name\n7,José".encode("cp1252"), "as text in UTF-8"),
        ("import -", "7\n89".encode("utf-16")[:-1], "as text in UTF-8"),
        ("import -", "7\n89".encode("utf-16-le"), "as text in UTF-8"),
        ("import -", "1,620000001,5", "no header"),
        ("allow @ann", None, "username"),
        ("allow 7 --locl", None, "--locl"),
        ("limit 7 2001", None, "0 to 2,000"),
        ("limit 7 -1", None, "0 to 2,000"),
    ],
)
def test_bad_input_writes_nothing(backend, run, command, stdin, message):
    result = run(command, stdin)

    assert result.exit_code != 0
    assert message in result.stderr
    assert backend.items() == []


def test_a_refusal_by_aws_is_explained(run, describe):
    describe("gone")

    assert "ResourceNotFoundException" in run("allow 7").stderr
    assert "Repeating it is safe" in run("import -", "7").stderr


def test_a_dry_run_counts_as_the_import_does_and_writes_nothing(backend, run):
    run("allow 7")
    run("remove 8")
    before = backend.items()

    dry = data(run("import - --dry-run --json", "7\n8\n9\n9"))
    assert "nothing was imported" in run("import - --dry-run", "9").stdout
    assert backend.items() == before
    assert dry == data(run("import - --json", "7\n8\n9\n9")) | {"dry_run": True, "ids": [7, 8, 9]}


def test_the_list_has_everyone_also_past_the_days_requests(bot, backend, telegram, run):
    bot.stop_clock()
    day = DailyTotals.of(bot.now()).but(requests=tuple(range(2, MAX_REQUESTS_A_DAY + 1)))
    bot.worker.table.save(day)
    told, untold = (telegram.private_chat(telegram.user(it)) for it in ("Ann", "=B\x1b[2J\nob"))
    group = telegram.group(basic=True)
    for chat in (told, untold, group):
        chat.send("/start")
    for command in (f"allow {group.id}", "allow 7", "remove 8", "limit 9 1"):
        bot.run()
        run(command)
    supergroup = group.upgrade()
    bot.run()
    store_old_profile(backend, 10, active_on="2026-12-01")
    store_old_profile(backend, 11, is_known=True, active_on="2026-12-01")

    listed = data(run("list --json"))
    assert [(it["id"], it["access"], it["name"], it["unreachable"]) for it in listed] == [
        (1, "admin", None, "not_started"),
        (7, "allowed", None, "not_started"),
        (supergroup.id, "allowed", "Group", None),
        (8, "removed", None, None),
        (10, "waiting", None, None),
        (told.id, "waiting", "Ann", None),
        (untold.id, "waiting", "B 2J ob", None),
    ]
    shown = run("list --only waiting").stdout
    assert (shown.count("admins not told"), "Group" in shown) == (2, False)


@pytest.mark.parametrize("command", ["revoke", "remove"])
def test_a_link_makes_an_admin_until_the_rights_are_taken_away(bot, telegram, run, command):
    url = data(run("link --json"))["url"]
    address, _, parameter = url.partition("?start=")
    assert (address, len(parameter) <= 64) == (f"https://t.me/{telegram.bot.username}", True)
    admin = ask(bot, f"/start {parameter}")
    assert [it["admin_by"] for it in data(run("list --json"))] == ["AdminIds", "link"]

    assert "no longer an admin" in run(f"{command} {admin.id}").stdout
    telegram.push_update(telegram.updates()[-1])
    admin.send("/stats")
    bot.run()
    assert "This bot is private" in seen(admin)[-1][1]
    assert "deploy without that id" in run(f"{command} 1").output
