"""The webhook from outside: what Telegram says of it, and a call to it like Telegram's own."""

import httpx

from clipferry.adapters.telegram.client import BotApi, Token
from clipferry.adapters.telegram.wire import SECRET_HEADER
from clipferry.domain.operations import Probe
from clipferry.steps.ports.errors import Outage


class TelegramWebhook:
    def __init__(self, api: BotApi, url: str, secret: Token) -> None:
        self._api, self._url, self._secret = api, url, secret
        self._http = httpx.Client(timeout=10)

    def backlog(self) -> int:
        return int(self._api.call("getWebhookInfo", {})["pending_update_count"])

    def post(self, probe: Probe) -> None:
        update = {"update_id": probe.id, "clipferry_probe": probe.at.isoformat()}
        secret = next(iter(self._secret.get_fresh().split()), "")
        try:
            response = self._http.post(self._url, json=update, headers={SECRET_HEADER: secret})
        except httpx.HTTPError as error:
            raise Outage(f"webhook_{type(error).__name__}") from None
        if response.status_code != 200:
            raise Outage(f"webhook_{response.status_code}")
