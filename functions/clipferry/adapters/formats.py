"""How records and queue messages are written down: JSON, with the version of its format.

Each type has its own version, which is that of the newest field or reason in it (see `added_in`).
A value is written in the oldest version that holds it, so an older release reads all that it can.
tests/fixtures/formats has a sample of each type in each of its versions.
"""

import json
from enum import Enum
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from clipferry.domain.values import ADDED_IN, Stored
from clipferry.steps.ports.errors import Defer

FORMAT_VERSION = 1
"""The version that every type starts at."""

_UNKNOWN_VALUE_ERRORS = ("enum", "literal_error")

T = TypeVar("T")


class Corrupt(Exception):
    pass


class NewerFormat(Defer):
    """A later release wrote it. After a rollback it waits, whole, for that release's return."""

    def __init__(self) -> None:
        super().__init__("newer_format")


def encode(value: Stored, *, trace: object = None) -> str:
    """A queue message's trace context travels beside its fields, and is no part of its format."""
    fields = {"v": _version_needed(value), **value.model_dump(mode="json", exclude_none=True)}
    # All ASCII, since SQS takes only the characters that XML does.
    return json.dumps(fields | ({"trail": trace} if trace else {}), separators=(",", ":"))


def decode(kind: TypeAdapter[T], text: str) -> T:
    # No error is chained, since it would quote the text.
    try:
        fields = json.loads(text)
        fields.pop("trail", None)
        version = int(fields.pop("v"))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise Corrupt from None
    try:
        value = kind.validate_python(fields)
    except ValidationError as error:
        # A later version may have changed any field, so a misfit there is no sign of damage.
        is_newer = version > FORMAT_VERSION or _has_unknown_value(error)
        raise (NewerFormat if is_newer else Corrupt) from None
    if version > FORMAT_VERSION and version > newest_version(type(value)):
        raise NewerFormat
    return value


def newest_version(kind: Any) -> int:
    """The highest version of this type that this release reads and writes."""
    versions = [newest_version(argument) for argument in get_args(kind)]
    versions += map(_version_needed, getattr(kind, "__members__", {}).values())
    for field in getattr(kind, "model_fields", {}).values():
        versions += [_added_in(field), newest_version(field.annotation)]
    return max(versions, default=FORMAT_VERSION)


def _version_needed(value: object) -> int:
    if isinstance(value, Enum):
        return getattr(value, ADDED_IN, FORMAT_VERSION)
    versions = [_version_needed(item) for item in value] if isinstance(value, tuple) else []
    if isinstance(value, Stored):
        for name, field in type(value).model_fields.items():
            if (content := getattr(value, name)) != field.default:
                versions += [_added_in(field), _version_needed(content)]
    return max(versions, default=FORMAT_VERSION)


def _added_in(field: FieldInfo) -> int:
    notes: Any = field.json_schema_extra or {}
    return int(notes.get(ADDED_IN, FORMAT_VERSION))


def _has_unknown_value(error: ValidationError) -> bool:
    """Whether it met a stage, a reason or a kind of message that this release has no name for."""
    return any(
        problem["type"] == "union_tag_invalid"
        or (problem["type"] in _UNKNOWN_VALUE_ERRORS and isinstance(problem["input"], str))
        for problem in error.errors()
    )
