"""Posts updates to the bot's webhook, in order, until each is accepted."""

import time
from urllib.parse import urlsplit

import httpx

from clipferry_ops.simulator.calls import Json
from clipferry_ops.simulator.state import WebhookState, World, chat_id_of

_RETRY_SECONDS = 0.2
_TIMEOUT_SECONDS = 10


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in {"127.0.0.1", "localhost"}


def deliver_updates(world: World) -> None:
    """Runs until the world closes. A refused update holds back its own chat only."""
    retry_at: dict[object, float] = {}
    with httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=False) as client:
        while due := _wait_for_due_update(world, retry_at):
            webhook, update = due
            error = _post(client, webhook, update)
            with world.changed:
                if error:
                    retry_at[_line_of(update)] = time.monotonic() + _RETRY_SECONDS
                    world.webhook_error = {
                        "last_error_date": int(time.time()),
                        "last_error_message": error,
                    }
                elif update in world.pending_updates:
                    world.pending_updates.remove(update)
                world.changed.notify_all()


def _wait_for_due_update(
    world: World, retry_at: dict[object, float]
) -> tuple[WebhookState, Json] | None:
    with world.changed:
        while not world.is_closed:
            if world.webhook and world.pending_updates:
                now = time.monotonic()
                for update in world.pending_updates:
                    if retry_at.get(_line_of(update), now) <= now:
                        return world.webhook, update
                world.changed.wait(_RETRY_SECONDS)
            else:
                world.changed.wait()
    return None


def _line_of(update: Json) -> object:
    return chat_id_of(update) or update["update_id"]


def _post(client: httpx.Client, webhook: WebhookState, update: Json) -> str | None:
    """Returns what went wrong, if anything did."""
    if not is_loopback(webhook.url):
        return "The simulator delivers to this machine only"
    headers = {"X-Telegram-Bot-Api-Secret-Token": webhook.secret} if webhook.secret else {}
    try:
        response = client.post(webhook.url, json=update, headers=headers)
    except httpx.TransportError:
        return "Connection failed"
    if response.is_success:
        return None
    return f"Wrong response from the webhook: {response.status_code} {response.reason_phrase}"
