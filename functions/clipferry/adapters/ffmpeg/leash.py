"""What ends the programs of one piece of work: its deadline, its memory, or the caller's word."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from threading import Event
from typing import TypeVar

from clipferry.adapters.capacity import own_capacity
from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.media.capacity import MIB, Capacity
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS, Check

_AT_ONCE = 2  # A downloader of the default size has two cores.
_LEAST_PROGRAM_BYTES = 256 * MIB  # What the smallest downloader has for its one program.

T = TypeVar("T")


@dataclass
class Leash:
    deadline: datetime
    check: Check | None = None
    capacity: Capacity = field(default_factory=own_capacity)
    programs_at_once: int = 1
    last_error: ProgramError | None = None
    """The latest complaint of a program, which may explain a later refusal."""
    is_short_of_memory: bool = False
    """The work has left something out, or made it smaller, to fit the memory."""
    _next_check: float = 0

    @property
    def memory_bytes(self) -> int:
        """For one program."""
        return self.capacity.program_bytes // self.programs_at_once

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

        fitting = self.capacity.program_bytes // _LEAST_PROGRAM_BYTES
        at_once = min(_AT_ONCE, self.capacity.threads, fitting, len(works)) or 1
        own = partial(replace, self, check=check, programs_at_once=at_once)
        with ThreadPoolExecutor(at_once) as pool:
            try:
                futures = [pool.submit(work, own()) for work in works]
                for future in futures:
                    while not future.done():
                        wait([future], self.pull())
                    future.result()  # The first failure ends the others.
            finally:
                is_over.set()
        return [future.result() for future in futures]
