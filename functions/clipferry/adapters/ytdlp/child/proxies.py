"""Tells a proxy's own failure from that of the site behind it."""

import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from yt_dlp.networking.exceptions import HTTPError, ProxyError, TransportError

from clipferry.adapters.ytdlp.child.guard import Guard, endpoint_of
from clipferry.domain.failures import Reason, VideoUnavailable

PROBE_SECONDS = 5

# A proxy that is up answers each of these at once by itself, if only with an error.
_HTTP_PROBE = b"GET / HTTP/1.0\r\n\r\n"
_SOCKS5_PROBE = b"\x05\x02\x00\x02"
_SOCKS4_PROBE = b"\x04\x00" + bytes(7)  # No such command.
# How urllib3, curl and yt-dlp's SOCKS client say that a proxy wants another login, or payment. The
# message also quotes the link, which cannot hold the spaces in these phrases.
_TURNED_DOWN = re.compile(
    r"(Tunnel connection failed:|tunnel failed, response) 40[27]"
    r"|invalid password|authentication method|rejected by the SOCKS"
)


@contextmanager
def using_proxy(proxy: str, guard: Guard, *, is_tunnelled: bool) -> Iterator[None]:
    """Lets one request through to the proxy. Raises VideoUnavailable if the proxy is at fault."""
    try:
        with guard.through(proxy):
            try:
                yield
            except HTTPError as error:
                # Inside a tunnel, only the site can answer.
                if error.status != 407 or is_tunnelled:
                    raise
                error.close()
            except TransportError as error:
                is_turned_down = isinstance(error, ProxyError) and _TURNED_DOWN.search(str(error))
                if not is_turned_down and _is_answering(proxy):
                    raise
            else:
                return
    except OSError:  # The proxy's name has no address.
        pass
    raise VideoUnavailable(Reason.PROXY_FAILED)


def _is_answering(proxy: str) -> bool:
    """A timeout or a cut connection looks the same whoever caused it, so the proxy is asked."""
    scheme, endpoint = urlsplit(proxy).scheme, endpoint_of(proxy)
    probe = {"socks5": _SOCKS5_PROBE, "socks4": _SOCKS4_PROBE}.get(scheme[:6], _HTTP_PROBE)
    try:
        with socket.create_connection(endpoint, PROBE_SECONDS) as plain:
            context = ssl.create_default_context() if scheme == "https" else None
            with (
                context.wrap_socket(plain, server_hostname=endpoint[0])
                if context
                else plain as line
            ):
                line.sendall(probe)
                return bool(line.recv(1))
    except OSError:
        return False
