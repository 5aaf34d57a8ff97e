"""The base of every model, and the ids that must not be swapped."""

from abc import abstractmethod
from hashlib import sha256
from json import dumps
from typing import Any, NewType, Self

from pydantic import BaseModel, ConfigDict, Field

ChatId = NewType("ChatId", int)
UserId = NewType("UserId", int)
MessageId = NewType("MessageId", int)
JobId = NewType("JobId", str)

ADDED_IN = "added_in"


class Value(BaseModel):
    """Immutable data. Its validation errors quote no input, which could be a user's text."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {sorted(unknown)}")
        return self.model_copy(update=changes)


class Stored(Value):
    """A value that is written to the table, a queue or a site's rule, alone or inside another.

    It keeps the fields that it does not know, so that after a rollback the older release writes
    back what the newer one had added.
    """

    model_config = ConfigDict(extra="allow")


def added_in(version: int, *, default: Any, repr: bool = True) -> Any:
    """Declares a stored field that older releases must not ignore.

    At its default the field is not written. With any other value it raises the format version of
    whatever holds it. Choose a version above that of every type that holds the field.
    """
    return Field(
        default,
        repr=repr,
        exclude_if=lambda it: it == default,
        json_schema_extra={ADDED_IN: version},
    )


def ignorable(*, default: Any) -> Any:
    """Declares a stored field without which an older release still does its whole job.

    At its default the field is not written, and no value of it raises the format version.
    """
    return added_in(1, default=default)


class Queued(Stored):
    @property
    @abstractmethod
    def group(self) -> str:
        """Messages of one group are handled one at a time, in order."""


def digest(*parts: str | int | float | None) -> str:
    """A key for these parts. They are joined as JSON, so no two lists of parts run together."""
    return sha256(dumps(parts).encode()).hexdigest()
