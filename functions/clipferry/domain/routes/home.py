"""Which home downloaders are online, and what is handed over to them."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import Field

from clipferry.domain.failures import Reason
from clipferry.domain.records import NEVER, Record
from clipferry.domain.routes.routes import HOME, RouteFailure
from clipferry.domain.values import Stored

HOMES_ID = "all"
MAX_HOMES = 20
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,39}$"
NOTICE_DELAY = timedelta(minutes=1)  # A restart is quicker than this, and raises no notice.
MACHINE_FAILURES = (Reason.PROGRAM_FAILED, Reason.LOW_MEMORY)
"""They tell of the home machine, and not of the link or its site."""
_FIRST_REMINDER = timedelta(seconds=30)


def goes_back(reason: Reason) -> bool:
    """Whether a link that has failed so at home goes back to Lambda, which has the other routes,
    and whose logs alone reach the operator's alarms."""
    is_refused = reason.type in ("blocked", "proxy", "extractor_broken") or reason is Reason.REGION
    return is_refused or reason in MACHINE_FAILURES


class Home(Stored):
    """One running `clipferry home run`."""

    id: str
    name: str = Field(pattern=NAME_PATTERN)
    since: datetime
    until: datetime
    """It counts as online until then. Its heartbeat moves this on."""
    is_reported: bool = False
    """The operator has been told that it is offline."""


class Homes(Record):
    KIND = "home"
    IS_CACHE = True

    id: str = HOMES_ID
    expires_at: datetime = NEVER
    homes: tuple[Home, ...] = ()

    def online(self, now: datetime) -> list[Home]:
        return [it for it in self.homes if it.until > now]

    def with_home(self, home: Home, now: datetime) -> Self:
        """A home downloader that has started again takes the place of its own offline entry."""
        others = (
            it
            for it in self.homes
            if it.id != home.id and not (it.name == home.name and it.until <= min(home.since, now))
        )
        homes = sorted((home, *others), key=lambda it: it.until, reverse=True)
        return self.but(homes=tuple(homes[:MAX_HOMES]))

    def unreported(self, now: datetime) -> list[Home]:
        """Those that have gone offline and not come back, of which the operator is yet to hear."""
        return [
            it
            for it in self.homes
            if it.until + NOTICE_DELAY <= now
            and not it.is_reported
            and not any(new.name == it.name and new.since > it.since for new in self.online(now))
        ]

    def reported(self, home: Home) -> Self:
        homes = (it.but(is_reported=True) if it == home else it for it in self.homes)
        return self.but(homes=tuple(homes))


class Handover(Stored):
    """A link's attempt, which goes on at home."""

    site: str
    url: str
    """Where the home downloader starts. It is past any short link that it may not open."""
    is_adult: bool = False
    """A page before that one was marked as adult."""
    failures: tuple[RouteFailure, ...] = ()
    since: datetime
    sent_at: datetime
    """When a job was last sent to the home queue for it."""
    is_back: bool = False

    def needs_reminder(self, now: datetime) -> bool:
        """The job that was sent may have been cancelled, or its message lost. The reminders thin
        out, since the home downloaders may just be busy."""
        return now - self.sent_at >= max(_FIRST_REMINDER, self.sent_at - self.since)

    def back(self, reason: Reason, *, is_elsewhere: bool = False) -> Self:
        failure = RouteFailure(
            site=self.site, route_id=HOME.id, reason=reason, is_elsewhere=is_elsewhere
        )
        return self.but(failures=(*self.failures, failure), is_back=True)
