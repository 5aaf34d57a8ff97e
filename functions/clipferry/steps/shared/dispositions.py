"""What becomes of a queue message once its step has run: it is done, comes back, or is dead."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from clipferry.domain.jobs.retries import MAX_RECEIVES_WITH_BUG, bug_retry_delay
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.events import log_event, log_warning


class Receive(NamedTuple):
    number: int
    message_age: timedelta
    least_wait: Callable[[int], timedelta] | None = None
    """The shortest deferral after so many receives, for a queue that allows few."""


class Disposition(NamedTuple):
    wait: timedelta | None = None
    """How long until the message comes back, or None if it leaves its queue."""
    is_dead: bool = False


def decide(error: Exception | None, receive: Receive) -> Disposition:
    if error is None:
        return Disposition()
    if isinstance(error, Defer):
        least = receive.least_wait(receive.number) if receive.least_wait else timedelta()
        return Disposition(wait=max(error.wait(receive.message_age), least))
    if receive.number < MAX_RECEIVES_WITH_BUG:
        return Disposition(wait=bug_retry_delay(receive.number))
    return Disposition(is_dead=True)


def run_step(
    step: Callable[[], None],
    receive: Receive,
    *,
    abandon: Callable[[], None],
    dead_letter: Callable[[], None],
    describe_bug: Callable[[Exception], dict[str, object]],
) -> Disposition:
    """The user is told before a message is dead-lettered. An outage in either defers it."""
    try:
        if bug := _bug_in(step):
            log_warning("message_failed", type="bug", **describe_bug(bug))
        if (disposition := decide(bug, receive)).is_dead:
            if bug := _bug_in(abandon):  # Telling the user may well meet the same bug.
                log_warning("abandon_failed", **describe_bug(bug))
            dead_letter()
    except Defer as deferral:
        disposition = decide(deferral, receive)
        seconds = (disposition.wait or timedelta()).total_seconds()
        log_event("message_deferred", reason=deferral.reason, seconds=seconds)
    return disposition


def _bug_in(work: Callable[[], None]) -> Exception | None:
    try:
        work()
    except Defer:
        raise
    except Exception as error:  # noqa: BLE001 - every bug ends here.
        return error
    return None
