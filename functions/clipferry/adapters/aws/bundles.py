"""Tested releases of yt-dlp in S3, each a tar file named by its hash."""

import hashlib
import tarfile
from collections.abc import Collection
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from clipferry.adapters.aws.clients import BULK, new_client, outages
from clipferry.domain.releases import RejectionReason
from clipferry.steps.ports.releases import BadRelease

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

PREFIX = "releases/"


class S3Bundles:
    def __init__(self, bucket_name: str) -> None:
        self._bucket = bucket_name
        self._client: S3Client = new_client("s3", BULK)

    def put(self, folder: Path) -> str:
        # Unlike zip, tar keeps each file's time, so the smoke test's bytecode stays valid.
        packed = BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=3) as archive:
            archive.add(folder, arcname=".")
        sha256 = hashlib.sha256(packed.getvalue()).hexdigest()
        with outages():
            self._client.put_object(Bucket=self._bucket, Key=_key(sha256), Body=packed.getvalue())
        return sha256

    def unpack(self, sha256: str, folder: Path) -> None:
        with outages(NoSuchKey=BadRelease(RejectionReason.BAD_PACKAGE, "bundle_missing")):
            body = self._client.get_object(Bucket=self._bucket, Key=_key(sha256))["Body"].read()
        if hashlib.sha256(body).hexdigest() != sha256:
            raise BadRelease(RejectionReason.BAD_PACKAGE, "bundle_altered")
        with tarfile.open(fileobj=BytesIO(body)) as archive:
            # Python has the filter from 3.11.4 on. Before that, the hash vouches for the names.
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)

    def prune(self, *, keep: Collection[str], stored_before: datetime) -> None:
        kept = set(map(_key, keep))
        with outages():
            listing = self._client.list_objects_v2(Bucket=self._bucket, Prefix=PREFIX)
            for stored in listing.get("Contents", []):
                if stored["Key"] not in kept and stored["LastModified"] < stored_before:
                    self._client.delete_object(Bucket=self._bucket, Key=stored["Key"])


def _key(sha256: str) -> str:
    return f"{PREFIX}{sha256}.tar.gz"
