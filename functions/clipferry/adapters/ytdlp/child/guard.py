"""Holds a child to public addresses, and to one helper program."""

import shutil
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from clipferry.domain.links.addresses import Endpoint, may_connect

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}
_SOCKS_PORT = 1080

# Each thread has its own, so only the request that needs the proxy can reach it.
_proxy_in_use: ContextVar[frozenset[Endpoint]] = ContextVar("proxy_in_use", default=frozenset())


class Guard:
    """Checks each connection as it is made, so a redirect or a changed DNS answer gains nothing.

    It is an audit hook, which sees every socket that Python opens, whichever library asks.
    """

    def __init__(self, allowed_sources: Sequence[Endpoint]) -> None:
        self.quickjs = shutil.which("qjs") or "qjs"  # A missing one may be installed later.
        self.refusals = 0
        """Counted, because curl and some libraries do not pass the refusal itself on."""
        self._allowed_sources = allowed_sources
        self._allowed: set[Endpoint] = set()

    def install(self) -> None:
        """Lasts as long as the process."""
        for source in self._allowed_sources:
            with suppress(socket.gaierror):
                self._allowed |= _addresses(source)
        sys.addaudithook(self._audit)

    def check_target(self, url: str) -> None:
        """A proxy makes the connection that matters, so its target is judged before it is asked."""
        if not all(may_connect(it, allowed=self._allowed) for it in _addresses(endpoint_of(url))):
            self.refusals += 1
            raise PermissionError("Forbidden address")

    @contextmanager
    def through(self, proxy: str) -> Iterator[None]:
        """Opens the way to the operator's proxy, which may be private, for one request."""
        token = _proxy_in_use.set(_addresses(endpoint_of(proxy)))
        try:
            yield
        finally:
            _proxy_in_use.reset(token)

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
        allowed = self._allowed | _proxy_in_use.get()
        return is_internet and may_connect(Endpoint(*address[:2]), allowed=allowed)


def endpoint_of(url: str) -> Endpoint:
    parts = urlsplit(url)
    port = parts.port or _DEFAULT_PORTS.get(parts.scheme, _SOCKS_PORT)
    return Endpoint(parts.hostname or "", port)


def _addresses(endpoint: Endpoint) -> frozenset[Endpoint]:
    answers = socket.getaddrinfo(*endpoint, type=socket.SOCK_STREAM)
    return frozenset(Endpoint(str(address[0]), endpoint.port) for *_, address in answers)
