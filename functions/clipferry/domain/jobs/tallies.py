"""What is kept of jobs for the reports: a tally of each job, and the whole bot's totals."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.jobs.job import Job
from clipferry.domain.links.sites import site_of
from clipferry.domain.records import NEVER, Listing, Record, history_of
from clipferry.domain.values import ChatId, Stored, UserId, ignorable

MAX_REPORT_DAYS = 62  # On a month's last day, this still reaches the start of the month before.
NOBODY = 0  # The chat and the user in the tally of a job that /forget has overtaken.
TOTALS_ID = "all"
TOTALS_DAYS = 30
SHARE_WINDOW = timedelta(minutes=15)
"""The delivered share is judged over this time, as its alarm judges it."""
LEAST_SHARE = 0.9
LEAST_FAULTS = 5
"""With fewer faults in the window, the share says too little to be called bad."""
LEAST_FAULTS_IN_THIN_TRAFFIC = 3
"""These are enough if they are a third of all. A small bot never has five links in the window."""
_NEW_VIDEO_WINDOW = timedelta(minutes=5)  # It leaves an outage time to page within 15 minutes.


class Counts(Stored):
    links: int = 0
    delivered: int = 0
    failed: int = 0
    """It includes bad links, refusals and cancellations."""
    faults: int = 0
    """The failures that count against the delivered share."""
    delivered_bytes: int = 0

    @property
    def share(self) -> float | None:
        """The delivered share, from 0 to 1. None if there was no good link."""
        good_links = self.delivered + self.faults
        return self.delivered / good_links if good_links else None

    @property
    def is_bad(self) -> bool:
        is_thin = self.delivered <= 2 * self.faults
        least_faults = LEAST_FAULTS_IN_THIN_TRAFFIC if is_thin else LEAST_FAULTS
        return self.faults >= least_faults and (self.share or 0) < LEAST_SHARE

    def plus(self, other: "Counts", times: int = 1) -> Self:
        names = Counts.model_fields
        return self.but(**{it: getattr(self, it) + times * getattr(other, it) for it in names})


class Tally(Record):
    """One job without its link. It has the job's id, so a later round takes its place."""

    KIND = "tally"
    IS_CACHE = True

    round: int
    chat_id: ChatId
    user_id: UserId
    site: str
    created_at: datetime
    ended_at: datetime
    counts: Counts
    download_attempts: int = 0
    download_seconds: float = 0

    @classmethod
    def of(cls, job: Job) -> Self:
        files = job.media.files if job.media and job.is_sent else ()
        return cls(
            id=job.id,
            expires_at=job.created_at + timedelta(days=MAX_REPORT_DAYS + 1),
            round=job.round,
            chat_id=ChatId(NOBODY) if job.is_forgotten else job.origin.chat_id,
            user_id=UserId(NOBODY) if job.is_forgotten else job.origin.user_id,
            site=site_name(job.url),
            created_at=job.created_at,
            ended_at=job.changed_at,
            counts=Counts(
                links=1,
                delivered=int(bool(files)),
                failed=int(job.failure is not None),
                faults=int(job.failure is not None and job.failure.is_fault),
                delivered_bytes=sum(file.size_bytes for file in files),
            ),
            download_attempts=job.attempts,
            download_seconds=job.download_seconds,
        )

    @property
    def listing(self) -> Listing:
        return Listing(history_of(self.user_id), f"{self.KIND}:{self.id}")

    def erased(self) -> Self:
        """Names nobody and has expired, for a writer that cannot delete it."""
        return self.but(chat_id=NOBODY, user_id=NOBODY, site="", expires_at=self.created_at)


class Period(Stored):
    start: datetime
    counts: Counts


class Totals(Record):
    """The counts of ended jobs, by day in UTC and by minute. Only the scheduler writes it."""

    KIND = "totals"
    IS_CACHE = True

    days: tuple[Period, ...] = ()
    """By when the link was sent."""
    minutes: tuple[Period, ...] = ()
    """By when the job ended. The latest with a good link is kept, however old it is."""
    unsaved: tuple[Tally, ...] = ()
    """These are in the counts, but may not be stored yet. After a crash the next run stores them
    before it counts anything else, and so no job is counted twice."""
    new_video_at: datetime | None = ignorable(default=None)
    """When a download last reached its chat. A known video arrives in an outage of sites too."""

    @classmethod
    def empty(cls) -> Self:
        return cls(id=TOTALS_ID, expires_at=NEVER)

    def counting(self, tally: Tally, earlier: Tally | None, now: datetime) -> Self:
        """`earlier` is the tally of the job's previous round, which no longer counts."""
        days, minutes = self.days, self.minutes
        for it, times in ((earlier, -1), (tally, 1)):
            if it:
                days = _added(days, midnight(it.created_at), it.counts, times)
                minutes = _added(minutes, _minute(it.ended_at), it.counts, times)
        is_new_video = tally.counts.delivered and tally.download_attempts
        new_video_at = tally.ended_at if is_new_video else None
        return self.but(
            days=_since(days, first_day(TOTALS_DAYS, now)),
            minutes=_since_last_news(minutes, now),
            new_video_at=max(filter(None, (self.new_video_at, new_video_at)), default=None),
        )

    def is_fetching_well(self, now: datetime) -> bool:
        """Whether a new video has just arrived, and so there is no outage of all sites."""
        return self.new_video_at is not None and now - self.new_video_at < _NEW_VIDEO_WINDOW

    def last_days(self, days: int, now: datetime) -> Counts:
        """Today is the last of the days."""
        return _sum(_since(self.days, first_day(days, now)))

    def recent(self, now: datetime) -> Counts:
        return _sum(_since(self.minutes, _minute(now - SHARE_WINDOW)))

    def is_bad(self, now: datetime) -> bool:
        """Where links are too few to judge the window, a bad day stays bad until one arrives."""
        has_recovered = _sum(_since_last_news(self.minutes, now)).delivered > 0
        return self.recent(now).is_bad or (self.last_days(1, now).is_bad and not has_recovered)


def site_name(url: str) -> str:
    """A known video site has one name for all its domains. Any other goes by its host."""
    return site_of(url, ()).domain.removeprefix("www.")


def midnight(at: datetime) -> datetime:
    return _minute(at).replace(hour=0, minute=0)


def first_day(days: int, now: datetime) -> datetime:
    return midnight(now) - timedelta(days=days - 1)


def _minute(at: datetime) -> datetime:
    return at.replace(second=0, microsecond=0)


def _added(
    periods: tuple[Period, ...], start: datetime, counts: Counts, times: int
) -> tuple[Period, ...]:
    if times > 0 and all(it.start != start for it in periods):
        periods = (*periods, Period(start=start, counts=Counts()))
    return tuple(
        it.but(counts=it.counts.plus(counts, times)) if it.start == start else it for it in periods
    )


def _since(periods: Iterable[Period], start: datetime) -> tuple[Period, ...]:
    return tuple(it for it in periods if it.start >= start)


def _since_last_news(minutes: tuple[Period, ...], now: datetime) -> tuple[Period, ...]:
    """Those in the window, and the latest that had a good link."""
    latest = max((it.start for it in minutes if it.counts.share is not None), default=now)
    start = _minute(now - SHARE_WINDOW)
    return tuple(it for it in minutes if it.start >= start or it.start == latest)


def _sum(periods: Iterable[Period]) -> Counts:
    total = Counts()
    for period in periods:
        total = total.plus(period.counts)
    return total
