"""Lambda's event source for SQS: receives messages, invokes a function, deletes what it did."""

import base64
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from botocore.exceptions import BotoCoreError, ClientError

from clipferry_ops.local.aws import REGION
from clipferry_ops.local.errors import InvocationFailed
from clipferry_ops.local.functions import LocalFunction

LONG_POLL_SECONDS = 20
RETRY_SECONDS = 1


@dataclass(frozen=True)
class QueueEvent:
    queue_url: str
    queue_arn: str
    batch_size: int
    max_concurrency: int
    reports_failures: bool


class QueueEventSource:
    """Polls while its `with` block runs. Keeping each group in order is the queue's work."""

    def __init__(self, event: QueueEvent, function: LocalFunction, sqs: Any) -> None:
        self._event = event
        self._function = function
        self._sqs = sqs
        self._slots = threading.Semaphore(event.max_concurrency)
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._poll, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def _poll(self) -> None:
        # The slot comes first: a message that waited for one would use up its visibility.
        while self._slots.acquire() and not self._stopped.is_set():
            if messages := self._receive():
                threading.Thread(target=self._deliver, args=(messages,), daemon=True).start()
            else:
                self._slots.release()

    def _receive(self) -> Any:
        try:
            return self._sqs.receive_message(
                QueueUrl=self._event.queue_url,
                MaxNumberOfMessages=min(self._event.batch_size, 10),
                WaitTimeSeconds=LONG_POLL_SECONDS,
                MessageSystemAttributeNames=["All"],
                MessageAttributeNames=["All"],
            ).get("Messages")
        except (BotoCoreError, ClientError):
            self._stopped.wait(RETRY_SECONDS)
            return None

    def _deliver(self, messages: list[dict[str, Any]]) -> None:
        # Whatever is not deleted comes back when its visibility runs out.
        with suppress(InvocationFailed, BotoCoreError, ClientError):
            try:
                result = self._function.invoke({"Records": [self._record(m) for m in messages]})
                for message in self._succeeded(messages, result):
                    self._sqs.delete_message(
                        QueueUrl=self._event.queue_url, ReceiptHandle=message["ReceiptHandle"]
                    )
            finally:
                self._slots.release()

    def _succeeded(self, messages: list[dict[str, Any]], result: Any) -> list[dict[str, Any]]:
        """As on Lambda, a report that is malformed or names a stranger fails the whole batch."""
        if not self._event.reports_failures or result is None:
            return messages
        try:
            failed = {item["itemIdentifier"] for item in result.get("batchItemFailures") or []}
        except (AttributeError, KeyError, TypeError):
            return []
        if failed - {message["MessageId"] for message in messages}:
            return []
        return [message for message in messages if message["MessageId"] not in failed]

    def _record(self, message: dict[str, Any]) -> dict[str, Any]:
        return {
            "messageId": message["MessageId"],
            "receiptHandle": message["ReceiptHandle"],
            "body": message["Body"],
            "attributes": message["Attributes"],
            "messageAttributes": {
                name: _attribute(value)
                for name, value in message.get("MessageAttributes", {}).items()
            },
            "md5OfBody": message["MD5OfBody"],
            "eventSource": "aws:sqs",
            "eventSourceARN": self._event.queue_arn,
            "awsRegion": REGION,
        }


def _attribute(attribute: dict[str, Any]) -> dict[str, Any]:
    if "BinaryValue" in attribute:
        value = {"binaryValue": base64.b64encode(attribute["BinaryValue"]).decode()}
    else:
        value = {"stringValue": attribute["StringValue"]}
    return {
        **value,
        "stringListValues": [],
        "binaryListValues": [],
        "dataType": attribute["DataType"],
    }
