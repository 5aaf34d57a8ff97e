"""The admins who were made by a one-time link, beside those that the stack's AdminIds names."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Self

from clipferry.domain.records import NEVER, Record
from clipferry.domain.values import Stored, UserId

ADMINS_ID = "all"
MAX_ADMINS = 50  # Every update reads their record, and each of them gets every request for access.
LINK_LIFETIME = timedelta(hours=1)  # A link may stay in a terminal's scrollback or a CI log.
LINK_PREFIX = "clipferry-admin-"
SECRET_BYTES = 20  # In hex and after the prefix, it fits the 64 characters of a start parameter.

_SECRET = re.compile(rf"(?<={LINK_PREFIX})[\w-]{{1,64}}".encode())


def with_secrets_hashed(text: bytes) -> bytes:
    """Replaces each admin link's secret by its hash, cut to the same length.

    Ingress does this to a whole update, so the secret goes no further wherever it was pasted, and
    the offsets of the message's entities still hold. A hash that is sent in is hashed again.
    """
    return _SECRET.sub(lambda it: sha256(it[0]).hexdigest()[: len(it[0])].encode(), text)


class AdminLink(Stored):
    hashed: str
    """The start parameter as the worker sees it, with the hash in place of the secret."""
    until: datetime
    opened_in: str = ""
    """The id of the message that used the link up, by which a redelivered update is known."""


class Admins(Record):
    """The link and the admins share one record, so that one write uses the link and adds its admin.

    It is apart from the users' profiles, which /forget erases and which expire when idle.
    """

    KIND = "admins"

    user_ids: tuple[UserId, ...] = ()
    link: AdminLink | None = None

    @classmethod
    def none(cls) -> Self:
        return cls(id=ADMINS_ID, expires_at=NEVER)

    def inviting(self, parameter: str, now: datetime) -> Self:
        """The new link takes the place of any earlier one."""
        hashed = with_secrets_hashed(parameter.encode()).decode()
        return self.but(link=AdminLink(hashed=hashed, until=now + LINK_LIFETIME))

    def opened(self, hashed: str, user_id: UserId, post: str, now: datetime) -> Self:
        link = self.link
        if link is None or link.hashed != hashed or link.opened_in or link.until <= now:
            return self
        return self.but(link=link.but(opened_in=post)).including([user_id])

    def was_opened_in(self, post: str) -> bool:
        return self.link is not None and self.link.opened_in == post

    def including(self, user_ids: Iterable[UserId]) -> Self:
        return self.but(user_ids=tuple(dict.fromkeys((*self.user_ids, *user_ids))))

    def without(self, user_id: int) -> Self:
        return self.but(user_ids=tuple(it for it in self.user_ids if it != user_id))
