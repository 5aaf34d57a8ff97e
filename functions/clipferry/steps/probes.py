"""Checks from outside: the synthetic command's start and end, and the webhook's backlog."""

from contextlib import suppress
from datetime import datetime

from clipferry.domain.buttons import Text
from clipferry.domain.operations import PROBE_LIFETIME, Probe, ProbeMessage
from clipferry.domain.updates import Origin
from clipferry.domain.wording import words_for
from clipferry.steps.chat_ports import Webhook
from clipferry.steps.deliveries import Sender
from clipferry.steps.errors import Defer, MessageGone, Refused
from clipferry.steps.events import note, warn
from clipferry.steps.records import change


def check_webhook(webhook: Webhook, *, probe_minutes: int, now: datetime) -> None:
    """A failure is only logged. What pages is that no probe passes."""
    minute = int(now.timestamp()) // 60
    try:
        if probe_minutes and minute % probe_minutes == 0:
            # Telegram's ids are positive, and a second scheduler's probe is a duplicate.
            webhook.post(Probe(id=-minute, at=now))
    except Defer as failure:
        warn("probe_failed", reason=failure.reason)
    try:
        note("webhook_checked", pending=webhook.backlog())
    except (Defer, Refused) as failure:
        warn("webhook_check_failed", reason=str(failure))


def finish_probe(sender: Sender, probe: Probe) -> None:
    """It never waits, or its age would be taken for a user's."""
    if sender.now() - probe.at > PROBE_LIFETIME:
        return
    try:
        if sender.probe_chat_id is None:
            sender.messenger.ping()
        else:
            _show(sender, Origin.chat(sender.probe_chat_id), probe)
    except (Defer, Refused) as failure:
        warn("probe_failed", reason=str(failure))
    else:
        note("probe_passed", seconds=(sender.now() - probe.at).total_seconds())


def _show(sender: Sender, place: Origin, probe: Probe) -> None:
    key = f"{sender.messenger.bot_id()}:{place.chat_id}"
    shown = sender.table.get(ProbeMessage, key) or ProbeMessage(id=key)
    text = Text.of(words_for(None).probe.format(at=f"{probe.at:%Y-%m-%d %H:%M}"))
    if shown.message_id:
        with suppress(MessageGone):
            sender.messenger.edit_text(place, shown.message_id, text)
            return
    message_id = sender.messenger.send_text(place, text)
    change(sender.table, shown, lambda it: it.but(message_id=message_id))
