"""The SQS message that a step is handling, and the heartbeat that shows its function is alive."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from threading import Event, Thread
from time import monotonic
from typing import Self
from uuid import uuid4

from clipferry.adapters.telemetry.logs import describe
from clipferry.steps.shared.events import log_warning

_BEATS_PER_LEASE = 3
_FIRST_BEAT_SECONDS = 1  # Most steps are over by then, and are spared the call.


class SqsMessageContext:
    """While it is open, the message is hidden for only lease_time at a stretch.

    The queue's own visibility is as long as the function's timeout. With the heartbeat, a killed
    function frees its message, and so its group, in seconds.
    """

    def __init__(
        self,
        hide: Callable[[timedelta], None],
        *,
        message_age: timedelta,
        deadline: datetime,
        lease_time: timedelta,
    ) -> None:
        self.id = uuid4().hex
        self.message_age, self.deadline, self.lease_time = message_age, deadline, lease_time
        self._hide = hide
        self._renewals: list[Callable[[], None]] = []
        self._beat_seconds = lease_time.total_seconds() / _BEATS_PER_LEASE
        self._shortened_at: float | None = None
        self._ended = Event()
        self._heartbeat = Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._heartbeat.start()
        return self

    def __exit__(self, *_: object) -> None:
        # A beat that came after a deferral would undo it.
        self._ended.set()
        self._heartbeat.join()

    def expect_long_work(self) -> None:
        """Shortens the message's visibility now, without waiting for the first beat."""
        if self._shortened_at is None:
            self._renew(self._shorten)

    @contextmanager
    def keep_alive(self, renew: Callable[[], None]) -> Iterator[None]:
        self.expect_long_work()
        self._renewals.append(renew)
        try:
            yield
        finally:
            self._renewals.remove(renew)

    def _shorten(self) -> None:
        self._hide(self.lease_time)
        self._shortened_at = monotonic()

    def _beat(self) -> None:
        pause_seconds: float = _FIRST_BEAT_SECONDS
        while not self._ended.wait(pause_seconds):
            pause_seconds = self._beat_seconds
            # The visibility goes first, and again between writes to a table that hangs. If it ran
            # out, a second function would take the message.
            self._renew(self._shorten)
            for renew in tuple(self._renewals):
                self._renew(renew)
                if monotonic() - (self._shortened_at or 0) >= self._beat_seconds:
                    self._renew(self._shorten)

    def _renew(self, renew: Callable[[], None]) -> None:
        try:
            renew()
        except Exception as error:  # noqa: BLE001 - the next beat may get through.
            log_warning("heartbeat_failed", **describe(error))
