"""What is held of a video: its cache entries, its bytes in S3, and its file_ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from clipferry.adapters.machine import now
from clipferry.domain.media.caches import BlobEntry, UploadEntry, upload_key
from clipferry.domain.media.files import Media
from clipferry.domain.values import digest
from clipferry.steps.ports.platform import Listed
from clipferry_ops.cache.search import Video, folder_of, folders_of
from clipferry_ops.connection import Connection
from clipferry_ops.install import stack
from clipferry_ops.records import open_table

_BLOB_FOLDER = re.compile(r"blobs/\w+/")


@dataclass(frozen=True)
class HeldVariant:
    media: Media
    is_cached: bool
    bytes_in_bucket: int
    file_ids: int


class Holdings:
    def __init__(self, connection: Connection, video: Video) -> None:
        self._table, self._s3 = open_table(connection, now), connection.client("s3")
        self._bucket, self._video = connection.resource("Bucket"), video
        self._bot_id = int(stack.read_secret(connection, stack.TOKEN).partition(":")[0] or 0)
        self.objects = dict(self._list_objects())
        """The size of each, by its key. An earlier fetch may have left some that no entry names."""
        groups = {group.key for media in video.media for group in media.parcels}
        groups |= set(map(digest, self.objects))  # The key of a file that was sent by itself.
        found = self._table.get_many([(UploadEntry, upload_key(self._bot_id, it)) for it in groups])
        self._uploads = {it.id: it for it in found.all(UploadEntry)}

    @property
    def file_ids(self) -> int:
        return sum(len(it.sent) for it in self._uploads.values())

    def variants(self) -> list[HeldVariant]:
        """A job still names its media after a removal, but that holds nothing."""
        cached = [it.media for entry in self._video.entries for it in entry.results(now())]
        cached_keys = {file.key for media in cached if media for file in media.files}
        variants = []
        for media in self._video.media:
            keys = {file.key for file in media.files}
            uploads = (self._uploads.get(upload_key(self._bot_id, it.key)) for it in media.parcels)
            variants.append(
                HeldVariant(
                    media,
                    is_cached=keys <= cached_keys,
                    bytes_in_bucket=sum(self.objects.get(key, 0) for key in keys),
                    file_ids=sum(len(it.sent) for it in uploads if it),
                )
            )
        return [it for it in variants if it.is_cached or it.bytes_in_bucket or it.file_ids]

    def remove(self) -> None:
        """The entries go last, because a second run finds everything else through them."""
        self._table.delete([Listed(UploadEntry.KIND, it, position="") for it in self._uploads])
        for key in self.objects:
            self._s3.delete_object(Bucket=self._bucket, Key=key)
        self._table.delete([Listed(it.KIND, it.id, position="") for it in self._video.entries])

    def _list_objects(self) -> Iterator[tuple[str, int]]:
        folders = {it for media in self._video.media for it in folders_of(media)}
        folders |= {folder_of(it.id) for it in self._video.entries if isinstance(it, BlobEntry)}
        paginator = self._s3.get_paginator("list_objects_v2")
        # A downloader wrote these keys, and must not be able to aim a removal at anything else.
        for folder in filter(_BLOB_FOLDER.fullmatch, sorted(folders)):
            for page in paginator.paginate(Bucket=self._bucket, Prefix=folder):
                yield from ((it["Key"], it["Size"]) for it in page.get("Contents", []))
