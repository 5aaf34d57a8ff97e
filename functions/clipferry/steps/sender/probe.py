"""The last step of the health probe: call Telegram, and log how long the whole probe took."""

from contextlib import suppress

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import Origin
from clipferry.domain.operations import PROBE_LIFETIME, Probe, ProbeMessage
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import Defer, MessageGone, Refused
from clipferry.steps.sender.dependencies import Sender
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import update_record


def finish_probe(sender: Sender, probe: Probe) -> None:
    """Never defers the probe, because its age in the queue would look like a user's long wait."""
    if sender.now() - probe.at > PROBE_LIFETIME:
        return
    try:
        if sender.probe_chat_id is None:
            sender.messenger.ping()
        else:
            _show(sender, Origin.chat(sender.probe_chat_id), probe)
    except (Defer, Refused) as failure:
        log_warning("probe_failed", reason=str(failure))
    else:
        log_event("probe_passed", seconds=(sender.now() - probe.at).total_seconds())


def _show(sender: Sender, place: Origin, probe: Probe) -> None:
    key = f"{sender.messenger.bot_id()}:{place.chat_id}"
    shown = sender.table.get(ProbeMessage, key) or ProbeMessage(id=key)
    text = Text.of(words_for(None).probe.format(at=f"{probe.at:%Y-%m-%d %H:%M}"))
    if shown.message_id:
        with suppress(MessageGone):
            sender.messenger.edit_text(place, shown.message_id, text)
            return
    message_id = sender.messenger.send_text(place, text)
    update_record(sender.table, shown, lambda it: it.but(message_id=message_id))
