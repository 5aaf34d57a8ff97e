"""What ends the programs of one piece of work: its deadline, or the caller's word."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event
from typing import TypeVar

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS, Check

_AT_ONCE = 2  # The downloader has two cores.

T = TypeVar("T")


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

    def side_by_side(self, works: Sequence[Callable[["Leash"], T]]) -> list[T]:
        """Runs each on a leash of its own. The caller's check stays in the caller's thread."""
        is_over = Event()

        def check() -> None:
            if is_over.is_set():
                raise CancelledError

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                futures = [pool.submit(work, Leash(self.deadline, check)) for work in works]
                for future in futures:
                    while not future.done():
                        wait([future], self.pull())
                    future.result()  # The first failure ends the others.
            finally:
                is_over.set()
        return [future.result() for future in futures]
