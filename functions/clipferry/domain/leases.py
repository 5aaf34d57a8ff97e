"""A record that one function at a time may hold, for as long as its heartbeat renews the lease."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.records import Record
from clipferry.domain.values import Stored

PENDING_LIFETIME = timedelta(hours=1)  # For unfinished work. It outlasts any invocation.


class Lease(Stored):
    holder: str
    until: datetime


class Entry(Record):
    IS_CACHE = True

    lease: Lease | None = None

    @classmethod
    def empty(cls, key: str, now: datetime) -> Self:
        return cls(id=key, expires_at=now + PENDING_LIFETIME)

    def is_leased(self, now: datetime) -> bool:
        return self.lease is not None and self.lease.until > now

    def is_held_by(self, holder: str) -> bool:
        return self.lease is not None and self.lease.holder == holder

    def released(self) -> Self:
        return self.but(lease=None)

    def leased(self, lease: Lease, now: datetime) -> Self:
        """Keeps the entry's contents usable, unless they would expire before the lease does."""
        if self.expires_at > lease.until:
            return self.but(lease=lease)
        return self.empty(self.id, now).but(lease=lease, revision=self.revision)
