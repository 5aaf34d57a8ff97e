"""A link that was offered in inline mode. A button's 64 bytes cannot hold it, so a record does."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.jobs.options import RequestOptions
from clipferry.domain.records import Listing, Record, history_of
from clipferry.domain.values import UserId, added_in, digest

QUERY_LIFETIME = timedelta(seconds=10)  # Telegram rejects a later answer to an inline query.
_NO_WISH = RequestOptions()


class InlineLink(Record):
    KIND = "offer"
    IS_CACHE = True

    user_id: UserId
    url: str
    wish: RequestOptions = added_in(2, default=_NO_WISH)
    """What was asked of the link. The user's settings are added when its job begins."""

    @classmethod
    def of(cls, url: str, user_id: UserId, now: datetime, wish: RequestOptions = _NO_WISH) -> Self:
        # The id holds the date, so a link that is offered again never reuses an expiring record.
        key = digest(user_id, url, wish.model_dump_json(), now.date().isoformat())[:32]
        expires_at = now + timedelta(days=2)
        return cls(id=key, user_id=user_id, url=url, wish=wish, expires_at=expires_at)

    @property
    def listing(self) -> Listing:
        return Listing(history_of(self.user_id), self.id)
