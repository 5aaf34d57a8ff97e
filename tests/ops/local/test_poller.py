import json
import queue
import threading
from contextlib import contextmanager

import httpx
import pytest

from clipferry_ops.local.errors import CannotRun
from clipferry_ops.local.loopback import LoopbackServer, Response
from clipferry_ops.local.poller import Poller
from clipferry_ops.simulator import Refusal, TelegramSimulator


@pytest.fixture
def telegram():
    with TelegramSimulator() as telegram:
        yield telegram


def set_webhook(telegram, url):
    method = f"{telegram.url}/bot{telegram.token}/setWebhook"
    httpx.post(method, json={"url": url}, trust_env=False).raise_for_status()


@contextmanager
def polling(telegram, statuses=()):
    """Yields a function that waits for the ingress's next request. A webhook ends the polling."""
    requests, statuses = queue.Queue(), iter(statuses)

    def ingress(request):
        requests.put(request)
        return Response(next(statuses, 200))

    def forward():
        with Poller(telegram.url, telegram.token) as poller, pytest.raises(CannotRun):
            poller.forward_updates(server.url, "the-secret")

    with LoopbackServer(ingress, max_body_bytes=10_000) as server:
        thread = threading.Thread(target=forward, daemon=True)
        thread.start()
        yield lambda: requests.get(timeout=30)
        set_webhook(telegram, server.url)
        thread.join()


def text_of(request):
    return json.loads(request.body)["message"]["text"]


def test_an_update_is_repeated_until_the_ingress_takes_it_and_none_overtakes_it(telegram):
    chat = telegram.private_chat()
    for text in ("one", "two", "three"):
        chat.send(text)

    with polling(telegram, statuses=[200, 500]) as next_request:
        requests = [next_request() for _ in range(4)]

    assert [text_of(request) for request in requests] == ["one", "two", "two", "three"]
    assert requests[0].headers["x-telegram-bot-api-secret-token"] == "the-secret"


def test_polling_outlasts_an_outage_and_never_prints_the_token(telegram, capsys):
    telegram.drop_reply("getUpdates")
    telegram.fail(Refusal(502), "getUpdates")
    telegram.fail(Refusal(401), "getUpdates")
    telegram.private_chat().send("one")

    with polling(telegram) as next_request:
        assert text_of(next_request()) == "one"

    printed = capsys.readouterr().err
    assert "Trying again" in printed
    assert telegram.token not in printed


def test_a_bot_with_a_webhook_is_refused_and_keeps_it(telegram):
    set_webhook(telegram, telegram.url)

    with Poller(telegram.url, telegram.token) as poller, pytest.raises(CannotRun, match="webhook"):
        poller.check_bot()

    assert telegram.calls("deleteWebhook") == []


@pytest.mark.parametrize(
    ("token", "message"), [("1:wrong", "rejected BOT_TOKEN"), ("1:a/b c", "not a bot token")]
)
def test_a_bad_token_is_explained_and_not_repeated(telegram, token, message):
    with pytest.raises(CannotRun, match=message) as raised, Poller(telegram.url, token) as poller:
        poller.check_bot()

    assert token not in str(raised.value)


def test_an_unreachable_server_is_explained():
    with TelegramSimulator() as gone:
        poller = Poller(gone.url, gone.token)

    with poller, pytest.raises(CannotRun, match="cannot be reached"):
        poller.check_bot()
