"""What the table holds. Every change to a record is one conditional write of the whole record."""

from datetime import UTC, datetime
from typing import ClassVar, NamedTuple

from pydantic import Field

from clipferry.domain.values import Stored, UserId

NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class Listing(NamedTuple):
    """A record's place in the table's one index, which is what spares us every scan."""

    name: str
    position: str


class Record(Stored):
    KIND: ClassVar[str]
    """Begins the table key. The downloader's role is limited to certain kinds."""
    IS_CACHE: ClassVar[bool] = False
    """Whether the record can be made again, so that a corrupt one may be dropped."""

    id: str
    expires_at: datetime
    revision: str | None = Field(default=None, exclude=True)
    """The stored version that this one derives from. None says that there is none."""

    @property
    def listing(self) -> Listing | None:
        return None


def history_of(user_id: UserId) -> str:
    """Names the list of what /forget deletes."""
    return f"history:{user_id}"
