"""What ends the programs of one piece of work: its deadline, or the caller's word."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS, Check


@dataclass
class Leash:
    deadline: datetime
    check: Check | None = None
    _next_check: float = 0

    @property
    def seconds_left(self) -> float:
        return (self.deadline - datetime.now(UTC)).total_seconds()

    def pull(self) -> float:
        """Raises if the work must end. Returns the seconds until it is to be called again."""
        if self.seconds_left <= 0:
            raise VideoUnavailable(Reason.TOO_SLOW)
        if time.monotonic() >= self._next_check:
            if self.check:
                self.check()
            self._next_check = time.monotonic() + CHECK_INTERVAL_SECONDS
        return max(0, min(self.seconds_left, self._next_check - time.monotonic()))
