"""A job: one link of one message, from the request to its result.

Each transition leaves a job that is in the wrong stage for it as it is. That is what makes a
repeated or a late step harmless.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from clipferry.domain.caches import LinkEntry, MediaEntry
from clipferry.domain.failures import Reason
from clipferry.domain.links import normalise
from clipferry.domain.media import Media
from clipferry.domain.messages import RECORD_LIFETIME, Download, ShowJob
from clipferry.domain.orders import MAX_PARTS, MAX_PARTS_IN_GROUP, Order, Variant
from clipferry.domain.records import Record
from clipferry.domain.retries import MAX_ATTEMPTS, MAX_DELIVERY_ATTEMPTS, download_retry_delay
from clipferry.domain.sites import SiteRule, host_of, rule_for_host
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


def job_id(origin: Origin, url: str, variant: Variant) -> JobId:
    # Not the quality, which is the chat's setting and may change before a repeat.
    asked = variant.model_dump_json(include={"form", "clip"})
    return JobId(digest(origin.chat_id, origin.message_id, normalise(url), asked)[:32])


class Job(Record):
    KIND = "job"

    id: JobId
    origin: Origin
    url: str
    variant: Variant
    is_by_admin: bool = False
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
    parcels_sent: int = 0

    @classmethod
    def new(cls, origin: Origin, url: str, variant: Variant, *, lane: str, now: datetime) -> Self:
        return cls(
            id=job_id(origin, url, variant),
            origin=origin,
            url=url,
            variant=variant,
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

    @property
    def is_on_last_attempt(self) -> bool:
        return self.attempts >= MAX_ATTEMPTS

    @property
    def is_sent(self) -> bool:
        return self.media is not None and self.parcels_sent >= len(self.media.parcels)

    @property
    def reference(self) -> str:
        """Short enough to read out, and it finds the job's lines in the logs."""
        return self.id[:8]

    @property
    def max_parts(self) -> int:
        return MAX_PARTS if self.origin.is_private else MAX_PARTS_IN_GROUP

    def order(self, max_upload_bytes: int) -> Order:
        return Order(
            variant=self.variant, max_file_bytes=max_upload_bytes, max_parts=self.max_parts
        )

    # What other jobs have found out.

    def can_use(self, entry: MediaEntry) -> bool:
        media, lost = entry.media, self.lost_media_stored_at
        if media is None or media.most_parts > self.max_parts:
            return False
        return lost is None or media.stored_at > lost

    def is_answered_by(self, link: LinkEntry) -> bool:
        if refusal := link.refusal:
            # A failure that may be mended at any moment binds only those who were waiting for it.
            return refusal.reason.is_lasting or self.created_at <= refusal.at
        return self.can_use(link)

    def answered_by(self, link: LinkEntry, rules: Sequence[SiteRule]) -> Self:
        if link.media is None:
            return self.failed(link.refusal.reason) if link.refusal else self
        covering = (rule_for_host(host, rules) for host in (host_of(self.url), link.media.host))
        if any(rule and rule.is_barred for rule in covering):
            return self.failed(Reason.BARRED)
        return self.ready(link.media)

    def would_fail_others(self, reason: Reason) -> bool:
        if reason in (Reason.TOO_LARGE, Reason.TOO_SLOW):
            return self.max_parts == MAX_PARTS  # More parts might have done.
        return not reason.is_transient and reason is not Reason.OPERATOR_ONLY

    # The downloader's transitions.

    def fetching(self) -> Self:
        if not self.needs_download:
            return self
        if self.is_on_last_attempt:  # The last one recorded no outcome.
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
        if reason.is_transient and not self.is_on_last_attempt:
            return self.but(stage=Stage.QUEUED, retry_at=now + download_retry_delay(self.attempts))
        return self.failed(reason)

    def ready(self, media: Media) -> Self:
        return self.but(stage=Stage.READY, media=media) if self.needs_download else self

    # The sender's transitions.

    def delivering(self, now: datetime) -> Self:
        if not self.needs_delivery or self.media is None:
            return self
        if self.delivery_attempts >= MAX_DELIVERY_ATTEMPTS:
            return self.failed(Reason.UNDELIVERABLE)
        counted = self.but(stage=Stage.DELIVERING, delivery_attempts=self.delivery_attempts + 1)
        if self.stage is Stage.DELIVERING:
            # The way was fixed by the first attempt, which may have succeeded unrecorded.
            return counted
        is_fresh = now - self.created_at <= MAX_AGE_FOR_EDIT
        is_one_file = len(self.media.files) == 1
        return counted.but(replaces_status=self.status is not None and is_fresh and is_one_file)

    def delivery_put_off(self) -> Self:
        if self.stage is not Stage.DELIVERING:
            return self
        return self.but(delivery_attempts=max(self.delivery_attempts - 1, 0))

    def parcel_sent(self, index: int) -> Self:
        """After the last one it is done, unless there is a status message to clear away."""
        job = self.but(parcels_sent=max(self.parcels_sent, index + 1), delivery_attempts=0)
        return job.done() if job.is_sent and (job.status is None or job.replaces_status) else job

    def media_lost(self) -> Self:
        if self.media is None or not self.needs_delivery:
            return self
        return self.but(
            stage=Stage.QUEUED,
            attempts=0,
            media=None,
            lost_media_stored_at=self.media.stored_at,
            parcels_sent=0,  # The new parts may be cut elsewhere.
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
