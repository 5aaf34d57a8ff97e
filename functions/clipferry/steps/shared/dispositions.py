"""What becomes of a queue message once its step has run: it is done, comes back, or is dead."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple, NoReturn

from clipferry.domain.chat.updates import InlineChoice, MessageUpdate, Press
from clipferry.domain.jobs.faults import HELD_UP_AFTER
from clipferry.domain.jobs.queue_messages import BugCount, Download, ShowJob
from clipferry.domain.jobs.retries import MAX_RECEIVES_WITH_BUG, bug_retry_delay, least_delay
from clipferry.steps.ports.errors import Defer, Outage
from clipferry.steps.ports.platform import Clock, Table
from clipferry.steps.shared.events import log_event, log_warning
from clipferry.steps.shared.records import update_record

TIME_TO_REPORT_TIMEOUT = timedelta(seconds=3)
"""A step that still runs this long before its function's timeout counts as having met a bug."""
LEAST_REPORTED_WAIT = timedelta(minutes=1)
"""No alarm looks at a shorter wait, and a metric is billed for each hour in which it has data."""


class Receive(NamedTuple):
    number: int
    message_age: timedelta
    consumer: str = "unnamed"
    message: Callable[[], object] = lambda: None
    """Decodes the message, or gives None. Only a failure needs to know what it is."""


class Disposition(NamedTuple):
    wait: timedelta | None = None
    """How long until the message comes back, or None if it leaves its queue."""
    is_dead: bool = False


def count_bug(table: Table, message_id: str, now: Clock) -> int:
    """Returns how many bugs the message has met, this one included."""
    first = BugCount.of(message_id, now())
    return update_record(table, first, lambda it: it.but(count=it.count + 1)).count


def time_out() -> NoReturn:
    """Stands in for a step that is about to be killed, so that `run_step` counts that."""
    raise TimeoutError


def run_step(
    step: Callable[[], None],
    receive: Receive,
    *,
    count_bug: Callable[[], int],
    abandon: Callable[[], None],
    dead_letter: Callable[[], None],
    describe_bug: Callable[[Exception], dict[str, object]],
) -> Disposition:
    """The user is told before a message is dead-lettered. An outage on the way defers it."""
    _report_wait(receive, receive.message_age)
    try:
        if (bug := _bug_in(step)) is None:
            return Disposition()
        log_warning("message_failed", type="bug", **describe_bug(bug))
        if (bugs := count_bug()) < MAX_RECEIVES_WITH_BUG:
            return Disposition(wait=bug_retry_delay(bugs))
        if bug := _bug_in(abandon):  # Telling the user may well meet the same bug.
            log_warning("abandon_failed", **describe_bug(bug))
        dead_letter()
        _report_loss(receive.message(), was_abandoned=bug is None)
    except Defer as deferral:
        wait = max(deferral.wait(receive.message_age), least_delay(receive.number))
        log_event("message_deferred", reason=deferral.reason, seconds=wait.total_seconds())
        _report_wait(receive, receive.message_age + wait)  # A flood wait may hide it for hours.
        if isinstance(deferral, Outage) and receive.message_age >= HELD_UP_AFTER:
            _report_held_up(receive.message(), deferral)
        return Disposition(wait=wait)
    return Disposition(is_dead=True)


def _report_wait(receive: Receive, wait: timedelta) -> None:
    """The age alarms read this, since SQS's own age may leave out a message that was deferred."""
    if wait >= LEAST_REPORTED_WAIT:
        log_event("message_waiting", consumer=receive.consumer, seconds=round(wait.total_seconds()))


def _report_held_up(message: object, outage: Outage) -> None:
    """Every try counts, since the jobs behind this one in its group are not tried at all."""
    if isinstance(message, Download | ShowJob):
        log_warning("job_held_up", job_id=message.job_id, reason=outage.reason)


def _report_loss(message: object, *, was_abandoned: bool) -> None:
    """A job that was abandoned has ended, and its end is counted."""
    is_open_job = isinstance(message, Download | ShowJob) and not was_abandoned
    if is_open_job or isinstance(message, MessageUpdate | Press | InlineChoice):
        log_warning("request_lost")


def _bug_in(work: Callable[[], None]) -> Exception | None:
    try:
        work()
    except Defer:
        raise
    except Exception as error:  # noqa: BLE001 - every bug ends here.
        return error
    return None
