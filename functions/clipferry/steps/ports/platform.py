"""What the steps need from AWS and the machine. Any call can raise Outage."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from clipferry.domain.records import Record

R = TypeVar("R", bound=Record)
M_contra = TypeVar("M_contra", contravariant=True)

Clock = Callable[[], datetime]
Scratch = Callable[[], AbstractContextManager[Path]]
"""Gives an empty folder, which is gone after the block."""
Sleep = Callable[[float], None]
Key = tuple[type[Record], str]


class Listed(NamedTuple):
    kind: str
    id: str
    position: str


class RecordBatch(Protocol):
    """Several records, as one read found them."""

    def get(self, kind: type[R], key: str) -> R | None: ...

    def all(self, kind: type[R]) -> list[R]:
        """Skips unreadable records, so that one of them fails only a caller that gets it by key."""


class Table(Protocol):
    """Reads are consistent, and an expired record is not there."""

    def get(self, kind: type[R], key: str) -> R | None: ...

    def get_many(self, keys: Collection[Key]) -> RecordBatch:
        """Makes one call to the table for each hundred keys."""

    def save(self, record: R) -> R:
        """Raises Conflict unless the record's revision is the stored one."""

    def listed(self, name: str, *, after: str = "", limit: int) -> list[Listed]:
        """Lists entries by position. The index lags, so read a record to learn its true state."""

    def count(self, name: str) -> int:
        """Counts the records in this list, with one call for each ten thousand or so."""

    def unlisted(self, kind: type[R], *, after: str = "") -> tuple[list[R], str]:
        """Scans one page of the table for the readable records of this kind that are in no list.

        Also returns the `after` of the next page, which is empty at the end of the table.
        """

    def delete(self, records: Sequence[Listed]) -> None: ...


class Queue(Protocol[M_contra]):
    def send(self, message: M_contra) -> None:
        """Messages of one `group` keep their order."""


class BulkQueue(Protocol[M_contra]):
    def send_many(self, messages: Sequence[M_contra]) -> None: ...

    def depth(self) -> int:
        """About how many messages it holds, including those in flight or deferred."""


class Notices(Protocol):
    def publish(self, subject: str, text: str) -> None:
        """Tells the operator of something that can wait for the morning."""


class Blobs(Protocol):
    def put(self, prefix: str, path: Path, thumbnail: Path | None = None) -> str:
        """Stores both under the prefix and the hash of their bytes, and returns that key."""

    def check(self, prefix: str) -> None:
        """Stores an empty file under the prefix, to learn whether that works."""

    def get(self, key: str, path: Path) -> Path | None:
        """Returns the thumbnail, which it puts beside the file. Raises BlobMissing."""


class MessageContext(Protocol):
    """What a step can know and do about the queue message that it is handling."""

    @property
    def id(self) -> str: ...

    @property
    def message_age(self) -> timedelta: ...

    @property
    def deadline(self) -> datetime:
        """When work must stop, so that there is time left to record its outcome."""

    @property
    def lease_time(self) -> timedelta: ...

    def keep_alive(self, renew: Callable[[], None]) -> AbstractContextManager[None]:
        """Within the block, renew is called several times in each lease_time."""
