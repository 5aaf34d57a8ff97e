"""The function's side of one child: commands out, checked replies in, and its end."""

import socket
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Timer
from typing import TypeVar

from pydantic import ValidationError

from clipferry.adapters.ytdlp.fork_server import ForkServer
from clipferry.adapters.ytdlp.messages import MAX_LINE_BYTES, REPLIES, Command, Failed, as_line
from clipferry.domain.failures import Reason, VideoUnavailable

END_TIMEOUT_SECONDS = 5

Expected = TypeVar("Expected")


class Conversation:
    def __init__(self, channel: socket.socket, lifeline: socket.socket, deadline: datetime) -> None:
        self._channel = channel
        self._lifeline = lifeline
        self._replies = channel.makefile("rb")
        self._is_overdue = Event()
        # A socket timeout would start anew with each byte, and would not run between calls.
        self._timer = Timer((deadline - datetime.now(UTC)).total_seconds(), self._expire)
        self._timer.daemon = True
        self._timer.start()

    @classmethod
    def with_new_child(cls, server: ForkServer, *, deadline: datetime) -> "Conversation":
        channel, their_channel = socket.socketpair()
        lifeline, their_lifeline = socket.socketpair()
        with their_channel, their_lifeline:
            server.fork(channel=their_channel, lifeline=their_lifeline)
        return cls(channel, lifeline, deadline)

    def ask(self, command: Command, *, expect: type[Expected]) -> Expected:
        try:
            self._channel.sendall(as_line(command))
            reply = REPLIES.validate_json(self._replies.readline(MAX_LINE_BYTES))
        except (OSError, ValidationError):
            reply = Failed(reason=Reason.TOO_SLOW if self._is_overdue.is_set() else Reason.CRASHED)
        if isinstance(reply, expect):
            return reply
        raise VideoUnavailable(reply.reason if isinstance(reply, Failed) else Reason.CRASHED)

    def close(self) -> None:
        """Returns once the child is gone, so nothing writes to its folder afterwards."""
        self._timer.cancel()
        self._timer.join()
        self._hang_up()
        with self._channel, self._replies, self._lifeline, suppress(OSError):
            self._lifeline.settimeout(END_TIMEOUT_SECONDS)
            self._lifeline.recv(1)

    def _expire(self) -> None:
        self._is_overdue.set()
        self._hang_up()

    def _hang_up(self) -> None:
        # macOS refuses to shut a socket whose other end has closed.
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
