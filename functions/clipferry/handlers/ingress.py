"""Ingress: queues the update in Telegram's webhook call, and answers the health checks.

Telegram repeats any call that is not answered with a 2xx, and holds back the chat meanwhile. So
an error is answered only when another try could go better.
"""

from base64 import b64decode
from functools import cache
from hmac import compare_digest
from http import HTTPStatus
from os import environ
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.readiness import Readiness
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.machine import now
from clipferry.adapters.telegram.updates import UnreadableUpdate, read_update
from clipferry.adapters.telegram.wire import SECRET_HEADER
from clipferry.adapters.telemetry.logs import handling
from clipferry.adapters.telemetry.traces import TraceContext, seconds_since_update
from clipferry.steps.ports.errors import Outage
from clipferry.steps.shared.events import log_event, log_warning

MAX_BODY_BYTES = 1_000_000  # The largest real update, a reply full of entities, is far smaller.


@cache  # Wired on first use and kept while warm, so an import needs no environment.
def _ports() -> tuple[SsmSecret, SqsQueue, Readiness]:
    # Without the settings' models, which would add to a cold start that Telegram waits for.
    secret = SsmSecret(environ["WEBHOOK_SECRET_NAME"])
    updates = SqsQueue(environ["UPDATES_QUEUE_URL"])
    return secret, updates, Readiness(secret, updates, environ["TABLE_NAME"])


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    with handling(TraceContext.of_update(), handler="ingress"):
        secret, updates, readiness = _ports()
        match event.get("routeKey"):
            case "GET /healthz":
                status = HTTPStatus.OK
            case "GET /readyz":
                status = HTTPStatus.OK if readiness.is_ready() else HTTPStatus.SERVICE_UNAVAILABLE
            case _:
                status = _answer_webhook(event, secret, updates)
    return {"statusCode": status.value, "body": status.phrase}


def _answer_webhook(event: dict[str, Any], secret: SsmSecret, updates: SqsQueue) -> HTTPStatus:
    offered = (event.get("headers") or {}).get(SECRET_HEADER, "")
    try:
        if not (offered and (_is_in(offered, secret.get()) or _is_in(offered, secret.get_fresh()))):
            return HTTPStatus.UNAUTHORIZED
        if update := read_update(_body(event), now()):
            updates.send(update, deduplication_id=str(update.id))
            log_event(
                "update_queued",
                kind=update.kind,
                duration_ms=round(1000 * (seconds_since_update() or 0)),
            )
    except UnreadableUpdate:
        log_warning("update_unreadable")
    except Outage as outage:
        log_warning("update_not_queued", reason=outage.reason)
        return HTTPStatus.SERVICE_UNAVAILABLE
    return HTTPStatus.OK


def _is_in(offered: str, secrets: str) -> bool:
    """While the secret is being changed, the parameter holds the new one and then the old."""
    return any(
        compare_digest(offered.encode(errors="replace"), it.encode()) for it in secrets.split()
    )


def _body(event: dict[str, Any]) -> bytes:
    text = event.get("body") or ""
    body = b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    if len(body) > MAX_BODY_BYTES:
        raise UnreadableUpdate
    return body
