"""How records and queue messages are written down: JSON, with the version of its format.

Adding a field that has a default needs no new version, if older code can safely ignore it. Any
other change does, and decode must then go on reading the old ones: tests/fixtures/formats has a
sample of each.
"""

import json
from typing import TypeVar

from pydantic import TypeAdapter

from clipferry.domain.values import Value
from clipferry.steps.errors import Defer

FORMAT_VERSION = 1

T = TypeVar("T")


class Corrupt(Exception):
    pass


class NewerFormat(Defer):
    """A later release wrote it. After a rollback it waits, whole, for that release's return."""

    def __init__(self) -> None:
        super().__init__("newer_format")


def encode(value: Value, **envelope: object) -> str:
    # All ASCII, since SQS takes only the characters that XML does.
    fields = value.model_dump(mode="json", exclude_none=True)
    return json.dumps({"v": FORMAT_VERSION, **fields, **envelope}, separators=(",", ":"))


def decode(kind: TypeAdapter[T], text: str) -> T:
    try:
        fields = json.loads(text)
        if fields.pop("v") > FORMAT_VERSION:
            raise NewerFormat
        return kind.validate_python(fields)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Corrupt from None  # The cause would quote the text.
