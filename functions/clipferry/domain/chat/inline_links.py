"""A link that was offered in inline mode. A button's 64 bytes cannot hold it, so a record does."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.records import Listing, Record, history_of
from clipferry.domain.values import UserId, digest

QUERY_LIFETIME = timedelta(seconds=10)  # Telegram rejects a later answer to an inline query.


class InlineLink(Record):
    KIND = "offer"
    IS_CACHE = True

    user_id: UserId
    url: str

    @classmethod
    def of(cls, url: str, user_id: UserId, now: datetime) -> Self:
        # The id holds the date, so a link that is offered again never reuses an expiring record.
        key = digest(user_id, url, now.date().isoformat())[:32]
        return cls(id=key, user_id=user_id, url=url, expires_at=now + timedelta(days=2))

    @property
    def listing(self) -> Listing:
        return Listing(history_of(self.user_id), self.id)
