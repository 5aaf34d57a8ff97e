"""What we keep about a user or a chat. A user and their private chat have one id and one record."""

from collections.abc import Container, Iterable
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import Self

from clipferry.domain.chat.settings import Settings
from clipferry.domain.chat.spam import RecentActivity
from clipferry.domain.records import NEVER, Listing, Record
from clipferry.domain.values import ChatId, JobId, Stored, ignorable

MAX_DAILY_LINKS = 2000  # Each charged link is listed in the record, which is written whole.
AUDIENCE = "audience"
"""The name of the index list of chats that receive a broadcast to everyone."""
MEMBERS = "~"
"""Begins the positions of those who are in the audience only through a group. They stand last, by
group, so that a group's members are found without reading the rest."""
UNREACHED_USERS, UNREACHED_GROUPS = "unreached:users", "unreached:groups"
"""The names of the index lists of the allowed chats that are not in the audience."""
IDLE_LIFETIME = timedelta(days=400)
GROUP_SEARCH_INTERVAL = timedelta(minutes=1)
"""How often the bot looks for one user in the allowed groups, which takes calls to Telegram."""
_DECISION_LIFETIME = timedelta(days=36_500)


class AccessStatus(StrEnum):
    STRANGER = "stranger"
    ASKED = "asked"
    """The admins have been asked to approve the chat."""
    ALLOWED = "allowed"
    REMOVED = "removed"


class Charges(Stored):
    day: date
    references: tuple[str, ...] = ()
    """The references of the jobs charged that day. A counter would charge a redelivery twice."""


class ChatProfile(Record):
    KIND = "peer"

    # The admins' decisions.
    standing: AccessStatus = AccessStatus.STRANGER
    daily_links: int | None = None
    per_minute: int | None = None
    """The chat's own limit on messages. With 0, only the bot's overall limit applies."""

    # The user's or chat's own choices.
    language: str | None = None
    chosen: Settings | None = None
    choices_made: int = 0  # Numbers each edit of the settings menu, so none is taken for a repeat.
    is_opted_out: bool = False

    # The user's or chat's activity.
    active_on: date | None = None
    """The last day on which it wrote to the bot. A user has it only from their private chat."""
    name: str = ignorable(default="")
    """For the admins, who decide about it. `plain_name` has cleaned and cut it."""
    asked_at: datetime | None = ignorable(default=None)
    """When it was first refused as a stranger, whether or not the admins were told."""
    is_direct_messages: bool = ignorable(default=False)
    """A channel's direct messages have no place for a broadcast, only a topic for each user."""
    group_id: ChatId | None = ignorable(default=None)
    """The allowed group in which the user was last found. It is where to ask, and no proof."""
    groups_asked_at: datetime | None = ignorable(default=None)
    """When the user was last looked for in the allowed groups, and found in none."""
    is_known: bool = False
    """The bot has served this chat itself, not just its user in a group, and so may write there."""
    is_gone: bool = False
    """The chat has blocked or removed the bot."""
    moved_to: ChatId | None = None
    """The supergroup that this group was upgraded to."""
    conduct: RecentActivity = RecentActivity()
    charges: Charges | None = None
    job_ids: tuple[JobId, ...] = ()
    """A group's unfinished jobs, or a user's in any chat, oldest first. The worker drops finished
    ones at the next link, so no job has to remove itself, and a crash leaves none counted."""

    @classmethod
    def new(cls, peer_id: int, now: datetime) -> Self:
        return cls(id=str(peer_id), expires_at=now + IDLE_LIFETIME)

    @property
    def chat_id(self) -> ChatId:
        return ChatId(int(self.id))

    @property
    def settings(self) -> Settings:
        return self.chosen or Settings.default(is_private=self.chat_id > 0)

    @property
    def takes_broadcasts(self) -> bool:
        return self.exclusion is None

    @property
    def is_in_audience(self) -> bool:
        """A bot cannot write first. A chat that wrote before it was allowed has let it write."""
        has_written = self.active_on is not None and not self.is_direct_messages
        is_approved = self.standing is AccessStatus.ALLOWED and has_written
        return (self.is_known or is_approved) and self.takes_broadcasts

    @property
    def exclusion(self) -> str | None:
        """Why it takes no broadcasts, as the report and `clipferry admin list` name it."""
        if self.standing is AccessStatus.REMOVED:
            return "removed"
        return "unsubscribed" if self.is_opted_out else "blocked" if self.is_gone else None

    @property
    def is_waiting(self) -> bool:
        if self.standing is not AccessStatus.STRANGER:
            return self.standing is AccessStatus.ASKED
        # Older releases kept no name or `asked_at`, only that the chat wrote and was not served.
        was_refused = self.active_on and not (self.is_known or self.name or self.is_direct_messages)
        return bool(self.asked_at or was_refused)

    @property
    def admits_members(self) -> bool:
        return self.standing is AccessStatus.ALLOWED and not (
            self.is_gone or self.is_direct_messages
        )

    @property
    def relies_on_group(self) -> ChatId | None:
        """The group through which the user is served, if no admin has decided about them."""
        is_decided = self.standing in (AccessStatus.ALLOWED, AccessStatus.REMOVED)
        return None if is_decided else self.group_id

    @property
    def listing(self) -> Listing | None:
        if self.is_in_audience and self.relies_on_group:
            return Listing(AUDIENCE, f"{MEMBERS}{self.group_id}:{self.id}")
        if self.is_in_audience:
            return Listing(AUDIENCE, self.id)
        if self.standing is AccessStatus.ALLOWED and not self.moved_to:
            return Listing(UNREACHED_USERS if self.chat_id > 0 else UNREACHED_GROUPS, self.id)
        return None

    def seen(self, at: datetime) -> Self:
        """Extends the expiry in whole days, so that most updates need no write."""
        midnight = datetime.combine(at.date(), time(), at.tzinfo)
        return self.but(expires_at=max(self.expires_at, midnight + IDLE_LIFETIME))

    def choosing(self, name: str, value: int) -> Self:
        return self._with_settings(self.settings.choosing(name, value))

    def switching(self, site: str, *, is_on: bool) -> Self:
        return self._with_settings(self.settings.switching(site, is_on=is_on))

    def _with_settings(self, chosen: Settings | None) -> Self:
        if chosen in (None, self.settings):
            return self
        return self.but(chosen=chosen, choices_made=self.choices_made + 1)

    def charged_on(self, day: date) -> tuple[str, ...]:
        return self.charges.references if self.charges and self.charges.day >= day else ()

    def charged(self, references: Iterable[str], *, quota: int, day: date) -> Self:
        """Charges the jobs that are not charged yet, as far as the quota allows."""
        charged = self.charged_on(day)
        new = [it for it in references if it not in charged][: max(quota - len(charged), 0)]
        charges = (self.charges or Charges(day=day)).but(day=day, references=(*charged, *new))
        return self.but(charges=charges) if new else self

    def listing_jobs(self, new: Iterable[JobId], *, without: Container[JobId]) -> Self:
        """Keeps any others, which the user's update in another chat may just have added."""
        kept = (it for it in self.job_ids if it not in without)
        return self.but(job_ids=tuple(dict.fromkeys((*kept, *new))))

    def asking(self, at: datetime, *, are_admins_told: bool) -> Self:
        """It stays a stranger until the admins are told, so that it can ask on another day."""
        if self.standing is not AccessStatus.STRANGER:
            return self
        standing = AccessStatus.ASKED if are_admins_told else self.standing
        return self.but(standing=standing, asked_at=self.asked_at or at)

    def not_waiting(self) -> Self:
        return self.but(standing=AccessStatus.STRANGER, asked_at=None) if self.is_waiting else self

    def made_admin(self) -> Self:
        """The operator's link overrules an earlier removal, which would keep broadcasts away."""
        standing = self.standing if self.standing is AccessStatus.ALLOWED else AccessStatus.STRANGER
        return self.but(standing=standing, asked_at=None, group_id=None)

    def may_search_groups(self, now: datetime) -> bool:
        return self.groups_asked_at is None or now - self.groups_asked_at >= GROUP_SEARCH_INTERVAL

    def found_in(self, group_id: ChatId | None, now: datetime) -> Self:
        if group_id:
            return self.not_waiting().but(group_id=group_id, groups_asked_at=None)
        # A former member leaves the audience too.
        is_known = self.is_known and self.group_id is None
        return self.but(group_id=None, groups_asked_at=now, is_known=is_known)

    def inheriting(self, old: "ChatProfile") -> Self:
        """A supergroup inherits its old group's jobs, and any access and settings that it lacks."""
        is_decided = self.standing in (AccessStatus.ALLOWED, AccessStatus.REMOVED)
        return self.but(
            standing=self.standing if is_decided else old.standing,
            daily_links=old.daily_links if self.daily_links is None else self.daily_links,
            per_minute=old.per_minute if self.per_minute is None else self.per_minute,
            chosen=self.chosen or old.chosen,
            is_opted_out=self.is_opted_out or old.is_opted_out,
            is_known=self.is_known or old.is_known,
            active_on=self.active_on or old.active_on,
            name=self.name or old.name,
            asked_at=self.asked_at or old.asked_at,
            job_ids=tuple(dict.fromkeys((*old.job_ids, *self.job_ids))),
            expires_at=max(self.expires_at, old.expires_at),
        )

    def forgotten(self, now: datetime) -> Self:
        """Keeps decisions and today's counts, or /forget would lift every limit and an opt-out."""
        blank = self.new(self.chat_id, now)
        decided = blank.but(
            standing=self.standing,
            daily_links=self.daily_links,
            per_minute=self.per_minute,
            is_opted_out=self.is_opted_out,
        )
        return decided.but(
            revision=self.revision,
            expires_at=now + timedelta(days=1) if decided == blank else self.expires_at,
            choices_made=self.choices_made,
            conduct=self.conduct,
            groups_asked_at=self.groups_asked_at,
            charges=self.charges,
            job_ids=self.job_ids,
        )

    # What an admin can do.

    def allowed(self, now: datetime) -> Self:
        return self._decided(now, standing=AccessStatus.ALLOWED)

    def removed(self, now: datetime) -> Self:
        return self._decided(now, standing=AccessStatus.REMOVED)

    def limited(self, daily_links: int, now: datetime) -> Self:
        return self._decided(now, daily_links=daily_links)

    def paced(self, per_minute: int | None, now: datetime) -> Self:
        return self._decided(now, per_minute=per_minute)

    def released(self) -> Self:
        """Removes the custom quota and any mute, and clears today's charges."""
        return self.but(daily_links=None, conduct=RecentActivity(), charges=None)

    def _decided(self, now: datetime, **decision: object) -> Self:
        if self.but(**decision) == self:
            return self
        return self.but(**decision, expires_at=now + _DECISION_LIFETIME)


class Relisting(Record):
    """How far the profiles of older releases have been put into their index lists."""

    KIND = "relisting"
    IS_CACHE = True

    cursor: str = ""
    is_done: bool = False

    @classmethod
    def new(cls) -> Self:
        return cls(id="profiles", expires_at=NEVER)

    def moved_to(self, cursor: str) -> Self:
        """An empty cursor is the end of the table."""
        return self.but(cursor=cursor, is_done=self.is_done or not cursor)
