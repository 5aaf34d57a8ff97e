"""Feeds a step from a FIFO queue, and has SQS carry out each message's disposition."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from threading import Timer
from time import monotonic
from typing import Any, Generic, TypeVar

from aws_lambda_powertools.utilities.batch import SqsFifoPartialProcessor, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import TypeAdapter

from clipferry.adapters.aws.message_context import SqsMessageContext
from clipferry.adapters.aws.queues import SqsQueue, trace_in
from clipferry.adapters.formats import Corrupt, decode
from clipferry.adapters.machine import now
from clipferry.adapters.telemetry.logs import chat_hash, describe, handling, logger
from clipferry.adapters.telemetry.traces import TraceContext, invocation_span, report_ingress
from clipferry.steps.ports.errors import Outage
from clipferry.steps.ports.platform import MessageContext, Table
from clipferry.steps.shared import dispositions
from clipferry.steps.shared.events import log_event, log_warning

M = TypeVar("M")

_SHARE_OF_TIME_FOR_WORK = 0.9  # The rest is for storing the result and recording it.


def deadline_of(context: LambdaContext) -> datetime:
    time_left = timedelta(milliseconds=context.get_remaining_time_in_millis())
    return now() + time_left * _SHARE_OF_TIME_FOR_WORK


@contextmanager
def _before_timeout(context: LambdaContext, action: Callable[[], None]) -> Iterator[None]:
    """Runs the action in another thread, if Lambda is about to kill the block."""
    time_left = timedelta(milliseconds=context.get_remaining_time_in_millis())
    timer = Timer((time_left - dispositions.TIME_TO_REPORT_TIMEOUT).total_seconds(), action)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


class _ComesBack(Exception):
    """Has the processor report the message as failed, so that Lambda does not delete it."""


@dataclass(frozen=True)
class FifoConsumer(Generic[M]):
    name: str
    format: TypeAdapter[M]
    step: Callable[[M, MessageContext], None]
    abandon: Callable[[M], None]
    """Tells the user, before a message that keeps meeting a bug is set aside."""
    queue: SqsQueue
    dead_letters: SqsQueue
    lease_time: timedelta
    table: Table
    """It holds each message's count of bugs."""
    follows_ingress: bool = False
    """It reports ingress's span too, since ingress exports none."""
    is_long_work: bool = False
    """The queue's own visibility is too long to leave in force even for a moment."""

    def is_source_of(self, event: dict[str, Any]) -> bool:
        return any(it["eventSourceARN"].endswith(f":{self.queue.name}") for it in event["Records"])

    def consume(self, event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
        if not event["Records"]:
            return {"batchItemFailures": []}
        processor = SqsFifoPartialProcessor(skip_group_on_error=True)
        processor.raise_on_entire_batch_failure = False  # A deferral is no function error.
        return process_partial_response(event, partial(self._handle, context), processor)

    def _handle(self, context: LambdaContext, record: SQSRecord) -> None:
        receives = int(record.attributes.approximate_receive_count)
        sent_at, started = int(record.attributes.sent_timestamp) / 1000, monotonic()
        age = now() - datetime.fromtimestamp(sent_at, UTC)
        trace = trace_in(record.body) or TraceContext.new()
        keys = {"message_id": record.message_id, "receives": receives, "chat": None}
        with handling(trace, handler=self.name, **keys), invocation_span(self.name):
            if self.follows_ingress and receives == 1:
                report_ingress(trace, queued_at=sent_at)
            receive = dispositions.Receive(receives, age, self.name, partial(self._peek, record))
            run = partial(self._dispose, record, receive)
            with _before_timeout(context, partial(self._count_timeout, record, run)):
                wait = run(partial(self._run, context, record, age)).wait
            log_event("message_handled", duration_ms=round((monotonic() - started) * 1000))
            if wait is not None:
                self._hide(record, wait)
        if wait is not None:
            raise _ComesBack

    def _peek(self, record: SQSRecord) -> M | None:
        with suppress(Exception):  # Decoding may be the very step that fails.
            return decode(self.format, record.body)
        return None

    def _dispose(
        self, record: SQSRecord, receive: dispositions.Receive, step: Callable[[], None]
    ) -> dispositions.Disposition:
        return dispositions.run_step(
            step,
            receive,
            count_bug=partial(dispositions.count_bug, self.table, record.message_id, now),
            abandon=lambda: self.abandon(decode(self.format, record.body)),
            dead_letter=partial(self._set_aside, record, reason="bug"),
            describe_bug=describe,
        )

    def _count_timeout(
        self, record: SQSRecord, run: Callable[[Callable[[], None]], dispositions.Disposition]
    ) -> None:
        if run(dispositions.time_out).is_dead:
            # Lambda deletes no message of a function that it has killed.
            with suppress(Outage):
                self.queue.delete(record.receipt_handle)

    def _hide(self, record: SQSRecord, wait: timedelta) -> None:
        """If this fails, the message comes back when its present visibility runs out."""
        try:
            self.queue.hide(record.receipt_handle, wait)
        except Exception as error:  # noqa: BLE001 - the processor would drop it in silence.
            log_warning("visibility_change_failed", **describe(error))

    def _run(self, context: LambdaContext, record: SQSRecord, age: timedelta) -> None:
        try:
            message = decode(self.format, record.body)
        except Corrupt:
            self._set_aside(record, reason="corrupt")
            return

        if chat_id := getattr(message, "chat_id", None):
            logger().append_keys(chat=chat_hash(chat_id))
        with SqsMessageContext(
            partial(self.queue.hide, record.receipt_handle),
            message_age=age,
            deadline=deadline_of(context),
            lease_time=self.lease_time,
        ) as message_context:
            if self.is_long_work:
                message_context.expect_long_work()
            self.step(message, message_context)

    def _set_aside(self, record: SQSRecord, *, reason: str) -> None:
        # SQS would do it after maxReceiveCount, but the group would be held back until then.
        log_warning("message_dead_lettered", reason=reason)
        group = record.attributes.message_group_id or record.message_id
        self.dead_letters.send_body(record.body, group=group, deduplication_id=record.message_id)
