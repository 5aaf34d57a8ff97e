"""Whether a route or a cookie jar works. One that fails rests, and is then tried by one job."""

from datetime import datetime, timedelta
from typing import Self

from clipferry.domain.failures import Reason
from clipferry.domain.values import Stored

FIRST_REST = timedelta(minutes=1)  # It doubles with each trial that fails.
LONGEST_REST = timedelta(hours=1)
TRIAL_TIME = timedelta(minutes=1)  # If a trial has shown nothing by then, another job may try.


class Health(Stored):
    id: str
    """The route's or the jar's id."""
    worked_at: datetime | None = None
    failure: Reason | None = None
    failed_at: datetime | None = None
    rests: int = 0
    """How many rests it has had since it last worked."""
    rests_until: datetime | None = None
    on_trial_until: datetime | None = None

    def is_resting(self, now: datetime) -> bool:
        """It also rests for all other jobs while one job tries it."""
        return any(until and until > now for until in (self.rests_until, self.on_trial_until))

    def on_trial(self, now: datetime) -> Self:
        is_due = self.rests and not self.is_resting(now)
        return self.but(on_trial_until=now + TRIAL_TIME) if is_due else self

    def failed(self, reason: Reason, now: datetime, *, after: timedelta = timedelta()) -> Self:
        """A failure during a rest changes nothing, so jobs that fail together count as one."""
        if self.rests_until and self.rests_until > now:
            return self
        rest = min(after + FIRST_REST * 2 ** min(self.rests, 16), LONGEST_REST)
        rested = self.but(rests=self.rests + 1, rests_until=now + rest, on_trial_until=None)
        return rested.but(failure=reason, failed_at=now)

    def worked(self, now: datetime) -> Self:
        awake = self.but(rests=0, rests_until=None, on_trial_until=None)
        return awake.but(worked_at=now, failure=None, failed_at=None)
