"""The Bot API as an operator needs it: a refusal comes with Telegram's own words."""

import re
import time
from typing import Any

import httpx

from clipferry_ops.errors import CommandFailed

MAX_TRIES = 3
MAX_WAIT_SECONDS = 5  # Telegram takes one setWebhook a second, and asks a quicker one to wait.
# No method of the Bot API switches guest mode on.
GUEST_MODE_FIX = "In @BotFather's Mini App, switch on Guest Chat Mode in the bot's settings."


class TokenRejected(CommandFailed):
    pass


class BotRefused(CommandFailed):
    pass


class Bot:
    def __init__(self, http: httpx.Client, token: str) -> None:
        self._http, self._token = http, token

    def call(self, method: str, **fields: Any) -> Any:
        """Only for methods that are safe to repeat."""
        for tries_left in reversed(range(MAX_TRIES)):
            match self._post(method, fields):
                case 200, {"ok": True, "result": result}:
                    return result
                case 401 | 404, {"ok": False}:
                    raise TokenRejected("Telegram rejects the token.")
                case 429, {"parameters": {"retry_after": int(seconds)}}:
                    if seconds > MAX_WAIT_SECONDS or not tries_left:
                        raise CommandFailed(f"Telegram asks to wait {seconds} s before {method}.")
                    time.sleep(seconds)
                case status, {"description": str(description)} if status < 500:
                    words = description.replace(self._token, "TOKEN")
                    raise BotRefused(f"Telegram refused {method}: {words}.")
                case _:
                    break
        raise CommandFailed(f"The Bot API server gave no result for {method}.")

    def _post(self, method: str, fields: dict[str, Any]) -> tuple[int, Any]:
        try:
            response = self._http.post(f"/bot{self._token}/{method}", json=fields)
            return response.status_code, response.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            # Not chained: httpx's errors carry the URL, and so the token.
            cause = type(error).__name__
            raise CommandFailed(f"The Bot API server did not answer {method} ({cause}).") from None


def http_client(base_url: str) -> httpx.Client:
    """Follows the operator's proxy settings, except to this machine."""
    is_loopback = httpx.URL(base_url).host in {"127.0.0.1", "localhost"}
    return httpx.Client(base_url=base_url, timeout=20, trust_env=not is_loopback)


def token_in(text: str, *, source: str) -> str:
    """Finds it between quotes, in a line of a .env file, or in @BotFather's whole message."""
    found: set[str] = set(re.findall(r"\d{1,20}:[\w-]{30,200}", text, re.ASCII))
    if not found and re.fullmatch(r"\d{1,20}:[\w-]{1,200}", text.strip(), re.ASCII):
        return text.strip()
    if len(found) > 1:
        raise CommandFailed(f"There are {len(found)} bot tokens in {source}. Give one.")
    if not found:
        raise CommandFailed(f"There is no bot token in {source}. One looks like 123456:ABC-def.")
    return found.pop()


def shown_url(url: str) -> str:
    """Another program's webhook often has its token or secret in the path."""
    host = re.match(r"(?:\w+://)?(?:[^/@]*@)?([\w.-]*)", url)
    return host[1] if host and host[1] else "another address"
