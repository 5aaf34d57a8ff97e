"""A stack's table, reached through the bot's own adapter, with its failures in plain words."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.formats import Corrupt, NewerFormat
from clipferry.steps.ports.errors import Outage
from clipferry.steps.ports.platform import Clock
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed


def open_table(connection: Connection, now: Clock) -> DynamoTable:
    return DynamoTable(connection.resource("Table"), now, connection.client("dynamodb"))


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
