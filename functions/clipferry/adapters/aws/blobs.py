"""Media in S3, streamed to and from files.

A thumbnail is the tail of its file's object, which halves the requests.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from io import SEEK_END, BufferedRandom
from pathlib import Path
from shutil import copyfileobj
from typing import TYPE_CHECKING

from clipferry.adapters.aws.clients import BULK, new_client, outages
from clipferry.steps.ports.errors import BlobMissing

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

_TAIL_BYTES = "thumbnail-bytes"


class S3Blobs:
    def __init__(self, bucket_name: str) -> None:
        self._bucket = bucket_name
        self._client: S3Client = new_client("s3", BULK)

    def put(self, prefix: str, path: Path, thumbnail: Path | None = None) -> str:
        tail = thumbnail.read_bytes() if thumbnail else b""
        with _extended(path, tail) as file, outages():
            key = f"{prefix}/{file_digest(file, 'sha256').hexdigest()}"
            file.seek(0)
            # One request takes 5 GB, and unlike a multipart upload it buffers nothing.
            self._client.put_object(
                Bucket=self._bucket, Key=key, Body=file, Metadata={_TAIL_BYTES: str(len(tail))}
            )
        return key

    def check(self, prefix: str) -> None:
        with outages():
            self._client.put_object(Bucket=self._bucket, Key=f"{prefix}/check", Body=b"")

    def get(self, key: str, path: Path) -> Path | None:
        with outages(NoSuchKey=BlobMissing()):
            answer = self._client.get_object(Bucket=self._bucket, Key=key)
            with path.open("wb") as file:
                copyfileobj(answer["Body"], file)
        tail_bytes = int(answer["Metadata"].get(_TAIL_BYTES, 0))
        return _cut_off(path, tail_bytes) if tail_bytes else None


@contextmanager
def _extended(path: Path, tail: bytes) -> Iterator[BufferedRandom]:
    """In place and for a moment, since a copy could be 2 GB."""
    with path.open("r+b") as file:
        size_bytes = file.seek(0, SEEK_END)
        try:
            file.write(tail)
            file.seek(0)
            yield file
        finally:
            file.truncate(size_bytes)


def _cut_off(path: Path, tail_bytes: int) -> Path:
    tail = path.with_name(f"{path.name}.jpg")
    with path.open("r+b") as file:
        size_bytes = file.seek(-tail_bytes, SEEK_END)
        tail.write_bytes(file.read())
        file.truncate(size_bytes)
    return tail
