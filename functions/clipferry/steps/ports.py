"""What the steps need from the world. Any call can raise Outage."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol, TypeVar

from clipferry.domain.caches import SentFile
from clipferry.domain.media import MediaFile
from clipferry.domain.records import Record
from clipferry.domain.updates import Origin
from clipferry.domain.values import MessageId

R = TypeVar("R", bound=Record)
M_contra = TypeVar("M_contra", contravariant=True)

Clock = Callable[[], datetime]
Scratch = Callable[[], AbstractContextManager[Path]]
"""Gives an empty folder, which is gone after the block."""


class Records(Protocol[R]):
    """The records of one kind. Reads are consistent, and an expired record is not there."""

    def get(self, key: str) -> R | None: ...

    def get_many(self, keys: Collection[str]) -> list[R]: ...

    def save(self, record: R) -> R:
        """Raises Conflict unless the record's revision is the stored one."""


class Count(Protocol):
    def __call__(self, metric: str, **dimensions: str) -> None:
        """Each value of a dimension is billed, so it must come from a short list."""


class Queue(Protocol[M_contra]):
    def send(self, message: M_contra, *, group: str) -> None: ...


class Blobs(Protocol):
    def put(self, prefix: str, path: Path) -> str:
        """Stores the file under the prefix and the hash of its bytes, and returns that key."""

    def get(self, key: str, path: Path) -> None:
        """Raises BlobMissing."""


class Turn(Protocol):
    """One function's turn with one queue message."""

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


@dataclass(frozen=True)
class Caption:
    title: str
    link: str
    performer: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Upload:
    """A stored file, brought to the sender's disk."""

    file: MediaFile
    path: Path
    thumbnail: Path | None


class Messenger(Protocol):
    """Any call can raise FloodWait or a kind of Refused."""

    def bot_id(self) -> int: ...

    def bot_username(self) -> str: ...

    def send_text(self, origin: Origin, text: str) -> MessageId: ...

    def edit_text(self, origin: Origin, message_id: MessageId, text: str) -> None: ...

    def delete(self, origin: Origin, message_id: MessageId) -> None: ...

    def send_media(
        self,
        origin: Origin,
        contents: Sequence[Upload | SentFile],
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> tuple[SentFile, ...]:
        """Several make an album. Returns nothing if they cannot be reused. Raises SendFailed."""
