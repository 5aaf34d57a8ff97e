"""`clipferry setup` joins a stack and a bot, and loses no update on the way."""

import json

import httpx
import pytest

from clipferry.adapters.telegram.updates import UPDATE_KINDS
from clipferry.domain.views.wording import LANGUAGES
from clipferry.steps.worker import commands
from clipferry_ops.errors import CommandFailed
from clipferry_ops.install.bot import token_in
from clipferry_ops.simulator.calls import Refusal
from tests.support.bot_api import BareBot
from tests.support.deployed import deployed_stack

TOKEN = "123456:" + "Ab_-9" * 7


@pytest.fixture
def stack(telegram, monkeypatch):
    with deployed_stack(telegram, monkeypatch) as stack:
        yield stack


def assert_updates_arrive(stack):
    stack.telegram.private_chat().send("/start")
    ids = {update["update_id"] for update in stack.telegram.updates()}
    stack.telegram.wait_for(lambda: ids <= set(stack.accepted))


def test_it_registers_everything_keeps_waiting_updates_and_is_safe_to_repeat(stack, telegram):
    telegram.private_chat().send("/help")
    assert stack.run("setup", f"{telegram.token}\r\n".encode("utf-16")).exit_code == 0
    secret = stack.stored("webhook-secret")
    menus = {
        (call.params["language_code"], call.params["scope"]["type"]): call.params["commands"]
        for call in telegram.calls("setMyCommands")
    }
    assert stack.run("setup").exit_code == 0

    assert (stack.stored("bot-token"), stack.stored("webhook-secret")) == (telegram.token, secret)
    wanted = {"url": stack.url, "secret_token": secret, "allowed_updates": UPDATE_KINDS}
    assert [call.params for call in telegram.calls("setWebhook")] == [wanted, wanted]
    assert len(menus) == 2 * (len(LANGUAGES) + 1)
    assert menus["es", "all_group_chats"][1]["description"] == "Obtener solo el sonido"
    offered = {entry["command"] for menu in menus.values() for entry in menu}
    assert offered == LANGUAGES["en"].command_menu.keys()
    assert offered <= commands.FORMS.keys() | commands._COMMANDS.keys()
    assert_updates_arrive(stack)


def descriptions(telegram, method, name):
    bot = BareBot(telegram)
    return {it: bot.result(method, language_code=it)[name] for it in ("", *LANGUAGES)}


def test_it_describes_the_bot_in_each_language_once(stack, telegram):
    stack.run("setup", telegram.token)
    written = len(telegram.calls("setMyDescription") + telegram.calls("setMyShortDescription"))
    stack.run("setup")

    for method, name in [
        ("MyDescription", "description"),
        ("MyShortDescription", "short_description"),
    ]:
        ours = {language: getattr(words, name) for language, words in LANGUAGES.items()}
        assert descriptions(telegram, f"get{method}", name) == ours | {"": ours["en"], "en": ""}
        assert len(telegram.calls(f"set{method}")) == written / 2 == len(LANGUAGES)


def test_the_operators_own_descriptions_stay_and_no_translation_hides_them(stack, telegram):
    bot = BareBot(telegram)
    bot.result("setMyShortDescription", short_description="Mío", language_code="es")
    stack.run("setup", telegram.token)
    bot.result("setMyDescription", description="Mine")

    assert "kept your own description" in stack.run("setup").stdout

    assert descriptions(telegram, "getMyDescription", "description") == {
        "": "Mine"
    } | dict.fromkeys(LANGUAGES, "")
    short = descriptions(telegram, "getMyShortDescription", "short_description")
    assert (short["es"], short["ru"]) == ("Mío", LANGUAGES["ru"].short_description)


def test_it_says_how_to_switch_guest_mode_on_only_while_that_is_off(stack, telegram):
    assert "Guest Chat Mode" not in stack.run("setup", telegram.token).stdout
    telegram.set_guest_mode(False)

    result = stack.run("setup")

    assert (result.exit_code, "Guest Chat Mode" in result.stdout) == (0, True)
    assert json.loads(stack.run("setup --json").stdout)["has_guest_mode"] is False


def test_a_rotation_that_is_cut_short_anywhere_loses_no_update(stack, telegram):
    stack.run("setup", telegram.token)
    first = stack.stored("webhook-secret")
    for fault in (
        lambda: telegram.fail(Refusal(502, "Bad Gateway"), "setWebhook"),
        lambda: telegram.drop_reply("setWebhook"),  # Telegram has the new one, unknown to us.
        lambda: telegram.fail(Refusal(502, "Bad Gateway"), "setWebhook"),
        lambda: stack.answers.update(PutParameter="InternalServerError"),
        lambda: stack.answers.update(PutParameter=[None, "InternalServerError"]),
    ):
        fault()
        assert stack.run("setup --rotate-secret").exit_code == 1
        assert_updates_arrive(stack)
    stack.answers.clear()

    assert stack.run("setup").exit_code == 0
    (last,) = stack.stored("webhook-secret").split()
    assert last != first
    assert_updates_arrive(stack)


def test_another_webhook_is_replaced_only_with_consent_and_its_path_is_not_shown(stack, telegram):
    other = f"https://old.example/{telegram.token}"
    httpx.post(f"{telegram.url}/bot{telegram.token}/setWebhook", json={"url": other})

    refused = stack.run("setup", telegram.token)
    assert (refused.exit_code, stack.stored("bot-token")) == (1, "")
    assert "old.example" in refused.stderr
    assert stack.run("setup --yes", telegram.token).exit_code == 0
    assert_updates_arrive(stack)


def test_another_bots_token_needs_consent_and_shuts_the_old_bot_out(stack, telegram, monkeypatch):
    stack.store("bot-token", TOKEN)
    stack.store("webhook-secret", "the-old-bots")
    monkeypatch.setenv("BOT_TOKEN", telegram.token)

    assert "another bot's" in stack.run("setup").stderr
    assert stack.stored("bot-token") == TOKEN
    assert "another bot's" in stack.run("setup --yes").stdout
    assert "the-old-bots" not in stack.stored("webhook-secret")


def test_input_that_does_not_decode_stores_no_token(stack, telegram):
    result = stack.run("setup", f"# Café\n{telegram.token}".encode("cp1252"))
    assert (result.exit_code, stack.stored("bot-token")) == (1, "")
    assert "as text in UTF-8" in result.stderr


def test_a_rejected_token_leaves_the_stored_one(stack, telegram):
    stack.store("bot-token", telegram.token)
    assert "rejects the token" in stack.run("setup --yes", TOKEN).stderr
    assert stack.stored("bot-token") == telegram.token


@pytest.mark.parametrize(
    "form", ["\ufeff{}\n", "export BOT_TOKEN='{}'", "bot{}", "[12:30] Use this token:\n{}\nKeep it"]
)
def test_a_token_is_found_however_it_was_pasted(form):
    assert token_in(form.format(TOKEN), source="x") == TOKEN


@pytest.mark.parametrize("text", ["@my_bot", f"{TOKEN} 9{TOKEN}"])
def test_no_token_or_two_are_refused(text):
    with pytest.raises(CommandFailed, match="bot token"):
        token_in(text, source="x")
