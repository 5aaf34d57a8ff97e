"""Cache entries that many jobs share: a link's results, a blob's, and a file's Telegram id.

An entry holds its results and the lease on making one. As both are in one record, the write of a
result is conditional on the lease for free.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.links.urls import normalise
from clipferry.domain.media.files import Kind, Media
from clipferry.domain.media.posts import Post
from clipferry.domain.media.results import BRIEF_LIFETIME, CachedRefusal, CachedResult, merged
from clipferry.domain.media.specs import DownloadSpec
from clipferry.domain.records import Record
from clipferry.domain.values import Stored, added_in, digest

LINK_LIFETIME = timedelta(days=7)  # Bounds how long a video outlives its removal from the site.
SITE_BLOB_LIFETIME = timedelta(days=30)
GENERIC_BLOB_LIFETIME = timedelta(days=1)  # The file at a plain address can be replaced.
FILE_ID_LIFETIME = timedelta(days=90)
PENDING_LIFETIME = timedelta(hours=1)  # For work in hand. It is longer than any invocation.


class Lease(Stored):
    holder: str
    until: datetime


class Entry(Record):
    IS_CACHE = True

    lease: Lease | None = None

    @classmethod
    def empty(cls, key: str, now: datetime) -> Self:
        return cls(id=key, expires_at=now + PENDING_LIFETIME)

    def is_leased(self, now: datetime) -> bool:
        return self.lease is not None and self.lease.until > now

    def is_held_by(self, holder: str) -> bool:
        return self.lease is not None and self.lease.holder == holder

    def leased(self, lease: Lease, now: datetime) -> Self:
        """What the entry holds stays usable meanwhile, unless it expires before the lease does."""
        if self.expires_at > lease.until:
            return self.but(lease=lease)
        return self.empty(self.id, now).but(lease=lease, revision=self.revision)


class MediaEntry(Entry):
    """It is read and changed through `results` and `adding`, which hide the two formats.

    Format 1 has room for one result that holds for everybody, in fields of the entry itself.
    """

    media: Media | None = None
    listed_results: tuple[CachedResult, ...] = added_in(2, default=())

    def results(self, now: datetime) -> list[CachedResult]:
        """Best first."""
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
        if self.media and self.media.items_failed:  # The first release kept these for a month.
            until = min(until, self.media.stored_at + BRIEF_LIFETIME)
        return CachedResult(until=until, media=self.media)

    def _with_sole_result(self, result: CachedResult) -> Self:
        return self.but(media=result.media)


class LinkEntry(MediaEntry):
    """Its media bears the link's own title and rating."""

    KIND = "link"

    blob_key: str | None = None
    refusal: CachedRefusal | None = None

    def _sole_result(self) -> CachedResult:
        return super()._sole_result().but(blob_key=self.blob_key, refusal=self.refusal)

    def _with_sole_result(self, result: CachedResult) -> Self:
        return self.but(media=result.media, blob_key=result.blob_key, refusal=result.refusal)


class BlobEntry(MediaEntry):
    """Its media is named in its own words, and gets a link's label before anybody sees it."""

    KIND = "blob"


class SiteSlot(Entry):
    """Only ever a lease: one of the downloads that a site is allowed at a time."""

    KIND = "site"


class SentFile(Stored):
    """Telegram's handle for uploaded bytes. It works only as the kind that it was given as."""

    file_id: str
    kind: Kind


class UploadEntry(Entry):
    KIND = "upload"

    sent: tuple[SentFile, ...] = ()

    def leased(self, lease: Lease, now: datetime) -> Self:
        """Whoever takes this lease has seen Telegram reject the old file_ids, so they go."""
        return self.empty(self.id, now).but(lease=lease, revision=self.revision)


def link_key(url: str, spec: DownloadSpec) -> str:
    return digest(normalise(url), *_bytes_depend_on(spec))


def blob_key(post: Post, spec: DownloadSpec) -> str:
    formats = [item.format for item in post.items]
    return digest(post.extractor, post.id, *formats, *_bytes_depend_on(spec))


def upload_key(bot_id: int, media_group_key: str) -> str:
    return digest(bot_id, media_group_key)


def _bytes_depend_on(spec: DownloadSpec) -> tuple[str, int]:
    # Not on max_parts, or no group would share a private chat's video. A Result states its limit.
    return spec.variant.model_dump_json(exclude_defaults=True), spec.max_file_bytes


def blob_lifetime(post: Post) -> timedelta:
    return GENERIC_BLOB_LIFETIME if post.is_generic else SITE_BLOB_LIFETIME
