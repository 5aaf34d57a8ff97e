"""The four queues by the names that the operator types, and how much each holds."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class QueueName(StrEnum):
    UPDATES = "updates"
    DOWNLOADS = "downloads"
    OUTBOUND = "outbound"
    BROADCASTS = "broadcasts"

    @property
    def logical_id(self) -> str:
        return f"{self.value.title()}Queue"

    @property
    def dead_letters_id(self) -> str:
        return f"{self.value.title()}DeadLetters"


@dataclass(frozen=True)
class Depth:
    """SQS's counts, which can be a minute behind."""

    waiting: int
    taken: int
    """Being worked on, or deferred."""

    @classmethod
    def read(cls, sqs: Any, url: str) -> "Depth":
        names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
        counts = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)["Attributes"]
        return cls(*(int(counts[name]) for name in names))

    @property
    def total(self) -> int:
        return self.waiting + self.taken
