"""Results that many jobs share: a link's blob, a blob's media, a file's Telegram id.

An entry holds its result and the lease on making it. As both are in one record, the write of the
result is conditional on the lease for free.
"""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.failures import Reason
from clipferry.domain.links import normalise
from clipferry.domain.media import Kind, Media
from clipferry.domain.orders import Order
from clipferry.domain.posts import Post
from clipferry.domain.records import Record
from clipferry.domain.values import Stored, digest

LINK_LIFETIME = timedelta(days=7)  # Bounds how long a video outlives its removal from the site.
SITE_BLOB_LIFETIME = timedelta(days=30)
GENERIC_BLOB_LIFETIME = timedelta(days=1)  # The file at a plain address can be replaced.
REFUSAL_LIFETIME = timedelta(minutes=5)  # A private video can be made public.
FILE_ID_LIFETIME = timedelta(days=90)
_EMPTY_LIFETIME = timedelta(hours=1)  # Longer than any invocation, so no lease outlives its entry.


class Lease(Stored):
    holder: str
    until: datetime


class Entry(Record):
    IS_CACHE = True

    lease: Lease | None = None

    @classmethod
    def empty(cls, key: str, now: datetime) -> Self:
        return cls(id=key, expires_at=now + _EMPTY_LIFETIME)

    def is_leased(self, now: datetime) -> bool:
        return self.lease is not None and self.lease.until > now

    def is_held_by(self, holder: str) -> bool:
        return self.lease is not None and self.lease.holder == holder

    def leased(self, lease: Lease, now: datetime) -> Self:
        """Whoever takes the lease found the old result useless, so it goes."""
        return self.empty(self.id, now).but(lease=lease, revision=self.revision)


class MediaEntry(Entry):
    media: Media | None = None


class Refusal(Stored):
    reason: Reason
    at: datetime


class LinkEntry(MediaEntry):
    KIND = "link"

    blob_key: str | None = None
    """Set alone when the link proved to be a blob that another job was fetching."""
    refusal: Refusal | None = None


class BlobEntry(MediaEntry):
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


def link_key(url: str, order: Order) -> str:
    return digest(normalise(url), *_bytes_depend_on(order))


def blob_key(post: Post, order: Order) -> str:
    formats = [item.format for item in post.items]
    return digest(post.extractor, post.id, *formats, *_bytes_depend_on(order))


def upload_key(bot_id: int, parcel_key: str) -> str:
    return digest(bot_id, parcel_key)


def _bytes_depend_on(order: Order) -> tuple[str, int]:
    # Not on max_parts, or no group would share a private chat's video. Job.can_use checks it.
    return order.variant.model_dump_json(exclude_defaults=True), order.max_file_bytes


def blob_lifetime(post: Post) -> timedelta:
    return GENERIC_BLOB_LIFETIME if post.is_generic else SITE_BLOB_LIFETIME
