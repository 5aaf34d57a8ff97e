"""A job: one link of one message, from the request to its result.

Each transition leaves a job that is in the wrong stage for it as it is. That is what makes a
repeated or a late step harmless.
"""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from clipferry.domain.caches import MediaEntry
from clipferry.domain.failures import Reason
from clipferry.domain.links import normalise
from clipferry.domain.media import Media
from clipferry.domain.messages import RECORD_LIFETIME, Download, ShowJob
from clipferry.domain.records import Record
from clipferry.domain.retries import MAX_ATTEMPTS, MAX_DELIVERY_ATTEMPTS, download_retry_delay
from clipferry.domain.updates import Origin
from clipferry.domain.values import JobId, MessageId, Value, digest

# An edit makes no notification, and after this long the user has looked away.
MAX_AGE_FOR_EDIT = timedelta(minutes=1)


class Stage(StrEnum):
    QUEUED = "queued"
    FETCHING = "fetching"
    READY = "ready"
    DELIVERING = "delivering"
    FAILED = "failed"
    """The user has yet to be told."""
    DONE = "done"


class Status(Value):
    """The job's one status message, as the chat shows it now."""

    message_id: MessageId
    text: str


def job_id(origin: Origin, url: str) -> JobId:
    return JobId(digest(origin.chat_id, origin.message_id, normalise(url))[:32])


class Job(Record):
    KIND = "job"

    id: JobId
    origin: Origin
    url: str
    lane: str
    created_at: datetime
    stage: Stage = Stage.QUEUED
    failure: Reason | None = None

    attempts: int = 0
    """Counted before the work, so that a crash counts too."""
    retry_at: datetime | None = None
    media: Media | None = None
    lost_media_stored_at: datetime | None = None
    """The bucket had lost media of this age, so a cached result must be newer."""

    status: Status | None = None
    delivery_attempts: int = 0
    replaces_status: bool = False
    is_sent: bool = False

    @classmethod
    def new(cls, origin: Origin, url: str, *, lane: str, now: datetime) -> Self:
        return cls(
            id=job_id(origin, url),
            origin=origin,
            url=url,
            lane=lane,
            created_at=now,
            expires_at=now + RECORD_LIFETIME,
        )

    @property
    def download(self) -> Download:
        return Download(job_id=self.id)

    @property
    def show(self) -> ShowJob:
        return ShowJob(job_id=self.id, chat_id=self.origin.chat_id)

    @property
    def needs_download(self) -> bool:
        return self.stage in (Stage.QUEUED, Stage.FETCHING)

    @property
    def needs_delivery(self) -> bool:
        return self.stage in (Stage.READY, Stage.DELIVERING)

    @property
    def is_done(self) -> bool:
        return self.stage is Stage.DONE

    @property
    def current_attempt(self) -> int:
        """The attempt that is running, or else the next one."""
        return self.attempts if self.stage is Stage.FETCHING else self.attempts + 1

    def can_use(self, entry: MediaEntry) -> bool:
        media, lost = entry.media, self.lost_media_stored_at
        return media is not None and (lost is None or media.stored_at > lost)

    # The downloader's transitions.

    def fetching(self) -> Self:
        if not self.needs_download:
            return self
        if self.attempts >= MAX_ATTEMPTS:  # The last one recorded no outcome.
            return self.failed(Reason.CRASHED)
        return self.but(stage=Stage.FETCHING, attempts=self.attempts + 1, retry_at=None)

    def fetch_put_off(self) -> Self:
        """Waiting costs no attempt."""
        if self.stage is not Stage.FETCHING:
            return self
        return self.but(stage=Stage.QUEUED, attempts=self.attempts - 1)

    def fetch_failed(self, reason: Reason, now: datetime) -> Self:
        if not self.needs_download:
            return self
        if reason.is_transient and self.attempts < MAX_ATTEMPTS:
            return self.but(stage=Stage.QUEUED, retry_at=now + download_retry_delay(self.attempts))
        return self.failed(reason)

    def ready(self, media: Media) -> Self:
        return self.but(stage=Stage.READY, media=media) if self.needs_download else self

    # The sender's transitions.

    def delivering(self, now: datetime) -> Self:
        if not self.needs_delivery:
            return self
        if self.delivery_attempts >= MAX_DELIVERY_ATTEMPTS:
            return self.failed(Reason.UNDELIVERABLE)
        counted = self.but(stage=Stage.DELIVERING, delivery_attempts=self.delivery_attempts + 1)
        if self.stage is Stage.DELIVERING:
            # The way was fixed by the first attempt, which may have succeeded unrecorded.
            return counted
        is_fresh = now - self.created_at <= MAX_AGE_FOR_EDIT
        return counted.but(replaces_status=self.status is not None and is_fresh)

    def delivery_put_off(self) -> Self:
        if self.stage is not Stage.DELIVERING:
            return self
        return self.but(delivery_attempts=max(self.delivery_attempts - 1, 0))

    def sent(self) -> Self:
        """Done, unless there is a status message to clear away."""
        if self.status is not None and not self.replaces_status:
            return self.but(is_sent=True)
        return self.but(is_sent=True, stage=Stage.DONE)

    def media_lost(self) -> Self:
        if self.media is None or not self.needs_delivery:
            return self
        return self.but(
            stage=Stage.QUEUED, attempts=0, media=None, lost_media_stored_at=self.media.stored_at
        )

    def showing(self, status: Status | None) -> Self:
        return self.but(status=status, replaces_status=self.replaces_status and status is not None)

    # Anyone's transitions.

    def failed(self, reason: Reason) -> Self:
        if self.is_sent or self.stage in (Stage.FAILED, Stage.DONE):
            return self
        return self.but(stage=Stage.FAILED, failure=reason)

    def done(self) -> Self:
        return self.but(stage=Stage.DONE)
