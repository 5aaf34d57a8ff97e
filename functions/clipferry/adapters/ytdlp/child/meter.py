"""Holds the streams of one fetch to the limits that they share, and reports their progress."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from clipferry.adapters.ytdlp.child.connections import Connections
from clipferry.adapters.ytdlp.messages import FetchCommand, FetchProgress
from clipferry.domain.failures import Reason, VideoUnavailable

REPORT_INTERVAL_SECONDS = 0.2


class Stopped(Exception):
    """Another stream has failed in a way that makes this one useless."""


class Meter:
    def __init__(
        self,
        command: FetchCommand,
        connections: Connections,
        report: Callable[[FetchProgress], None],
    ) -> None:
        self.max_bytes = command.max_bytes
        self.max_fragments = command.max_fragments
        self.connections = connections
        self.is_stopped = False
        self._report = report
        self._next_report = 0.0
        self._done: dict[Path, int] = {}
        self._certain: dict[Path, int] = {}
        self._expected: dict[Path, int] = {}
        self._lock = Lock()

    def note(
        self, path: Path, done_bytes: int, *, exact_bytes: int = 0, estimated_bytes: int = 0
    ) -> None:
        """Takes how much of a file has come, and its size if known. It raises to end a download."""
        if self.is_stopped:
            raise Stopped
        with self._lock:
            self._done[path], self._certain[path] = done_bytes, max(done_bytes, exact_bytes)
            self._expected[path] = exact_bytes or estimated_bytes
            if sum(self._certain.values()) > self.max_bytes:
                raise VideoUnavailable(Reason.TOO_LARGE)
            if time.monotonic() >= self._next_report:
                self._next_report = time.monotonic() + REPORT_INTERVAL_SECONDS
                done, expected = sum(self._done.values()), sum(self._expected.values())
                total = max(expected, done) if expected else None
                self._report(FetchProgress(done_bytes=done, total_bytes=total))
