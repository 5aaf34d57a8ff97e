"""Cache entries that many jobs share: a link's results, a blob's, and a file's Telegram id.

An entry holds both its results and the lease on making one, so the conditional write of a result
also checks that the writer still holds the lease.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.leases import Entry
from clipferry.domain.links.urls import normalise
from clipferry.domain.media.files import Kind, Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.results import (
    BRIEF_LIFETIME,
    CachedRefusal,
    CachedResult,
    LinkAttempts,
    merged,
)
from clipferry.domain.media.specs import DownloadSpec
from clipferry.domain.values import JobId, Stored, added_in, digest

LINK_LIFETIME = timedelta(days=7)  # Bounds how long a video outlives its removal from the site.
SITE_BLOB_LIFETIME = timedelta(days=30)
GENERIC_BLOB_LIFETIME = timedelta(days=1)  # The file at a plain address can be replaced.
FILE_ID_LIFETIME = timedelta(days=90)
ATTEMPTS_LIFETIME = timedelta(minutes=20)  # It outlasts the invocation that makes the next one.
_WAITERS_NOTED = 4  # Each costs a write, and one that still waits is enough.


class MediaEntry(Entry):
    """Use `results` and `adding`, which hide the difference between the two stored formats.

    Format 1 keeps one result for all chats in the entry's own fields, and format 2 keeps a list.
    """

    media: Media | None = None
    listed_results: tuple[CachedResult, ...] = added_in(2, default=())
    waiter_ids: tuple[JobId, ...] = added_in(2, default=())
    """The first jobs to wait for the lease. For their sake a cancelled holder goes on."""

    def awaited_by(self, job_id: JobId) -> Self:
        is_new = job_id not in self.waiter_ids and len(self.waiter_ids) < _WAITERS_NOTED
        return self.but(waiter_ids=(*self.waiter_ids, job_id)) if is_new else self

    def released(self) -> Self:
        return super().released().but(waiter_ids=())

    def results(self, now: datetime) -> list[CachedResult]:
        """The unexpired results, best first."""
        sole = self._sole_result()
        results = [sole] if sole.media or sole.refusal or sole.blob_key else self.listed_results
        return [result for result in results if result.until > now]

    def adding(self, results: Sequence[CachedResult], now: datetime) -> Self:
        if not (wanted := merged(self.results(now), results)):
            return self
        entry = self.but(expires_at=max(result.until for result in wanted), listed_results=())
        format_1 = entry._with_sole_result(wanted[0])
        if [format_1._sole_result()] == wanted:
            return format_1
        return entry._with_sole_result(CachedResult(until=now)).but(listed_results=tuple(wanted))

    def _sole_result(self) -> CachedResult:
        until = self.expires_at
        # Old releases kept partial media for a month.
        if self.media and self.media.items_failed:
            until = min(until, self.media.stored_at + BRIEF_LIFETIME)
        return CachedResult(until=until, media=self.media)

    def _with_sole_result(self, result: CachedResult) -> Self:
        return self.but(media=result.media)


class LinkEntry(MediaEntry):
    """The results for one link. Their media has that link's own title and adult rating."""

    KIND = "link"

    blob_key: str | None = None
    refusal: CachedRefusal | None = None

    def attempts_at(self, spelling: str, now: datetime) -> LinkAttempts | None:
        found = (it.attempts for it in self.results(now) if it.spelling == spelling)
        return next(filter(None, found), None)

    def with_attempts(self, spelling: str, attempts: LinkAttempts | None, now: datetime) -> Self:
        if attempts:
            result = CachedResult(
                until=now + ATTEMPTS_LIFETIME, attempts=attempts, spelling=spelling
            )
            return self.adding([result], now)
        if self.attempts_at(spelling, now) is None:
            return self
        kept = [it for it in self.results(now) if not (it.attempts and it.spelling == spelling)]
        return self.but(listed_results=()).adding(kept, now)

    def _sole_result(self) -> CachedResult:
        return super()._sole_result().but(blob_key=self.blob_key, refusal=self.refusal)

    def _with_sole_result(self, result: CachedResult) -> Self:
        return self.but(media=result.media, blob_key=result.blob_key, refusal=result.refusal)


class BlobEntry(MediaEntry):
    """The results for one video, shared by all links to it. Each link adds its own Label."""

    KIND = "blob"


class SentFile(Stored):
    """Telegram's id for uploaded bytes. It can be sent only as the kind that Telegram gave it."""

    file_id: str
    kind: Kind


class UploadEntry(Entry):
    KIND = "upload"

    sent: tuple[SentFile, ...] = ()
    """Kept until an upload gives new ones, since one chat's refusal may be that chat's fault."""


def link_key(url: str, spec: DownloadSpec) -> str:
    return digest(normalise(url), *_bytes_depend_on(spec))


def blob_key(post: Post, spec: DownloadSpec) -> str:
    formats = [item.format for item in post.items]
    # A GIF of one frame is a photo by its own address, and nothing where an article embeds it.
    formats += ["may be a photo"] if post.may_be_photo else []
    return digest(post.extractor, post.id, *formats, *_bytes_depend_on(spec))


def upload_key(bot_id: int, media_group_key: str) -> str:
    return digest(bot_id, media_group_key)


def _bytes_depend_on(spec: DownloadSpec) -> tuple[str, int]:
    # Leave out max_parts, so that groups and private chats share entries. Each result has its own.
    return spec.variant.model_dump_json(exclude_defaults=True), spec.max_file_bytes


def blob_lifetime(post: Post) -> timedelta:
    return GENERIC_BLOB_LIFETIME if post.is_generic else SITE_BLOB_LIFETIME
