"""The stages of a job, and what it notes along the way."""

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
    """The user has yet to be told."""
    DONE = "done"


class Status(Stored):
    """The job's one status message."""

    message_id: MessageId
    shown: str = ""
    """A digest of what it says now."""
    at: datetime


class Progress(Stored):
    done_bytes: int = 0
    total_bytes: int | None = None
    is_converting: bool = False


class Question(Stored):
    """Whether a long video is wanted."""

    duration_seconds: float
    until: datetime
    answered_by: UserId | None = None
