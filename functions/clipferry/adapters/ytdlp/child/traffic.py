"""Counts what a child takes from the network, and tells the function as it goes.

It counts below yt-dlp, so headers, error pages and the blocks that a cut loses are all in.
"""

import socket
import time
from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any

from curl_cffi.requests import Response

from clipferry.adapters.ytdlp.messages import Traffic

REPORT_INTERVAL_SECONDS = 0.1
REPORT_INTERVAL_BYTES = 256 * 1024


class TrafficCounter:
    def __init__(self) -> None:
        self._listener: Callable[[Traffic], None] = lambda traffic: None
        self._lock = Lock()  # Fragments are fetched by several threads.
        self._requests, self._bytes, self._waited_seconds = 0, 0, 0.0
        self._reported_at = self._waiting_since = time.monotonic()

    def install(self, listener: Callable[[Traffic], None]) -> None:
        """Lasts as long as the process. Python's HTTP libraries all read through SocketIO."""
        self._listener, read_into = listener, socket.SocketIO.readinto

        def counting(stream: Any, buffer: Any) -> int | None:
            if count := read_into(stream, buffer):
                self.note_bytes(count)
            return count

        socket.SocketIO.readinto = counting  # type: ignore[method-assign, assignment]

    def note_request(self) -> None:
        with self._lock:
            self._requests += 1
        self.report()

    def note_bytes(self, count: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._bytes += count
            self._waited_seconds += now - self._waiting_since
            self._waiting_since = now
            is_due = now - self._reported_at >= REPORT_INTERVAL_SECONDS
        if is_due or self._bytes >= REPORT_INTERVAL_BYTES:
            self.report()

    def report(self) -> None:
        with self._lock:
            self._listener(
                Traffic(
                    requests=self._requests,
                    size_bytes=self._bytes,
                    waited_seconds=self._waited_seconds,
                )
            )
            self._requests, self._bytes, self._waited_seconds = 0, 0, 0.0
            # What came before a request, or was spent on a busy listener, is not the site's time.
            self._reported_at = self._waiting_since = time.monotonic()


TRAFFIC = TrafficCounter()
"""There is one for the process, as the method that it replaces is."""


class CountedCurlResponse(Response):
    """Python never sees curl's sockets, so a body is counted as curl hands it over."""

    def iter_content(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        for chunk in super().iter_content(*args, **kwargs):  # type: ignore[no-untyped-call]
            TRAFFIC.note_bytes(len(chunk))
            yield chunk
