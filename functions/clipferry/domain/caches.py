"""Results that many jobs share: a link's blob, a blob's media, a file's Telegram id.

An entry holds its result and the lease on making it. As both are in one record, the write of the
result is conditional on the lease for free.
"""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.links import normalise
from clipferry.domain.media import Media
from clipferry.domain.posts import Post
from clipferry.domain.records import Record
from clipferry.domain.values import Value, digest

LINK_LIFETIME = timedelta(days=7)  # Bounds how long a video outlives its removal from the site.
SITE_BLOB_LIFETIME = timedelta(days=30)
GENERIC_BLOB_LIFETIME = timedelta(days=1)  # The file at a plain address can be replaced.
FILE_ID_LIFETIME = timedelta(days=90)
_EMPTY_LIFETIME = timedelta(hours=1)  # Longer than any invocation, so no lease outlives its entry.


class Lease(Value):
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


class LinkEntry(MediaEntry):
    KIND = "link"

    blob_key: str | None = None
    """Set alone when the link proved to be a blob that another job was fetching."""


class BlobEntry(MediaEntry):
    KIND = "blob"


class SentFile(Value):
    """Telegram's handle for uploaded bytes. It works only as the kind that it was given as."""

    file_id: str
    kind: str


class UploadEntry(Entry):
    KIND = "upload"

    sent: SentFile | None = None


def link_key(url: str, *, max_bytes: int) -> str:
    return digest(normalise(url), max_bytes)


def blob_key(post: Post, *, max_bytes: int) -> str:
    return digest(post.extractor, post.id, post.format, max_bytes)


def upload_key(bot_id: int, file_key: str) -> str:
    return digest(bot_id, file_key)


def blob_lifetime(post: Post) -> timedelta:
    return GENERIC_BLOB_LIFETIME if post.is_generic else SITE_BLOB_LIFETIME
