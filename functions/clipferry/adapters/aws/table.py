"""Records in DynamoDB: a key, a revision to make writes conditional, an expiry, and the JSON."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from botocore.exceptions import ClientError
from pydantic import TypeAdapter

from clipferry.adapters.aws.clients import QUICK, error_code, new_client, outages
from clipferry.adapters.formats import Corrupt, NewerFormat, decode, encode
from clipferry.steps.ports.errors import Conflict, Outage
from clipferry.steps.ports.platform import Clock, Key, Listed, R, RecordBatch
from clipferry.steps.shared.events import log_warning

if TYPE_CHECKING:
    from types_boto3_dynamodb import DynamoDBClient

Item = Mapping[str, Any]
T = TypeVar("T")

_INDEX = "lists"
_KEYS_PER_READ = 100  # DynamoDB's limits on a batch.
_KEYS_PER_WRITE = 25
_IS_UNCHANGED = "revision = :revision"
# DynamoDB deletes an expired item days late, so until then it must count as absent.
_IS_ABSENT = "attribute_not_exists(pk) OR expires_at <= :now"

_format: Callable[..., TypeAdapter[Any]] = cache(TypeAdapter)
_client = cache(partial(new_client, "dynamodb", QUICK))


class DynamoTable:
    def __init__(self, name: str, now: Clock, client: "DynamoDBClient | None" = None) -> None:
        self._name, self._now = name, now
        self._client: DynamoDBClient = client or _client()

    def get(self, kind: type[R], key: str) -> R | None:
        with outages():
            answer = self._client.get_item(
                TableName=self._name, Key=_key(kind.KIND, key), ConsistentRead=True
            )
        return self._read(kind, answer.get("Item"))

    def get_many(self, keys: Collection[Key]) -> RecordBatch:
        items: dict[str, Item] = {}
        for batch in _batches([_key(kind.KIND, key) for kind, key in {*keys}], _KEYS_PER_READ):
            with outages():
                answer = self._client.batch_get_item(
                    RequestItems={self._name: {"Keys": batch, "ConsistentRead": True}}
                )
            if answer.get("UnprocessedKeys"):
                raise Outage("aws_throttled")
            items |= {item["pk"]["S"]: item for item in answer["Responses"][self._name]}
        return _ItemBatch(items, self._read)

    def save(self, record: R) -> R:
        # Random, where a counter would start again after an expiry and let a stale write through.
        revision = uuid4().hex
        condition, values = (
            (_IS_UNCHANGED, {":revision": {"S": record.revision}})
            if record.revision
            else (_IS_ABSENT, {":now": {"N": str(self._now().timestamp())}})
        )
        item = {
            **_key(record.KIND, record.id),
            "revision": {"S": revision},
            "expires_at": {"N": str(int(record.expires_at.timestamp()))},
            "body": {"S": encode(record)},
        }
        if listing := record.listing:
            item |= {"list_name": {"S": listing.name}, "list_position": {"S": listing.position}}
        with outages():
            try:
                self._client.put_item(
                    TableName=self._name,
                    Item=item,
                    ConditionExpression=condition,
                    ExpressionAttributeValues=values,
                    ReturnValuesOnConditionCheckFailure="ALL_OLD",
                )
            except ClientError as error:
                if error_code(error) != "ConditionalCheckFailedException":
                    raise
                answer: Item = error.response
                stored = self._read(type(record), answer.get("Item"))
                # When a reply is lost, botocore writes again, and meets its own first write.
                if stored is None or stored.revision != revision:
                    raise Conflict(stored) from None
        return record.but(revision=revision)

    def listed(self, name: str, *, after: str = "", limit: int) -> list[Listed]:
        """Takes a limit of up to 1,000, which stays within one page."""
        with outages():
            answer = self._client.query(
                TableName=self._name,
                IndexName=_INDEX,
                KeyConditionExpression="list_name = :name AND list_position > :after",
                # A key cannot be empty, and every position is printable.
                ExpressionAttributeValues={":name": {"S": name}, ":after": {"S": after or " "}},
                Limit=limit,
            )
        pairs = ((it["pk"]["S"].partition("#"), it["list_position"]["S"]) for it in answer["Items"])
        return [Listed(kind, key, position) for (kind, _, key), position in pairs]

    def count(self, name: str) -> int:
        pages = self._client.get_paginator("query").paginate(
            TableName=self._name,
            IndexName=_INDEX,
            KeyConditionExpression="list_name = :name",
            ExpressionAttributeValues={":name": {"S": name}},
            Select="COUNT",
        )
        with outages():
            return sum(page["Count"] for page in pages)

    def unlisted(self, kind: type[R], *, after: str = "") -> tuple[list[R], str]:
        start: Any = {"ExclusiveStartKey": {"pk": {"S": after}}} if after else {}
        with outages():
            answer = self._client.scan(
                TableName=self._name,
                FilterExpression="begins_with(pk, :kind) AND attribute_not_exists(list_name)",
                ExpressionAttributeValues={":kind": {"S": f"{kind.KIND}#"}},
                **start,
            )
        found = _ItemBatch({item["pk"]["S"]: item for item in answer["Items"]}, self._read)
        last = answer.get("LastEvaluatedKey")
        return found.all(kind), last["pk"]["S"] if last else ""

    def delete(self, records: Sequence[Listed]) -> None:
        for batch in _batches(records, _KEYS_PER_WRITE):
            requests: Any = [{"DeleteRequest": {"Key": _key(it.kind, it.id)}} for it in batch]
            with outages():
                answer = self._client.batch_write_item(RequestItems={self._name: requests})
            if answer.get("UnprocessedItems"):
                raise Outage("aws_throttled")

    def _read(self, kind: type[R], item: Item | None) -> R | None:
        if item is None:
            return None
        try:
            if float(item["expires_at"]["N"]) <= self._now().timestamp():
                return None
            record: R = decode(_format(kind), item["body"]["S"])
            return record.but(revision=item["revision"]["S"])
        except (KeyError, Corrupt, NewerFormat) as error:
            if not kind.IS_CACHE:
                raise (Corrupt() if isinstance(error, KeyError) else error) from None
        log_warning("cache_entry_corrupt", kind=kind.KIND)
        # Unconditional: at worst it drops a newer entry too, which costs one more download.
        with outages():
            self._client.delete_item(TableName=self._name, Key={"pk": item["pk"]})
        return None


@dataclass(frozen=True)
class _ItemBatch:
    items: Mapping[str, Item]
    read: Callable[[type[Any], Item | None], Any]

    def get(self, kind: type[R], key: str) -> R | None:
        record: R | None = self.read(kind, self.items.get(f"{kind.KIND}#{key}"))
        return record

    def all(self, kind: type[R]) -> list[R]:
        records = []
        for key, item in self.items.items():
            with suppress(Corrupt, NewerFormat):
                if key.startswith(f"{kind.KIND}#") and (record := self.read(kind, item)):
                    records.append(record)
        return records


def _key(kind: str, key: str) -> Item:
    return {"pk": {"S": f"{kind}#{key}"}}


def _batches(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))
