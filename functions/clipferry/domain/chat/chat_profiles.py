"""What we keep about a user or a chat. A user and their private chat have one id and one record."""

from collections.abc import Container, Iterable
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from typing import Self

from clipferry.domain.chat.settings import Settings
from clipferry.domain.chat.spam import RecentActivity
from clipferry.domain.records import Listing, Record
from clipferry.domain.values import ChatId, JobId, Stored

MAX_DAILY_LINKS = 2000  # Each charged link is listed in the record, which is written whole.
AUDIENCE = "audience"
"""The name of the index list of chats that receive a broadcast to everyone."""
IDLE_LIFETIME = timedelta(days=400)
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
        return not (self.is_gone or self.is_opted_out or self.standing is AccessStatus.REMOVED)

    @property
    def listing(self) -> Listing | None:
        return Listing(AUDIENCE, self.id) if self.is_known and self.takes_broadcasts else None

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

    def asking(self) -> Self:
        is_stranger = self.standing is AccessStatus.STRANGER
        return self.but(standing=AccessStatus.ASKED) if is_stranger else self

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
