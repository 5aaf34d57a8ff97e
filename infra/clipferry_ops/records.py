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


def scan(connection: Connection, kind: type[R]) -> Iterator[R | None]:
    """Yields every unexpired record of the kind, and None for each that this release cannot read.

    It reads the whole table, and AWS bills that.
    """
    record_format, paginator = (
        TypeAdapter(kind),
        connection.client("dynamodb").get_paginator("scan"),
    )
    pages = paginator.paginate(
        TableName=connection.resource("Table"),
        FilterExpression="begins_with(pk, :kind) AND expires_at > :now",
        ExpressionAttributeValues={":kind": {"S": f"{kind.KIND}#"}, ":now": {"N": str(time())}},
        ConsistentRead=True,
    )
    for item in pages.search("Items"):
        try:
            yield decode(record_format, item["body"]["S"]).but(revision=item["revision"]["S"])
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
        with table_errors_explained():
            yield
    except CommandFailed as error:
        raise CommandFailed(f"{error} {advice}") from None
