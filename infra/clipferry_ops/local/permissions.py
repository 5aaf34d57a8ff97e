"""What IAM would ask of a call: its actions, resources and keys, which its name does not tell."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

# From AWS's service authorization reference. DynamoDB's batch calls, unlike SQS's, are actions.
_ACTIONS = {
    "s3:CompleteMultipartUpload": "s3:PutObject",
    "s3:CreateMultipartUpload": "s3:PutObject",
    "s3:HeadBucket": "s3:ListBucket",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListObjects": "s3:ListBucket",
    "s3:ListObjectsV2": "s3:ListBucket",
    "s3:UploadPart": "s3:PutObject",
    "sqs:ChangeMessageVisibilityBatch": "sqs:ChangeMessageVisibility",
    "sqs:DeleteMessageBatch": "sqs:DeleteMessage",
    "sqs:SendMessageBatch": "sqs:SendMessage",
}


@dataclass(frozen=True)
class AwsCall:
    access_key: str
    service: str
    operation: str
    target: str
    body: bytes
    status: int


@dataclass(frozen=True)
class Permission:
    action: str
    resource: str
    leading_keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        kinds = sorted({key.partition("#")[0] + "#…" for key in self.leading_keys})  # No ids.
        return " ".join([self.action, "on", self.resource, *kinds])


def permissions_for(
    call: AwsCall, *, region: str, account_id: str, partition_keys: Mapping[str, str]
) -> Iterator[Permission]:
    """A call that is not known here needs an action of its own name, on `*` if need be."""
    name = f"{call.service}:{call.operation}"
    action, arn = _ACTIONS.get(name, name), f"arn:aws:{call.service}:{region}:{account_id}:"
    if call.service == "s3":
        path = unquote(urlsplit(call.target).path).strip("/")
        yield Permission(action, f"arn:aws:s3:::{path}")
        if action == "s3:GetObject" and call.status == HTTPStatus.NOT_FOUND:
            # S3 tells only those who may list a bucket that a key is missing. Others get a 403.
            yield Permission("s3:ListBucket", f"arn:aws:s3:::{path.partition('/')[0]}")
        return
    if call.service == "sns":
        yield Permission(action, dict(parse_qsl(call.body.decode())).get("TopicArn", "*"))
        return
    match call.service, json.loads(call.body):
        case "sqs", {"QueueUrl": url}:
            yield Permission(action, arn + url.rpartition("/")[2])
        case "ssm", {"Name": parameter} | {"Path": parameter}:
            yield Permission(action, f"{arn}parameter/{parameter.lstrip('/')}")
        case "dynamodb", {"TableName": table, "IndexName": index}:
            yield Permission(action, f"{arn}table/{table}/index/{index}")
        case "dynamodb", {"TableName": table} as request:
            keys = _leading_keys([request], partition_keys.get(table))
            yield Permission(action, f"{arn}table/{table}", keys)
        case "dynamodb", {"RequestItems": tables}:
            for table, batch in tables.items():
                keys = _leading_keys(_requests_in(batch), partition_keys.get(table))
                yield Permission(action, f"{arn}table/{table}", keys)
        case _:
            yield Permission(action, "*")


def _requests_in(batch: Any) -> list[dict[str, Any]]:
    if isinstance(batch, dict):
        return [{"Key": key} for key in batch["Keys"]]
    return [request for write in batch for request in write.values()]


def _leading_keys(requests: list[dict[str, Any]], partition_key: str | None) -> tuple[str, ...]:
    items = [request.get("Key") or request.get("Item") or {} for request in requests]
    return tuple(value for item in items for value in item.get(partition_key, {}).values())
