"""A stack's table, reached through the bot's own adapter, with its failures in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import time

from botocore.exceptions import BotoCoreError, ClientError
from pydantic import TypeAdapter

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.formats import Corrupt, NewerFormat, decode
from clipferry.steps.ports.errors import Outage
from clipferry.steps.ports.platform import Clock, R
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed


def open_table(connection: Connection, now: Clock) -> DynamoTable:
    return DynamoTable(connection.resource("Table"), now, connection.client("dynamodb"))


def scan(connection: Connection, *kinds: type[R]) -> Iterator[R | None]:
    """Yields each unexpired record of these kinds, or None if this release cannot read it.

    It reads the whole table, and AWS bills that.
    """
    formats = {kind.KIND: TypeAdapter(kind) for kind in kinds}
    prefixes = {f":{name}": {"S": f"{name}#"} for name in formats}
    is_wanted = " OR ".join(f"begins_with(pk, {it})" for it in prefixes)
    paginator = connection.client("dynamodb").get_paginator("scan")
    pages = paginator.paginate(
        TableName=connection.resource("Table"),
        FilterExpression=f"({is_wanted}) AND expires_at > :now",
        ExpressionAttributeValues={**prefixes, ":now": {"N": str(time())}},
        ConsistentRead=True,
    )
    for item in pages.search("Items"):
        try:
            record = decode(formats[item["pk"]["S"].partition("#")[0]], item["body"]["S"])
            yield record.but(revision=item["revision"]["S"])
        except (Corrupt, NewerFormat, KeyError):
            yield None


@contextmanager
def table_errors_explained() -> Iterator[None]:
    try:
        yield
    except Outage as outage:
        if isinstance(outage.__cause__, BotoCoreError | ClientError):
            with aws_errors_explained():
                raise outage.__cause__ from None
        raise CommandFailed("AWS is busy. Try again.") from None
    except NewerFormat:
        raise CommandFailed("A newer release wrote this record. Upgrade clipferry.") from None
    except Corrupt:
        raise CommandFailed("A record in the table is damaged.") from None


@contextmanager
def on_failure(advice: str) -> Iterator[None]:
    """Adds to a failure's message what became of the command's work."""
    try:
        with aws_errors_explained(), table_errors_explained():
            yield
    except CommandFailed as error:
        raise CommandFailed(f"{error} {advice}") from None
