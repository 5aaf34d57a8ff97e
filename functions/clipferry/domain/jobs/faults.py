"""Where the page on the delivered share counts more, or less, than the jobs that failed."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.tallies import LEAST_FAULTS_IN_THIN_TRAFFIC, SHARE_WINDOW
from clipferry.domain.links.spellings import canonical
from clipferry.domain.records import Listing, Record, history_of
from clipferry.domain.values import Stored, UserId, digest

HELD_UP_AFTER = timedelta(minutes=3)
"""A job that a failure has held up for this long counts as a fault, although it still waits."""
REPEAT_WINDOW = timedelta(hours=1)
MAX_LINKS_KEPT = 20

_LINK_KEY_CHARS = 12


def may_be_the_links_fault(job: Job) -> bool:
    """Anybody can find a link that its site refuses. Nobody can cause our faults or a proxy's."""
    return job.failure is not None and job.failure.type in ("site", "blocked", "extractor_broken")


class FailedLink(Stored):
    key: str
    at: datetime


class UserFaults(Record):
    """The links of one user that sites have failed lately, and that counted as faults."""

    KIND = "faults"
    IS_CACHE = True

    links: tuple[FailedLink, ...] = ()

    @classmethod
    def of(cls, user_id: UserId, now: datetime) -> Self:
        return cls(id=str(user_id), expires_at=now + REPEAT_WINDOW)

    @property
    def listing(self) -> Listing:
        return Listing(history_of(UserId(int(self.id))), f"{self.KIND}:{self.id}")

    def has(self, url: str, now: datetime) -> bool:
        return any(it.key == _key(url) and now - it.at < REPEAT_WINDOW for it in self.links)

    def is_one_short_of_paging(self, now: datetime) -> bool:
        recent = sum(now - it.at <= SHARE_WINDOW for it in self.links)
        return recent >= LEAST_FAULTS_IN_THIN_TRAFFIC - 1

    def adding(self, url: str, now: datetime) -> Self:
        links = (*self.links, FailedLink(key=_key(url), at=now))[-MAX_LINKS_KEPT:]
        return self.but(links=links, expires_at=now + REPEAT_WINDOW)


def _key(url: str) -> str:
    return digest(canonical(url))[:_LINK_KEY_CHARS]
