"""Holds a child to public addresses, and to one helper program."""

import shutil
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from clipferry.domain.addresses import Endpoint, may_connect


class Guard:
    """Checks each connection as it is made, so a redirect or a changed DNS answer gains nothing.

    It is an audit hook, which sees every socket that Python opens, whichever library asks.
    """

    def __init__(self, allowed_sources: Sequence[Endpoint]) -> None:
        self.quickjs = shutil.which("qjs")
        self.refusals = 0
        """Counted, because curl and some libraries do not pass the refusal itself on."""
        self._allowed_sources = allowed_sources
        self._allowed: set[Endpoint] = set()

    def install(self) -> None:
        """Lasts as long as the process."""
        for host, port in self._allowed_sources:
            with suppress(socket.gaierror):
                answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
                self._allowed.update(Endpoint(str(address[0]), port) for *_, address in answers)
        sys.addaudithook(self._audit)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        # An OSError makes the caller try a host's next address, or take a program for missing.
        if event == "socket.connect" and not self._may_connect(*arguments):
            self.refusals += 1
            raise PermissionError("Forbidden address")
        # ffmpeg, rtmpdump and PhantomJS would open connections that this hook cannot see.
        if event == "subprocess.Popen" and arguments[0] != self.quickjs:
            raise PermissionError("Forbidden program")

    def _may_connect(self, connection: socket.socket, address: Any) -> bool:
        is_internet = connection.family in (socket.AF_INET, socket.AF_INET6)
        return is_internet and may_connect(Endpoint(*address[:2]), allowed=self._allowed)
