"""The stages of a job, and the small values that a job stores along the way."""

from datetime import datetime
from enum import StrEnum

from clipferry.domain.values import MessageId, Stored, UserId


class Stage(StrEnum):
    QUEUED = "queued"
    FETCHING = "fetching"
    ASKING = "asking"
    READY = "ready"
    DELIVERING = "delivering"
    FAILED = "failed"
    """The job has failed, and becomes DONE once the sender has told the user."""
    DONE = "done"


class Status(Stored):
    """A message of ours that may change: a job's one status, or a hint."""

    message_id: MessageId
    shown: str = ""
    """A digest of the message's current text, so that an edit that changes nothing is skipped."""
    at: datetime


class Progress(Stored):
    done_bytes: int = 0
    total_bytes: int | None = None
    is_converting: bool = False


class Question(Stored):
    """The question that the bot asks the chat before it sends a long video."""

    duration_seconds: float
    until: datetime
    answered_by: UserId | None = None
