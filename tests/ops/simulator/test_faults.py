"""The trouble that a test can order from the simulator."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from clipferry_ops.simulator import Refusal

DOCUMENT = {"document": ("a.bin", bytes(1000))}


def test_a_failure_meets_only_its_own_chat_and_method_as_often_as_ordered(telegram, bot, chat):
    telegram.fail(Refusal.flood(7), "sendMessage", chat=chat, times=2)

    bot.result("sendMessage", telegram.private_chat(), text="a")
    bot.result("sendChatAction", chat, action="typing")
    answers = [bot.call("sendMessage", chat, text="a") for _ in range(3)]

    assert [answer.get("parameters") for answer in answers] == [*[{"retry_after": 7}] * 2, None]
    assert len(chat.messages()) == 1


def test_a_flood_during_an_upload_is_told_in_words_only(telegram, bot, chat):
    telegram.fail(Refusal.upload_flood(7))

    assert bot.call("sendDocument", chat, files=DOCUMENT) == {
        "ok": False,
        "error_code": 400,
        "description": "Bad Request: too Many Requests: retry after 7",
    }


def test_a_call_whose_reply_is_lost_still_takes_effect(telegram, bot, chat):
    telegram.drop_reply("sendMessage", chat=chat)

    with pytest.raises(httpx.TransportError):
        bot.call("sendMessage", chat, text="a")

    assert [message.text for message in chat.messages()] == ["a"]


@pytest.mark.parametrize("mid_upload", [False, True])
def test_a_held_call_takes_effect_on_release_and_holds_up_no_other(telegram, bot, chat, mid_upload):
    with ThreadPoolExecutor() as pool, telegram.hold(chat=chat, mid_upload=mid_upload) as hold:
        pool.submit(bot.result, "sendDocument", chat, files=DOCUMENT)
        hold.wait_until_begun()
        bot.result("sendMessage", chat, text="a")

    assert [message.kind for message in chat.messages()] == ["text", "document"]


@pytest.mark.parametrize(("mid_upload", "unsent_bytes"), [(False, 0), (True, 0), (True, 500)])
def test_hanging_up_cancels_only_an_upload_under_way(telegram, bot, chat, mid_upload, unsent_bytes):
    url = httpx.URL(f"{bot.base_url}/sendDocument")
    files = {"document": ("a.bin", bytes(300_000))}
    request = httpx.Request("POST", url, data={"chat_id": chat.id}, files=files)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    wire = f"POST {url.path} HTTP/1.1\r\n{headers}\r\n".encode() + request.read()

    with (
        telegram.hold(chat=chat, mid_upload=mid_upload) as hold,
        socket.create_connection((url.host, url.port)) as caller,
    ):
        caller.sendall(wire[: len(wire) - unsent_bytes])
        hold.wait_until_begun()

    [call] = chat.wait_for(chat.calls)
    assert (call.answer is None, chat.messages() == []) == (mid_upload, mid_upload)


def test_in_an_outage_only_memory_answers_and_other_calls_take_effect_later(telegram, bot, chat):
    with telegram.outage():
        bot.result("getMe"), bot.result("getWebhookInfo")
        with pytest.raises(httpx.TransportError):
            bot.call("getMyCommands")
        with pytest.raises(httpx.TransportError):
            bot.call("sendDocument", chat, files=DOCUMENT)
        assert chat.messages() == []

    assert [message.path.read_bytes() for message in chat.messages()] == [bytes(1000)]
    assert bot.result("getMyCommands") == []


def test_a_logged_out_bot_is_refused_every_call(telegram, bot, chat):
    telegram.set_logged_out(True)

    assert {bot.refusal("getMe"), bot.refusal("sendMessage", chat, text="a")} == {"400 Logged out"}


def test_only_the_bots_own_live_token_is_accepted(telegram, bot):
    assert httpx.post(f"{telegram.url}/bot1:wrong/getMe").status_code == 401
    telegram.revoke_token()
    assert bot.refusal("getMe") == "401 Unauthorized"
    telegram.restore_token()
    assert bot.result("getMe")["id"] == telegram.bot.id


def test_requests_are_not_logged_since_their_urls_hold_the_token(bot, caplog):
    with caplog.at_level(logging.DEBUG, logger="werkzeug"):
        bot.result("getMe")

    assert [record for record in caplog.records if record.name == "werkzeug"] == []
