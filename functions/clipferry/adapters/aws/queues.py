"""An SQS FIFO queue."""

from datetime import timedelta
from functools import cache
from math import ceil
from typing import TYPE_CHECKING
from uuid import uuid4

import boto3

from clipferry.adapters.aws.clients import QUICK, outages
from clipferry.adapters.formats import encode
from clipferry.domain.values import Queued

if TYPE_CHECKING:
    from types_boto3_sqs import SQSClient

# SQS refuses a visibility that ends over 12 hours after the receive, which is minutes ago at most.
_LONGEST_HIDING = timedelta(hours=11)


@cache
def _client() -> "SQSClient":
    client: SQSClient = boto3.client("sqs", config=QUICK)
    return client


class SqsQueue:
    def __init__(self, url: str) -> None:
        self._url = url
        self._client = _client()

    def send(self, message: Queued, *, deduplication_id: str | None = None) -> None:
        self.send_body(encode(message), group=message.group, deduplication_id=deduplication_id)

    def send_body(self, body: str, *, group: str, deduplication_id: str | None = None) -> None:
        with outages():
            self._client.send_message(
                QueueUrl=self._url,
                MessageBody=body,
                MessageGroupId=group,
                # Random unless given, or SQS would swallow a step's re-emit.
                MessageDeduplicationId=deduplication_id or uuid4().hex,
            )

    def hide(self, receipt_handle: str, span: timedelta) -> None:
        """The message, and so its group, comes back after this long."""
        seconds = ceil(min(span, _LONGEST_HIDING).total_seconds())
        with outages():
            self._client.change_message_visibility(
                QueueUrl=self._url, ReceiptHandle=receipt_handle, VisibilityTimeout=max(seconds, 0)
            )
