"""Shares a few connections among all the streams of a fetch, and fewer if the site objects."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition
from typing import Any

from yt_dlp.networking import Request, Response
from yt_dlp.networking.exceptions import HTTPError

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.errors import retry_after_seconds
from clipferry.adapters.ytdlp.child.resuming import MAX_RETRY_AFTER_SECONDS

MAX_CONNECTIONS = 8  # The HTTP library keeps ten open to one host.

# By the status of a refusal, how many turns must pass before one more connection is tried again.
# nginx's limit on connections answers 503, but so does a passing fault.
_TURNS_TO_RECOVER = {429: 100, 503: 10}


class Connections:
    """Stands for the client. A thread holds a turn from its request to the end of the answer."""

    def __init__(self, client: Client, most: int) -> None:
        self._client = client
        self.most = self._ceiling = most
        self._calm_turns = self._turns_to_recover = 0
        self._in_use = 0
        self._line: deque[object] = deque()
        self._changed = Condition()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._take()
        try:
            yield
            self._recover()
        finally:
            self._give_back()

    def urlopen(self, request: Request | str) -> Response:
        """A request that was one too many waits for another to end. That is not yet a retry."""
        while True:
            at_once = self._in_use
            try:
                return self._client.urlopen(request)
            except HTTPError as error:
                at_once, seconds = max(at_once, self._in_use), retry_after_seconds(error)
                turns = _TURNS_TO_RECOVER.get(error.status)
                if not turns or at_once <= 1 or seconds > MAX_RETRY_AFTER_SECONDS:
                    raise
                error.close()
            with self._changed:
                self.most = max(1, min(self.most, self._in_use - 1))
                self._calm_turns, self._turns_to_recover = 0, turns
            self._give_back()
            time.sleep(seconds)
            self._take()

    def _recover(self) -> None:
        with self._changed:
            self._calm_turns += 1
            if self._calm_turns >= self._turns_to_recover:
                self.most, self._calm_turns = min(self.most + 1, self._ceiling), 0

    def _take(self) -> None:
        """Turns go in the order of asking, so that no stream starves another."""
        ticket = object()
        with self._changed:
            self._line.append(ticket)
            self._changed.wait_for(lambda: self._line[0] is ticket and self._in_use < self.most)
            self._line.popleft()
            self._in_use += 1
            self._changed.notify_all()

    def _give_back(self) -> None:
        with self._changed:
            self._in_use -= 1
            self._changed.notify_all()
