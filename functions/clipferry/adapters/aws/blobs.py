"""Media in S3, streamed to and from files."""

from hashlib import file_digest
from pathlib import Path
from shutil import copyfileobj
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from clipferry.adapters.aws.clients import BULK, error_code, new_client, outages
from clipferry.steps.errors import BlobMissing

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client


class S3Blobs:
    def __init__(self, bucket_name: str) -> None:
        self._bucket = bucket_name
        self._client: S3Client = new_client("s3", BULK)

    def put(self, prefix: str, path: Path) -> str:
        with path.open("rb") as file, outages():
            key = f"{prefix}/{file_digest(file, 'sha256').hexdigest()}"
            file.seek(0)
            # One request takes 5 GB, and unlike a multipart upload it buffers nothing.
            self._client.put_object(Bucket=self._bucket, Key=key, Body=file)
        return key

    def get(self, key: str, path: Path) -> None:
        with outages():
            try:
                body = self._client.get_object(Bucket=self._bucket, Key=key)["Body"]
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    raise BlobMissing from None
                raise
            with path.open("wb") as file:
                copyfileobj(body, file)
