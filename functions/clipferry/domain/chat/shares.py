"""Each user's daily share of the downloaders, and how much of it they have used.

A user is an id. Telegram does not say who speaks as a channel, so each channel has a share of its
own, as a second account would, and must be removed by its own id.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.records import Record
from clipferry.domain.values import UserId


class Usage(Record):
    """What one user's attempts have taken on one day in UTC, whether they failed or not."""

    KIND = "usage"
    IS_CACHE = True

    size_bytes: int = 0
    """Each attempt counts what it fetched, or what it stored if that is more."""
    seconds: float = 0

    @classmethod
    def of(cls, user_id: UserId | int, now: datetime) -> Self:
        return cls(id=f"{user_id}:{now.date()}", expires_at=now + timedelta(days=1))

    def plus(self, size_bytes: int, seconds: float) -> Self:
        return self.but(size_bytes=self.size_bytes + size_bytes, seconds=self.seconds + seconds)


@dataclass(frozen=True)
class Share:
    """In either field, 0 means no limit."""

    size_bytes: int = 0
    seconds: int = 0

    @classmethod
    def of(cls, *, daily_bytes: int, percent: int, seconds: int) -> Self:
        return cls(-(-daily_bytes * percent // 100), seconds)

    def is_spent(self, usage: Usage) -> bool:
        """No further attempt starts."""
        return 0 < self.size_bytes <= usage.size_bytes or 0 < self.seconds <= usage.seconds

    def is_overdrawn(self, usage: Usage, *, max_download_bytes: int) -> bool:
        """The running attempts stop too. There is room for one to finish, but not for three."""
        return self.size_bytes > 0 and usage.size_bytes > self.size_bytes + max_download_bytes
