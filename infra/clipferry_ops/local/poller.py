"""Stands in for Telegram's webhook calls, which cannot reach loopback."""

import json
import re
import sys
import time
from typing import Any, NoReturn, Self

import httpx

from clipferry.adapters.telegram.updates import UPDATE_KINDS
from clipferry.adapters.telegram.wire import SECRET_HEADER
from clipferry_ops.local.errors import CannotRun

LONG_POLL_SECONDS = 25
REQUEST_SECONDS = 15
MIN_EMPTY_POLL_SECONDS = 0.1  # Some servers answer at once, whatever timeout they are given.
FIRST_RETRY_SECONDS = 0.25
MAX_RETRY_SECONDS = 5.0

_HAS_WEBHOOK = (
    "This bot has a webhook, so its updates go elsewhere, perhaps to your deployed stack. "
    "Use another bot's token, or remove the webhook with Telegram's deleteWebhook."
)


class _Unavailable(Exception):
    """A failure that may pass. The message never holds a URL, which would hold the token."""

    def __init__(self, message: str, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class Poller:
    def __init__(self, api_url: str, token: str) -> None:
        if not re.fullmatch(r"[\w:-]{1,200}", token, re.ASCII):
            raise CannotRun("BOT_TOKEN is not a bot token. @BotFather's look like 123456:ABC-def.")
        self._bot_url = f"{api_url.rstrip('/')}/bot{token}"
        self._offset = 0
        # Like the functions, it uses no proxy. CA bundle variables still count.
        self._http = httpx.Client(transport=httpx.HTTPTransport())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def check_bot(self) -> None:
        """Raises CannotRun unless the bot's updates are ours to take."""
        try:
            webhook = self._call("getWebhookInfo", {}, dict)
        except _Unavailable as error:
            raise CannotRun(f"{error}. Check the token, the network and --telegram-api.") from None
        if webhook.get("url"):
            raise CannotRun(_HAS_WEBHOOK)

    def forward_updates(self, webhook_url: str, secret: str) -> NoReturn:
        """Outlasts any outage, since queued work would end with us. Stops if a webhook is set."""
        delay_seconds = 0.0
        while True:
            try:
                self._forward_batch(webhook_url, secret)
                delay_seconds = 0.0
            except _Unavailable as error:
                if not delay_seconds:
                    print(f"{error}. Trying again until it works.", file=sys.stderr)
                delay_seconds = min(delay_seconds * 2 or FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
                time.sleep(max(delay_seconds, error.retry_after_seconds))

    def _forward_batch(self, webhook_url: str, secret: str) -> None:
        started, offset = time.monotonic(), self._offset
        query = {"offset": offset, "timeout": LONG_POLL_SECONDS, "allowed_updates": [*UPDATE_KINDS]}
        for update in self._call("getUpdates", query, list):
            response = self._post("The ingress", webhook_url, update, secret=secret)
            if not response.is_success:
                raise _Unavailable(f"The ingress answered {response.status_code}")
            # Only now: Telegram forgets every update below the offset that it is sent.
            self._offset = update["update_id"] + 1
        if self._offset == offset:
            time.sleep(max(0, started + MIN_EMPTY_POLL_SECONDS - time.monotonic()))

    def _call(self, method: str, parameters: dict[str, Any], result_type: type) -> Any:
        response = self._post("The Bot API server", f"{self._bot_url}/{method}", parameters)
        try:
            reply = response.json()
        except ValueError:
            reply = None
        match response.status_code, reply:
            case 200, {"ok": True, "result": result} if isinstance(result, result_type):
                return result
            case 401 | 404, {"ok": False}:
                raise _Unavailable("Telegram rejected BOT_TOKEN")
            case 409, {"description": str(description)} if "webhook" in description.lower():
                raise CannotRun(_HAS_WEBHOOK)
            case 409, _:
                raise _Unavailable("Another program is taking this bot's updates")
            case 429, {"parameters": {"retry_after": int(seconds)}}:
                raise _Unavailable("Telegram asked us to slow down", seconds)
        raise _Unavailable(f"The Bot API server gave no result (HTTP {response.status_code})")

    def _post(self, who: str, url: str, body: dict[str, Any], secret: str = "") -> httpx.Response:
        headers = {"Content-Type": "application/json"}
        if secret:
            headers[SECRET_HEADER] = secret
        try:
            return self._http.post(
                url,
                content=json.dumps(body),  # httpx's own encoding fails on a lone surrogate.
                headers=headers,
                timeout=REQUEST_SECONDS + body.get("timeout", 0),
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _Unavailable(f"{who} cannot be reached ({type(error).__name__})") from None
