"""Takes messages from the home queue, as Lambda's event source does for the other queues."""

from datetime import timedelta
from math import ceil
from typing import Any

from botocore.config import Config
from botocore.session import Session

from clipferry.adapters.aws.clients import outages
from clipferry_ops.home.states import AWS_TIMEOUT_SECONDS, LONG_POLL_SECONDS

_POLLING = Config(
    connect_timeout=AWS_TIMEOUT_SECONDS,
    read_timeout=LONG_POLL_SECONDS + AWS_TIMEOUT_SECONDS / 2,
    retries={"total_max_attempts": 1},
)


class HomeQueue:
    def __init__(self, url: str, lease_time: timedelta) -> None:
        self._url = url
        self._client: Any = Session().create_client("sqs", config=_POLLING)
        # SQS may hand a message to a poll whose process has stopped or gone to sleep. So a receive
        # hides it only briefly, and the consumer extends that as soon as it has the message.
        self._first_hiding_seconds = ceil(lease_time.total_seconds() / 3)

    def receive(self, *, wait_seconds: int) -> dict[str, Any] | None:
        """One message, as a record of a Lambda event."""
        with outages():
            answer = self._client.receive_message(
                QueueUrl=self._url,
                WaitTimeSeconds=wait_seconds,
                VisibilityTimeout=self._first_hiding_seconds,
                MessageSystemAttributeNames=["All"],
            )
        for message in answer.get("Messages", []):
            return {
                "messageId": message["MessageId"],
                "receiptHandle": message["ReceiptHandle"],
                "body": message["Body"],
                "attributes": message["Attributes"],
            }
        return None
