"""An SQS FIFO queue."""

import json
from collections.abc import Sequence
from datetime import timedelta
from functools import cache, partial
from math import ceil
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from clipferry.adapters.aws.clients import QUICK, new_client, outages
from clipferry.adapters.formats import encode
from clipferry.adapters.telemetry.traces import TraceContext, current_trace
from clipferry.domain.values import Queued
from clipferry.steps.ports.errors import Outage

if TYPE_CHECKING:
    from types_boto3_sqs import SQSClient

# SQS refuses a visibility that ends over 12 hours after the receive, which is minutes ago at most.
_LONGEST_HIDING = timedelta(hours=11)
_MESSAGES_PER_BATCH = 10  # SQS's limit.

_client = cache(partial(new_client, "sqs", QUICK))


def trace_in(body: str) -> TraceContext | None:
    try:
        return TraceContext.model_validate(json.loads(body)["trail"])
    except (ValueError, KeyError, TypeError):
        return None


class SqsQueue:
    def __init__(self, url: str, client: "SQSClient | None" = None) -> None:
        self._url, self.name = url, url.rpartition("/")[2]
        self._client: SQSClient = client or _client()

    def send(self, message: Queued, *, deduplication_id: str | None = None) -> None:
        trace = current_trace()
        body = encode(message, trace=trace and trace.model_dump(exclude_none=True))
        self.send_body(body, group=message.group, deduplication_id=deduplication_id)

    def send_body(self, body: str, *, group: str, deduplication_id: str | None = None) -> None:
        with outages():
            self._client.send_message(
                QueueUrl=self._url,
                MessageBody=body,
                MessageGroupId=group,
                # Random unless given, or SQS would swallow a step's re-emit.
                MessageDeduplicationId=deduplication_id or uuid4().hex,
            )

    def send_many(self, messages: Sequence[Queued]) -> None:
        for start in range(0, len(messages), _MESSAGES_PER_BATCH):
            entries: Any = [
                {
                    "Id": str(number),
                    "MessageBody": encode(message),
                    "MessageGroupId": message.group,
                    "MessageDeduplicationId": uuid4().hex,
                }
                for number, message in enumerate(messages[start : start + _MESSAGES_PER_BATCH])
            ]
            with outages():
                answer = self._client.send_message_batch(QueueUrl=self._url, Entries=entries)
            if answer.get("Failed"):
                raise Outage("aws_batch_failed")

    def depth(self) -> int:
        with outages():
            counts = self._client.get_queue_attributes(
                QueueUrl=self._url,
                AttributeNames=[
                    "ApproximateNumberOfMessages",
                    "ApproximateNumberOfMessagesNotVisible",
                ],
            )["Attributes"]
        return sum(map(int, counts.values()))

    def delete(self, receipt_handle: str) -> None:
        with outages():
            self._client.delete_message(QueueUrl=self._url, ReceiptHandle=receipt_handle)

    def hide(self, receipt_handle: str, span: timedelta) -> None:
        """The message, and so its group, comes back after this long."""
        seconds = ceil(min(span, _LONGEST_HIDING).total_seconds())
        with outages():
            self._client.change_message_visibility(
                QueueUrl=self._url, ReceiptHandle=receipt_handle, VisibilityTimeout=max(seconds, 0)
            )
