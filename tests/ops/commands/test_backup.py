"""`clipferry backup` and `restore`. An emptied table and no rules stand for a new stack."""

import json
import time

import pytest

from clipferry.adapters.aws.site_rules import read_rules
from clipferry.domain.chat.chat_profiles import AUDIENCE, AccessStatus, ChatProfile
from clipferry.steps.shared.admins import read_admins
from clipferry_ops.commands import inputs
from tests.support.chats import ask, only_text, titles
from tests.support.operator import operator_of

PROXY = "http://me:hush@proxy.example:8080"
JAR = f".youtube.com\tTRUE\t/\tTRUE\t{int(time.time()) + 10**7}\tSID\thush\n"


@pytest.fixture
def operator(bot, tmp_path):
    bot.configure(Access="allowlist")
    with operator_of(bot, tmp_path) as operator:
        yield operator


@pytest.fixture
def file(tmp_path):
    return tmp_path / "saved.json"


def start_anew(operator):
    operator.bot.backend.empty_table()
    operator.remove_rules()


def rules(operator):
    ssm = operator.bot.backend.aws.client("ssm")
    return {it.rule.domain: it.rule for it in read_rules(ssm, "/clipferry/local/sites")}


def set_rules(operator):
    site = ("site", "set", "youtube.com")
    operator.run(*site, "--route", PROXY, "--route", "home", "--cookies", "-", stdin=JAR)
    operator.run(*site, "--max-parallel", 2, "--extractor-args", "youtube:po_token=hush")
    operator.run("site", "set", "example.com", "--bar")


def test_a_new_stack_serves_the_same_people_as_they_had_chosen(bot, site, operator, file):
    table, chat, video = bot.worker.table, bot.telegram.private_chat(), site.video("Barred")
    operator.run("admin", "allow", chat.id)
    operator.run("admin", "remove", -1005)
    operator.run("cache", "remove", video.url, "--bar")
    table.save(read_admins(table).including([77]).inviting("link", bot.now()))
    chat.send(site.video("Cats").url)
    bot.run()
    table.save(table.get(ChatProfile, str(chat.id)).choosing("captions", False))

    assert operator.data("backup", file)["people"] == 2
    start_anew(operator)
    changed = operator.data("restore", file, "--yes")["changed"]

    assert (changed["people"], changed["admin_ids"], changed["barred_videos"]) == (2, 1, 1)
    assert (read_admins(table).user_ids, read_admins(table).link) == ((77,), None)
    assert table.get(ChatProfile, "-1005").standing is AccessStatus.REMOVED
    assert table.get(ChatProfile, str(chat.id)).job_ids == ()
    assert [it.id for it in table.listed(AUDIENCE, limit=9)] == [str(chat.id)]
    chat.send(site.video("Dogs").url)
    chat.send(video.url)
    bot.run()
    assert "Dogs" not in titles(chat)[1]
    assert "taken that video down" in chat.bot_messages()[-1].text
    assert "private" in only_text(ask(bot, video))

    before = bot.backend.items()
    assert "has all that the backup holds" in operator.run("restore", file)
    assert bot.backend.items() == before


def test_secrets_are_carried_only_when_asked_for(bot, operator, file):
    set_rules(operator)
    wanted, ssm = rules(operator), bot.backend.aws.client("ssm")
    assert "youtube.com are left out" in operator.run("backup", file)
    bare = file.read_text()
    assert not any(it in bare for it in ("hush", "proxy.example", bot.telegram.token))

    operator.run("restore", file, "--yes")
    assert rules(operator) == wanted

    operator.run("backup", file, "--with-secrets")
    assert file.stat().st_mode & 0o777 == 0o600
    start_anew(operator)
    assert "lacks the secrets of youtube.com" in operator.run("restore", "-", "--yes", stdin=bare)
    youtube = rules(operator)["youtube.com"]
    assert (youtube.max_parallel, youtube.cookies, youtube.extractor_args) == (2, None, {})

    ssm.delete_parameter(Name="/clipferry/local/bot-token")
    output = operator.run("restore", file, "--yes")
    assert "clipferry setup" in output
    assert "hush" not in output
    assert rules(operator) == wanted
    token = ssm.get_parameter(Name="/clipferry/local/bot-token", WithDecryption=True)
    assert token["Parameter"]["Value"] == bot.telegram.token

    bot.backend.put_secret("bot-token", "1:other")
    assert "has another bot-token, and keeps it" in operator.run("restore", file, "--yes")


def test_a_restore_asks_first(bot, operator, file, monkeypatch):
    operator.run("admin", "allow", 5)
    operator.run("backup", file)
    start_anew(operator)

    assert "--yes agrees" in operator.run("restore", file, stdin="y\n", exits=1)
    monkeypatch.setattr(inputs, "is_terminal", lambda: True)
    assert "users and groups 1" in operator.run("restore", file, stdin="n\n", exits=1)
    assert bot.backend.items() == []
    assert "Restored" in operator.run("restore", file, stdin="y\n")


def test_a_restore_keeps_what_the_backup_says_nothing_about(bot, operator, file):
    table = bot.worker.table
    table.save(ChatProfile.new(5, bot.now()).but(standing=AccessStatus.ASKED))
    operator.run("admin", "limit", 6, 3)
    operator.run("admin", "allow", 7)
    operator.run("backup", file)
    for command in (("allow", 5), ("allow", 6), ("limit", 6, 9), ("remove", 7), ("allow", 8)):
        operator.run("admin", *command)
    operator.parameters["DailyLinks"] = "1"

    assert "allows again some who are removed here: 7." in operator.run("restore", file, exits=1)
    assert "DailyLinks=200" in operator.run("restore", file, "--yes")
    profiles = [table.get(ChatProfile, it) for it in "5678"]
    assert {it.standing for it in profiles} == {AccessStatus.ALLOWED}
    assert profiles[1].daily_links == 3


def test_a_file_is_checked_whole_before_anything_is_written(bot, operator, file):
    set_rules(operator)
    operator.run("admin", "allow", 5)
    operator.run("backup", file, "--with-secrets")
    text = file.read_text()
    saved = json.loads(text)
    (person,), rule = saved["people"], saved["site_rules"][1]
    start_anew(operator)

    def changed(**fields):
        return json.dumps(saved | fields)

    bar = {"link": "https://a.example/", "at": saved["made_at"], "fingerprints": ["0" * 16]}
    many = [{"v": 1, "domain": f"{n}.example"} for n in range(51)]
    for damaged, cause in [
        (text[: len(text) // 2], "cut short"),
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[5]", "not a file from"),
        (changed(clipferry_backup=2), "Upgrade"),
        (changed(peple=[]), "peple"),
        (changed(people=[person, person]), "5 is in it 2 times"),
        (changed(people=[person, person | {"id": "me"}]), "people entry 2"),
        (changed(people=[person | {"standing": "boss"}]), "unknown value"),
        (changed(people=[person | {"daily_links": -1}]), "daily_links is from 0"),
        (changed(people=[person | {"expires_at": "2030-01-01"}]), "time zone"),
        (changed(site_rules=[rule | {"domain": "../bot-token"}]), "no host name"),
        (changed(site_rules=[rule | {"routes": ["hush"]}]), "a route is neither"),
        (changed(site_rules=[rule | {"max_parallel": "hush"}]), "site_rules entry 1"),
        (changed(people=[person | {"name": "\ud800"}]), "not valid JSON"),
        (changed(barred_videos=[bar | {"link": "a" * 500_000}]), "barred_videos entry 1"),
        (changed(site_rules=many), "At most 50"),
        (changed(secrets={"webhook-secret": "hush"}), "secrets"),
    ]:
        refusal = operator.run("restore", "-", "--yes", stdin=damaged, exits=1)
        assert cause in refusal
        assert "Nothing was changed" in refusal
        assert "hush" not in refusal
    assert (bot.backend.items(), rules(operator)) == ([], {})

    file.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert operator.data("restore", file, "--yes")["changed"]["site_rules"] == 2


def test_a_backup_replaces_only_an_earlier_one_of_its_stack(operator, file):
    operator.run("backup", file)
    operator.run("backup", file, "--with-secrets")
    assert "holds secrets" in operator.run("backup", file, exits=1)

    for other in (file.read_text().replace(operator.resources["Table"], "Older"), "my notes"):
        file.write_text(other)
        assert "no backup of this stack" in operator.run("backup", file, exits=1)
        assert file.read_text() == other
    assert "Cannot write" in operator.run("backup", file.parent / "none" / "a", exits=1)


def test_a_backup_says_what_it_could_not_read(bot, operator, file):
    item = {"pk": {"S": "peer#5"}, "expires_at": {"N": "9999999999"}, "body": {"S": "{"}}
    bot.backend.aws.client("dynamodb").put_item(TableName=bot.backend.table, Item=item)
    bot.backend.put_secret("sites/example.com", "{")

    missing = operator.data("backup", file, exits=3)["unreadable"]

    assert missing == ["the rule for example.com", "1 of the users and groups"]


def test_a_restore_says_what_it_could_not_use(operator, file):
    operator.run("backup", file)
    people = [
        {"v": 1, "id": "5", "expires_at": "2020-01-01T00:00:00Z"},
        {"v": 1, "id": "6", "expires_at": "9000-01-01T00:00:00Z", "Standing": "allowed"},
    ]
    edited = json.dumps(json.loads(file.read_text()) | {"people": people})

    output = operator.run("restore", "-", "--yes", stdin=edited)

    assert "1 of its users and groups have expired" in output
    assert "mean nothing to this release: Standing." in output
