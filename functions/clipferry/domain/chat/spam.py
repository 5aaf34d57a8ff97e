"""Mutes a flooding user. Actions count at the time they were made, so a backlog is no flood."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.values import Stored

MAX_ACTS = 20
WINDOW = timedelta(seconds=10)
MUTE_TIME = timedelta(seconds=30)


class Mute(Stored):
    since: datetime
    for_act: str  # The id of the action that caused the mute.


class RecentActivity(Stored):
    recent: dict[str, datetime] = {}  # noqa: RUF012 - pydantic copies it.
    """Each recent action's time, by its id. A counter would count a redelivered update twice."""
    mute: Mute | None = None

    def is_muted(self, at: datetime) -> bool:
        return self.mute is not None and self.mute.since <= at < self.mute.since + MUTE_TIME

    def bars(self, act: str, at: datetime) -> bool:
        return self.is_muted(at) and act not in self.recent

    def was_muted_for(self, act: str) -> bool:
        return self.mute is not None and self.mute.for_act == act

    def after(self, act: str, at: datetime) -> Self:
        latest = max([at, *self.recent.values()])
        if act in self.recent or self.is_muted(at) or latest - at >= WINDOW:
            return self
        recent = {it: time for it, time in self.recent.items() if latest - time < WINDOW}
        if len(recent) >= MAX_ACTS:
            return self.but(mute=Mute(since=at, for_act=act))
        return self.but(recent=recent | {act: at})
