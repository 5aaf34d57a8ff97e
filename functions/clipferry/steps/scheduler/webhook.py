"""Checks the webhook from outside: it posts the probe, and reads Telegram's backlog."""

from datetime import datetime

from clipferry.domain.operations import Probe
from clipferry.steps.ports.chat import Webhook
from clipferry.steps.ports.errors import Defer, Refused
from clipferry.steps.shared.events import log_event, log_warning


def check_webhook(webhook: Webhook, *, probe_minutes: int, now: datetime) -> None:
    """A failure is only logged, because the alarm fires on the absence of passing probes."""
    minute = int(now.timestamp()) // 60
    try:
        if probe_minutes and minute % probe_minutes == 0:
            # A negative id cannot clash with Telegram's, and the queue drops a minute's duplicate.
            webhook.post(Probe(id=-minute, at=now))
    except Defer as failure:
        log_warning("probe_failed", reason=failure.reason)
    try:
        log_event("webhook_checked", pending=webhook.backlog())
    except (Defer, Refused) as failure:
        log_warning("webhook_check_failed", reason=str(failure))
