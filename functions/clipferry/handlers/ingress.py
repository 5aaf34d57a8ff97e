"""Ingress: takes Telegram's webhook call, and queues the update.

Telegram repeats any call that is not answered with a 2xx, and holds back the chat meanwhile. So
an error is answered only when another try could go better.
"""

from base64 import b64decode
from functools import cache
from hmac import compare_digest
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.machine import now
from clipferry.adapters.telegram.updates import Unreadable, read_update
from clipferry.adapters.telemetry import count, logger
from clipferry.handlers.settings import IngressSettings
from clipferry.steps.errors import Outage
from clipferry.steps.events import warn

MAX_BODY_BYTES = 1_000_000  # The largest real update, a reply full of entities, is far smaller.


@cache  # Wired on first use and kept while warm, so an import needs no environment.
def _ports() -> tuple[SsmSecret, SqsQueue]:
    logger()
    settings = IngressSettings.read()
    return SsmSecret(settings.webhook_secret_name), SqsQueue(settings.updates_queue_url)


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    try:
        status = _receive(event, *_ports())
    except Outage as outage:
        warn("update_not_queued", reason=outage.reason)
        status = HTTPStatus.SERVICE_UNAVAILABLE
    return {"statusCode": status.value}


def _receive(event: dict[str, Any], secret: SsmSecret, updates: SqsQueue) -> HTTPStatus:
    offered = (event.get("headers") or {}).get("x-telegram-bot-api-secret-token", "")
    if not (offered and (_is_same(offered, secret.get()) or _is_same(offered, secret.get_fresh()))):
        return HTTPStatus.UNAUTHORIZED
    try:
        update = read_update(_body(event), now())
    except Unreadable:
        warn("update_unreadable")
        count("UnreadableUpdates")
        return HTTPStatus.OK
    if update:
        updates.send(update, deduplication_id=str(update.id))
    return HTTPStatus.OK


def _is_same(offered: str, secret: str) -> bool:
    return compare_digest(offered.encode(errors="replace"), secret.encode())


def _body(event: dict[str, Any]) -> bytes:
    text = event.get("body") or ""
    body = b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    if len(body) > MAX_BODY_BYTES:
        raise Unreadable
    return body
