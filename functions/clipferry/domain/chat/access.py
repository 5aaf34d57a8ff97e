"""Who is served, and how much."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Self

from clipferry.domain.chat.admins import Admins
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.domain.records import Record
from clipferry.domain.values import ChatId, UserId

MAX_REQUESTS_A_DAY = 20  # Requests for access. Without a limit, strangers could flood the admins.


class DailyTotals(Record):
    """The whole bot's counts for one day in UTC."""

    KIND = "day"
    IS_CACHE = True

    bytes_uploaded: int = 0
    """A repeated upload is counted again, because it is also billed again."""
    requests: tuple[ChatId, ...] = ()
    """The chats that the admins were asked to approve."""

    @classmethod
    def of(cls, now: datetime) -> Self:
        # `clipferry usage` reaches back to the start of last month.
        return cls(id=now.date().isoformat(), expires_at=now + timedelta(days=63))

    @property
    def date(self) -> date:
        return date.fromisoformat(self.id)

    def with_upload(self, size_bytes: int) -> Self:
        return self.but(bytes_uploaded=self.bytes_uploaded + size_bytes)

    def with_request(self, chat_id: ChatId) -> Self:
        if chat_id in self.requests or len(self.requests) >= MAX_REQUESTS_A_DAY:
            return self
        return self.but(requests=(*self.requests, chat_id))


@dataclass(frozen=True)
class AccessPolicy:
    is_open: bool
    admin_ids: frozenset[UserId]
    daily_links: int
    """Each user's daily quota. Here and in `daily_bytes`, 0 means no limit."""
    daily_bytes: int
    serves_members: bool = False
    """Whether the members of an allowed group are served in private too."""

    def with_admins(self, *linked: Admins) -> Self:
        """Adds those whom a link has made admins, who then differ in nothing from AdminIds."""
        return replace(self, admin_ids=self.admin_ids.union(*(it.user_ids for it in linked)))

    def is_admin(self, user: ChatProfile) -> bool:
        return int(user.id) in self.admin_ids

    def serves(self, user: ChatProfile, chat: ChatProfile, *, is_member: bool = False) -> bool:
        if self.is_admin(user):
            return True
        if AccessStatus.REMOVED in (user.standing, chat.standing):
            return False
        return self.is_open or is_member or chat.standing is AccessStatus.ALLOWED

    def depends_on_groups(self, user: ChatProfile) -> bool:
        """Whether being in an allowed group decides if the user is served in private."""
        is_decided = self.serves(user, user) or user.standing is AccessStatus.REMOVED
        return self.serves_members and not is_decided

    def keeps_name_of(self, chat: ChatProfile) -> bool:
        """An open bot needs only the names of its admins and of those that they decided about."""
        return not self.is_open or self.is_admin(chat) or chat.standing is not AccessStatus.STRANGER

    def quota_of(self, user: ChatProfile) -> int | None:
        if user.daily_links is not None:
            return user.daily_links
        return None if self.is_admin(user) else self.daily_links or None

    def is_spent(self, day: DailyTotals) -> bool:
        return 0 < self.daily_bytes <= day.bytes_uploaded


def read_peer_id(text: str) -> int | None:
    """Reads a user's or chat's id. It accepts a dash, since phones turn a typed minus into one."""
    text = re.sub("^[\u2010-\u2015\u2212]", "-", text.strip())
    return int(text) if re.fullmatch(r"-?[1-9][0-9]{0,15}", text) else None
