"""What the table holds. Every change to a record is one conditional write of the whole record."""

from datetime import UTC, datetime
from typing import ClassVar, NamedTuple

from pydantic import Field

from clipferry.domain.values import Stored, UserId

NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class Listing(NamedTuple):
    """A record's list and position in the table's one index, so that no query needs a scan."""

    name: str
    position: str


class Record(Stored):
    KIND: ClassVar[str]
    """The prefix of the table key. The downloader's IAM role may use only certain prefixes."""
    IS_CACHE: ClassVar[bool] = False
    """Whether the record can be made again, so that a corrupt one may be dropped."""

    id: str
    expires_at: datetime
    revision: str | None = Field(default=None, exclude=True)
    """The revision that was read, on which a write is conditional. None for a new record."""

    @property
    def listing(self) -> Listing | None:
        return None


def history_of(user_id: UserId) -> str:
    """The name of the index list that holds the user's records, which /forget deletes."""
    return f"history:{user_id}"
