"""One queue's dead letters: a look at them, their way back, and their removal."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, TypeVar

from pydantic import TypeAdapter

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.formats import Corrupt, NewerFormat, decode
from clipferry.adapters.machine import now
from clipferry.domain.broadcasts import Broadcast, BroadcastSend, DeliveryOutcome, DeliveryStatus
from clipferry.domain.chat.updates import Update
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Download, ForDownloader, Outbound, ShowJob
from clipferry.domain.values import Queued
from clipferry.steps.ports.platform import Listed
from clipferry.steps.shared.records import update_record
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.job_queues import JobQueues
from clipferry_ops.queues import Depth, QueueName
from clipferry_ops.records import open_table

_FORMATS: dict[QueueName, Any] = {
    QueueName.UPDATES: Update,
    QueueName.DOWNLOADS: ForDownloader,
    QueueName.OUTBOUND: Outbound,
    QueueName.BROADCASTS: BroadcastSend,
}
_MESSAGES_PER_RECEIVE = 10  # SQS's limit.
_HIDDEN_SECONDS = 120  # If the command is killed, what it held comes back after this.
_MAX_SEARCHED = 1000  # They are all held at once, and must be let go within _HIDDEN_SECONDS.
_LEAST_ID_CHARS = 6

T = TypeVar("T")


class RedriveResult(StrEnum):
    SENT = "sent"
    REOPENED = "reopened"
    OBSOLETE = "obsolete"
    """Its job or broadcast has ended some other way, so there is nothing to send."""
    UNREADABLE = "unreadable"
    """Sent as it is, since the deployed release may know its format."""


@dataclass(frozen=True)
class Letter:
    id: str
    receipt: str
    group: str
    at: datetime
    body: str
    message: Queued | None
    """None if this release cannot read it."""


class DeadLetters:
    def __init__(self, connection: Connection, queue: QueueName) -> None:
        self._sqs, self._table = connection.client("sqs"), open_table(connection, now)
        self._url = connection.resource(queue.dead_letters_id)
        self._source = SqsQueue(connection.resource(queue.logical_id), self._sqs)
        self._job_queues, self._format = JobQueues(connection), TypeAdapter[Any](_FORMATS[queue])

    def count(self) -> int:
        return Depth.read(self._sqs, self._url).total

    def peek(self, limit: int) -> list[Letter]:
        with self._holding(limit) as held:
            return [*held.values()]

    def drop(self, ids: Collection[str]) -> list[Letter]:
        """Deletes nothing unless it finds them all. The others stay in their order."""
        starts = [it.strip(" \t\r\n,'\"").lower() for it in ids]
        with self._holding(_MAX_SEARCHED) as held:
            named = {it.id: it for it in (_named(start, held.values()) for start in starts)}
            for letter in named.values():
                self._delete(letter)
                del held[letter.id]
        return [*named.values()]

    def drop_first(self, limit: int) -> Iterator[Letter]:
        """Not PurgeQueue, which may also delete what is set aside during the next minute."""
        return self._consume(limit, lambda letter: letter)

    def redrive(self, limit: int) -> Iterator[RedriveResult]:
        return self._consume(limit, self._revive)

    @contextmanager
    def _holding(self, limit: int) -> Iterator[dict[str, Letter]]:
        """While we hold some of a group, FIFO hides the rest of that group."""
        held: dict[str, Letter] = {}
        try:
            while len(held) < limit and (batch := self._receive(limit - len(held))):
                held |= {letter.id: letter for letter in batch}
            yield held
        finally:
            self._release([*held.values()])

    def _consume(self, limit: int, handle: Callable[[Letter], T]) -> Iterator[T]:
        """A letter is deleted last, so a failure loses nothing, and a second run is harmless."""
        while limit > 0 and (batch := self._receive(limit)):
            limit -= len(batch)
            try:
                while batch:
                    result = handle(batch[0])
                    self._delete(batch[0])
                    del batch[0]
                    yield result
            finally:
                self._release(batch)

    def _delete(self, letter: Letter) -> None:
        self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=letter.receipt)

    def _revive(self, letter: Letter) -> RedriveResult:
        if isinstance(letter.message, Download | ShowJob):
            return self._revive_job(letter.message)
        if isinstance(letter.message, BroadcastSend) and not self._make_pending(letter.message):
            return RedriveResult.OBSOLETE
        self._source.send_body(letter.body, group=letter.group)
        return RedriveResult.SENT if letter.message else RedriveResult.UNREADABLE

    def _revive_job(self, message: Download | ShowJob) -> RedriveResult:
        """The message says only "look at this job", so we queue what the job needs now."""
        if (stored := self._table.get(Job, message.job_id)) is None:
            return RedriveResult.OBSOLETE
        job = update_record(self._table, stored, _reopened_if_our_fault)
        if job.is_done:
            return RedriveResult.OBSOLETE
        self._job_queues.advance(job)
        return RedriveResult.REOPENED if job.round > stored.round else RedriveResult.SENT

    def _make_pending(self, message: BroadcastSend) -> bool:
        broadcast = self._table.get(Broadcast, message.broadcast_id)
        outcome = self._table.get(DeliveryOutcome, message.key)
        is_done = outcome is not None and outcome.fate is not DeliveryStatus.FAILED
        if is_done or not (broadcast and broadcast.is_active):
            return False
        self._table.delete([Listed(DeliveryOutcome.KIND, message.key, "")])
        # A sender drops this message during a pause. An unsettled broadcast queues it again.
        update_record(self._table, broadcast, lambda it: it.but(settled=""))
        return True

    def _receive(self, limit: int) -> list[Letter]:
        answer = self._sqs.receive_message(
            QueueUrl=self._url,
            MaxNumberOfMessages=min(limit, _MESSAGES_PER_RECEIVE),
            MessageSystemAttributeNames=["All"],
            VisibilityTimeout=_HIDDEN_SECONDS,
            WaitTimeSeconds=1,  # A short poll asks only some of SQS's servers.
        )
        return [self._letter(it) for it in answer.get("Messages", [])]

    def _letter(self, received: dict[str, Any]) -> Letter:
        message, attributes = None, received["Attributes"]
        with suppress(Corrupt, NewerFormat):
            message = decode(self._format, received["Body"])
        return Letter(
            id=received["MessageId"],
            receipt=received["ReceiptHandle"],
            group=attributes["MessageGroupId"],
            at=datetime.fromtimestamp(int(attributes["SentTimestamp"]) / 1000, UTC),
            body=received["Body"],
            message=message,
        )

    def _release(self, letters: list[Letter]) -> None:
        for letter in letters:
            self._sqs.change_message_visibility(
                QueueUrl=self._url, ReceiptHandle=letter.receipt, VisibilityTimeout=0
            )


def _reopened_if_our_fault(job: Job) -> Job:
    is_wanted = job.failure in (Reason.CRASHED, Reason.STALLED) and not job.is_withdrawn
    return job.requeued(now(), job.wish.settings) if is_wanted else job


def _named(start: str, letters: Collection[Letter]) -> Letter:
    is_long_enough = len(start) >= _LEAST_ID_CHARS
    found = [it for it in letters if is_long_enough and it.id.lower().startswith(start)]
    if len(found) > 1:
        raise CommandFailed(f"Several ids begin with {start}, so nothing was dropped.")
    if not found:
        raise CommandFailed(
            f"No dead letter in sight has the id {start}, so nothing was dropped. "
            "Take the id from `clipferry dlq show` of this queue."
        )
    return found[0]
