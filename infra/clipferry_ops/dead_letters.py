"""One queue's dead letters: a look at them, and their way back."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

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
        self._queues = {
            it: SqsQueue(connection.resource(it.logical_id), self._sqs) for it in QueueName
        }
        self._source, self._format = self._queues[queue], TypeAdapter[Any](_FORMATS[queue])

    def count(self) -> int:
        return Depth.read(self._sqs, self._url).total

    def peek(self, limit: int) -> list[Letter]:
        """Deletes nothing. While we hold some of a group, FIFO hides the rest of that group."""
        held: dict[str, Letter] = {}
        try:
            while len(held) < limit and (batch := self._receive(limit - len(held))):
                held |= {letter.id: letter for letter in batch}
        finally:
            self._release([*held.values()])
        return [*held.values()]

    def redrive(self, limit: int) -> Iterator[RedriveResult]:
        """A letter is deleted last, so a failure loses nothing, and a second run is harmless."""
        while limit > 0 and (batch := self._receive(limit)):
            limit -= len(batch)
            try:
                while batch:
                    result = self._revive(batch[0])
                    self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=batch[0].receipt)
                    del batch[0]
                    yield result
            finally:
                self._release(batch)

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
        # As in Worker.advance: the status goes first, and a group's download has none.
        if not job.needs_download or job.origin.is_private or job.status:
            self._queues[QueueName.OUTBOUND].send(job.show)
        if job.needs_download:
            self._queues[QueueName.DOWNLOADS].send(job.download)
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
    return job.reopened(now()) if job.failure in (Reason.CRASHED, Reason.STALLED) else job
