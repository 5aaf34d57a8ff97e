"""The base of every model, and the ids that must not be swapped."""

from abc import abstractmethod
from hashlib import sha256
from json import dumps
from typing import NewType, Self

from pydantic import BaseModel, ConfigDict

ChatId = NewType("ChatId", int)
UserId = NewType("UserId", int)
MessageId = NewType("MessageId", int)
JobId = NewType("JobId", str)


class Value(BaseModel):
    """Immutable data. Its validation errors quote no input, which could be a user's text."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {sorted(unknown)}")
        return self.model_copy(update=changes)


class Queued(Value):
    @property
    @abstractmethod
    def group(self) -> str:
        """Messages of one group are handled one at a time, in order."""


def digest(*parts: str | int | float | None) -> str:
    """A key for these parts. They are joined as JSON, so no two lists of parts run together."""
    return sha256(dumps(parts).encode()).hexdigest()
