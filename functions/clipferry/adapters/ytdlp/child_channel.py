"""The function's side of one child: commands out, checked replies in, and its end."""

import socket
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from selectors import EVENT_READ, PollSelector
from threading import Event, Timer
from typing import Annotated, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from clipferry.adapters.programs import cannot_start
from clipferry.adapters.ytdlp.allowance import Allowance
from clipferry.adapters.ytdlp.fork_server import PROGRAM, ForkServer
from clipferry.adapters.ytdlp.messages import (
    MAX_LINE_BYTES,
    OVER_LIMIT,
    ChildCommand,
    ChildReply,
    Failed,
    FetchProgress,
    Logged,
    LoginTried,
    ResolveCommand,
    RouteChosen,
    RouteWanted,
    Traffic,
    as_line,
)
from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.routes.visits import Visit
from clipferry.steps.ports.media import CHECK_INTERVAL_SECONDS, Router, Watcher

END_TIMEOUT_SECONDS = 5
MAX_LOG_LINES = 200
READ_BYTES = 64 * 1024

# It takes a while to build, so it is not among the messages, which the child imports too.
REPLIES: TypeAdapter[ChildReply] = TypeAdapter(Annotated[ChildReply, Field(discriminator="kind")])

Expected = TypeVar("Expected")


class ChildChannel:
    def __init__(
        self, server: ForkServer, router: Router, allowance: Allowance, *, deadline: datetime
    ) -> None:
        """Has the server fork a new child."""
        self._channel, their_channel = socket.socketpair()
        self._lifeline, their_lifeline = socket.socketpair()
        with their_channel, their_lifeline:
            server.fork(channel=their_channel, lifeline=their_lifeline)
        self._router = router
        self.allowance = allowance
        self.ending: Reason | None = None
        """Why the child is gone, once it is. Every later command fails for that reason."""
        self.log: deque[str] = deque(maxlen=MAX_LOG_LINES)
        self._unread = bytearray()
        self._has_spoken = False
        self._selector = PollSelector()
        self._selector.register(self._channel, EVENT_READ)
        self._is_overdue = Event()
        # A socket timeout would start anew with each byte, and would not run between calls.
        self._timer = Timer((deadline - datetime.now(UTC)).total_seconds(), self._expire)
        self._timer.daemon = True
        self._timer.start()

    def ask(
        self, command: ChildCommand, *, expect: type[Expected], watcher: Watcher | None = None
    ) -> Expected:
        """What the watcher raises ends the child: nothing else stops a stalled download."""
        if self.ending:
            raise VideoUnavailable(self.ending)
        self._send(command)
        try:
            answer = self._wait_for_answer(
                watcher, is_resolving=isinstance(command, ResolveCommand)
            )
        except BaseException as error:
            self.ending = error.reason if isinstance(error, VideoUnavailable) else Reason.CRASHED
            self._hang_up()
            raise
        if isinstance(answer, expect):
            return answer
        failed = answer if isinstance(answer, Failed) else Failed(reason=Reason.CRASHED)
        raise failed.as_error()

    def close(self) -> None:
        """Returns once the child is gone, so nothing writes to its folder afterwards."""
        self._timer.cancel()
        self._timer.join()
        with self._channel, self._selector, self._lifeline:
            self._end()

    def _end(self) -> Reason:
        """Waits until the child is gone, and returns what had become of it."""
        self._hang_up()
        with suppress(OSError):
            self._lifeline.settimeout(END_TIMEOUT_SECONDS)
            if self._lifeline.recv(1) == OVER_LIMIT:
                return Reason.TOO_COMPLEX
        return Reason.TOO_SLOW if self._is_overdue.is_set() else Reason.CRASHED

    def _send(self, command: ChildCommand) -> None:
        with suppress(OSError):  # Reading finds the child gone.
            self._channel.sendall(as_line(command))

    def _wait_for_answer(self, watcher: Watcher | None, *, is_resolving: bool) -> ChildReply:
        progress, next_look = FetchProgress(), time.monotonic()
        while True:
            if time.monotonic() >= next_look:
                if watcher:
                    watcher(progress.done_bytes, progress.total_bytes)
                next_look = time.monotonic() + CHECK_INTERVAL_SECONDS
            # Only this wait is the site's time. The watcher and the router may be slow themselves.
            started = time.monotonic()
            reply = self._read(timeout_seconds=next_look - started)
            traffic = reply if isinstance(reply, Traffic) else Traffic()
            self.allowance.spend(time.monotonic() - started, traffic, is_resolving=is_resolving)
            if isinstance(reply, FetchProgress):
                progress = reply
            elif isinstance(reply, Logged):
                self.log.append(reply.line)
            elif isinstance(reply, RouteWanted):
                visit = Visit(url=reply.url, purpose=reply.purpose, is_adult=reply.is_adult)
                self._send(RouteChosen(choice=self._router.choose(visit)))
            elif isinstance(reply, LoginTried):
                self._router.note_login(reply.outcome)
            elif not isinstance(reply, Traffic | None):
                return reply

    def _read(self, *, timeout_seconds: float) -> ChildReply | None:
        """None if no whole line has come yet."""
        with suppress(OSError, ValidationError):
            if length := self._unread.find(b"\n") + 1:
                line = self._unread[:length]
                del self._unread[:length]
                return REPLIES.validate_json(line)
            if not self._selector.select(timeout_seconds):
                return None
            if len(self._unread) <= MAX_LINE_BYTES and (more := self._channel.recv(READ_BYTES)):
                self._unread += more
                self._has_spoken = True
                return None
        reason = self._end()
        # A child asks for a route before it reads from any site, so no link has ended a silent one.
        if reason is Reason.CRASHED and not self._has_spoken:
            raise cannot_start(ProgramError(program=PROGRAM, message="Its process ended at once"))
        raise VideoUnavailable(reason)

    def _expire(self) -> None:
        self._is_overdue.set()
        self._hang_up()

    def _hang_up(self) -> None:
        # macOS refuses to shut a socket whose other end has closed.
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
