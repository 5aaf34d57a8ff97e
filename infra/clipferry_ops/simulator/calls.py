"""One Bot API call: what was asked, and how it can be refused."""

from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, Self, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


class Refusal(Exception):
    """Telegram's answer to a call that it will not carry out."""

    def __init__(self, code: int, reason: str = "", **parameters: int) -> None:
        # Python 3.13 gave 413 a new name. Telegram uses the old one.
        phrase = "Request Entity Too Large" if code == 413 else HTTPStatus(code).phrase
        super().__init__(f"{phrase}: {reason}" if reason else phrase)
        self.code = code
        self.reason = reason
        self.parameters = parameters

    @classmethod
    def flood(cls, retry_after: int) -> Self:
        return cls(429, f"retry after {retry_after}", retry_after=retry_after)

    @classmethod
    def upload_flood(cls, retry_after: int) -> Self:
        """The same news as `flood`, as it can come during an upload: a 400, in words only."""
        return cls(400, f"too Many Requests: retry after {retry_after}")

    @classmethod
    def in_album(cls, number: int, error: str) -> Self:
        return cls(400, f'failed to send message #{number} with the error message "{error}"')

    @classmethod
    def logged_out(cls) -> Self:
        refusal = cls(400)
        refusal.args = ("Logged out",)  # This one has no "Bad Request" before it.
        return refusal

    def to_json(self) -> Json:
        answer = {"ok": False, "error_code": self.code, "description": str(self)}
        return answer | without_empty(parameters=self.parameters)


@dataclass(frozen=True)
class Upload:
    file_name: str
    path: Path


@dataclass
class Call:
    method: str
    params: Json = field(default_factory=dict)
    uploads: dict[str, Upload] = field(default_factory=dict)  # By the name of their form field.
    answer: Json | None = None  # None if the call has not taken effect.
    time: float = 0.0  # When it ended, by the simulator's clock.

    @property
    def chat_id(self) -> int | None:
        written = str(self.params.get("chat_id"))
        return int(written) if written.removeprefix("-").isdecimal() else None

    @property
    def ok(self) -> bool:
        return self.answer is not None and self.answer["ok"]


def optional(source: Json, name: str, kind: type[T]) -> T | None:
    value = source.get(name)
    if value is not None and not isinstance(value, kind):
        raise Refusal(400, f'field "{name}" has the wrong type')
    return value


def required(source: Json, name: str, kind: type[T]) -> T:
    value = optional(source, name, kind)
    if value is None:
        raise Refusal(400, f'parameter "{name}" is required')
    return value


def objects(source: Json, name: str) -> list[Json]:
    """The objects in an array field. An absent field has none."""
    items = optional(source, name, list) or []
    if not all(isinstance(item, dict) for item in items):
        raise Refusal(400, f'field "{name}" must hold objects')
    return items


def without_empty(**fields: Any) -> Json:
    """Telegram leaves an optional field out where others would send null, false or nothing."""
    return {name: value for name, value in fields.items() if value}
