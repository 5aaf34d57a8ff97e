"""Warms yt-dlp up once, forks a child for each session, and ends it when its lifeline is shut.

Standard input is a socket to the function. This process never sees a link and starts no thread,
so each fork is clean. The kernel shuts the sockets of a killed function, which ends everything.
"""

import os
import selectors
import signal
import socket
import sys
from contextlib import suppress
from threading import Thread
from typing import NoReturn

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.resources import OVER_LIMIT_SIGNAL
from clipferry.adapters.ytdlp.child.session import ChildSession
from clipferry.adapters.ytdlp.child.warm_up import WarmUp
from clipferry.adapters.ytdlp.messages import FINISH_WARM_UP, OVER_LIMIT
from clipferry.domain.links.addresses import parse_endpoint


class Server:
    def __init__(self, control: socket.socket, client: Client, warm_up: WarmUp) -> None:
        self._control = control
        self._client = client
        self._warm_up = warm_up
        self._children: dict[int, int] = {}  # Process ids, by the descriptor of their lifeline.
        # Nothing is written to this pipe. It closes when this process dies.
        self._pulse_reader, self._pulse_writer = os.pipe()
        # Unlike epoll and kqueue, poll has no kernel state for a fork to share.
        self._selector = selectors.PollSelector()
        self._selector.register(control, selectors.EVENT_READ)

    def run(self) -> None:
        try:
            while True:
                for key, _ in self._selector.select():
                    if key.fd in self._children:
                        self._end_child(key.fd)
                    elif not self._answer():
                        return
                if not self._children:  # It would keep a child's end waiting.
                    self._warm_up.finish_if_wanted()
        finally:
            for lifeline in list(self._children):
                self._end_child(lifeline)

    def _answer(self) -> bool:
        try:
            question, descriptors, _, _ = socket.recv_fds(self._control, 1, 2)
            if question == FINISH_WARM_UP:
                self._warm_up.finish()
            self._control.sendall(question)
        except ConnectionError:
            return False
        if descriptors:
            self._start_child(*descriptors)
        return bool(question)

    def _start_child(self, channel: int, lifeline: int) -> None:
        pid = os.fork()
        if pid == 0:
            self._become_child(channel, lifeline)
        # Both sides set the group, so that it exists whichever of them runs first.
        with suppress(ProcessLookupError, PermissionError):
            os.setpgid(pid, pid)
        os.close(channel)
        self._children[lifeline] = pid
        self._selector.register(lifeline, selectors.EVENT_READ)

    def _end_child(self, lifeline: int) -> None:
        pid = self._children.pop(lifeline)
        # Not reaped until now, so the id cannot have passed to another process.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        _, status = os.waitpid(pid, 0)
        if os.waitstatus_to_exitcode(status) == -OVER_LIMIT_SIGNAL:
            with suppress(OSError):  # The function may be gone.
                os.write(lifeline, OVER_LIMIT)
        self._selector.unregister(lifeline)
        os.close(lifeline)

    def _become_child(self, channel: int, lifeline: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            for descriptor in (lifeline, self._pulse_writer, *self._children):
                os.close(descriptor)
            # This drops the control socket, and keeps yt-dlp's output, which holds links, unlogged.
            nowhere = os.open(os.devnull, os.O_RDWR)
            for standard_stream in range(3):
                os.dup2(nowhere, standard_stream)
            Thread(target=self._die_with_server, daemon=True).start()
            ChildSession(socket.socket(fileno=channel), self._client).serve()
        finally:
            os._exit(0)

    def _die_with_server(self) -> None:
        os.read(self._pulse_reader, 1)
        os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    client = Client(Guard([parse_endpoint(source) for source in sys.argv[1:]]))
    warm_up = WarmUp(client)
    warm_up.begin()
    Server(socket.socket(fileno=sys.stdin.fileno()), client, warm_up).run()
