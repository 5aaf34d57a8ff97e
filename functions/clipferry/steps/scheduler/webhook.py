"""Checks the webhook from outside: it posts the probe, and reads Telegram's backlog."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from clipferry.domain.first_setup import FIRST_SETUP_ID, FirstSetup
from clipferry.domain.operations import Probe
from clipferry.steps.ports.chat import Webhook
from clipferry.steps.ports.errors import Defer, Refused
from clipferry.steps.ports.platform import Table
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import add_if_absent


@dataclass
class SetupWatch:
    """Keeps the probe's alarm quiet on a new stack, until `clipferry setup` has run."""

    table: Table
    has_token: Callable[[], bool]
    has_webhook_secret: Callable[[], bool]
    """A restored backup can bring the token, but only `setup` makes this."""
    _is_set_up: bool = False

    def excuse_probe(self) -> bool:
        """Returns whether there is no bot to check yet. If so, it tells the alarm as much."""
        if self._is_set_up:
            return False
        try:
            if self.table.get(FirstSetup, FIRST_SETUP_ID) is None:
                if not (self.has_token() and self.has_webhook_secret()):
                    log_event("setup_awaited", seconds=0)
                    return True
                add_if_absent(self.table, FirstSetup())
            self._is_set_up = True
        except Defer as outage:  # An outage must not pass for a new stack.
            log_warning("setup_check_failed", reason=outage.reason)
        return False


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
