"""Records in DynamoDB: a key, a revision to make writes conditional, an expiry, and the JSON."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, Generic
from uuid import uuid4

import boto3
from botocore.exceptions import ClientError
from pydantic import TypeAdapter

from clipferry.adapters.aws.clients import QUICK, error_code, outages
from clipferry.adapters.formats import Corrupt, NewerFormat, decode, encode
from clipferry.steps.errors import Conflict, Outage
from clipferry.steps.events import warn
from clipferry.steps.ports import Clock, R

if TYPE_CHECKING:
    from types_boto3_dynamodb import DynamoDBClient

Item = Mapping[str, Any]

_IS_UNCHANGED = "revision = :revision"
# DynamoDB deletes an expired item days late, so until then it must count as absent.
_IS_ABSENT = "attribute_not_exists(pk) OR expires_at <= :now"


@cache
def _client() -> "DynamoDBClient":
    client: DynamoDBClient = boto3.client("dynamodb", config=QUICK)
    return client


class DynamoRecords(Generic[R]):
    def __init__(self, table_name: str, kind: type[R], now: Clock) -> None:
        self._table, self._kind, self._now = table_name, kind, now
        self._format = TypeAdapter(kind)
        self._client = _client()

    def get(self, key: str) -> R | None:
        with outages():
            answer = self._client.get_item(
                TableName=self._table, Key=self._key(key), ConsistentRead=True
            )
        return self._read(answer.get("Item"))

    def get_many(self, keys: Collection[str]) -> list[R]:
        """Takes up to 100 keys."""
        if not keys:
            return []
        wanted = [self._key(key) for key in keys]
        with outages():
            answer = self._client.batch_get_item(
                RequestItems={self._table: {"Keys": wanted, "ConsistentRead": True}}
            )
        if answer.get("UnprocessedKeys"):
            raise Outage("aws_throttled")
        records = []
        for item in answer["Responses"][self._table]:
            with suppress(Corrupt):  # It is its own reader's trouble, not that of all the others.
                records.append(self._read(item))
        return [record for record in records if record]

    def save(self, record: R) -> R:
        # Random, where a counter would start again after an expiry and let a stale write through.
        revision = uuid4().hex
        condition, values = (
            (_IS_UNCHANGED, {":revision": {"S": record.revision}})
            if record.revision
            else (_IS_ABSENT, {":now": {"N": str(self._now().timestamp())}})
        )
        item: Item = {
            **self._key(record.id),
            "revision": {"S": revision},
            "expires_at": {"N": str(int(record.expires_at.timestamp()))},
            "body": {"S": encode(record)},
        }
        with outages():
            try:
                self._client.put_item(
                    TableName=self._table,
                    Item=item,
                    ConditionExpression=condition,
                    ExpressionAttributeValues=values,
                    ReturnValuesOnConditionCheckFailure="ALL_OLD",
                )
            except ClientError as error:
                if error_code(error) != "ConditionalCheckFailedException":
                    raise
                answer: Item = error.response
                stored = self._read(answer.get("Item"))
                # When a reply is lost, botocore writes again, and meets its own first write.
                if stored is None or stored.revision != revision:
                    raise Conflict(stored) from None
        return record.but(revision=revision)

    def _key(self, key: str) -> Item:
        return {"pk": {"S": f"{self._kind.KIND}#{key}"}}

    def _read(self, item: Item | None) -> R | None:
        if item is None:
            return None
        try:
            if float(item["expires_at"]["N"]) <= self._now().timestamp():
                return None
            return decode(self._format, item["body"]["S"]).but(revision=item["revision"]["S"])
        except (Corrupt, KeyError, NewerFormat):
            if not self._kind.IS_CACHE:
                raise
        warn("cache_entry_corrupt", kind=self._kind.KIND)
        # Unconditional: at worst it drops a newer entry too, which costs one more download.
        with outages():
            self._client.delete_item(TableName=self._table, Key={"pk": item["pk"]})
        return None
