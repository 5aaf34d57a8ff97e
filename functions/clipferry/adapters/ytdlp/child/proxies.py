"""Tells a proxy's own failure from that of the site behind it."""

import re
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urljoin, urlsplit

from yt_dlp.networking import Response
from yt_dlp.networking.exceptions import HTTPError, ProxyError, RequestError, TransportError

from clipferry.adapters.ytdlp.child.guard import Guard, endpoint_of
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import is_main_host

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
def using_proxy(
    proxy: str, guard: Guard, url: str, get: Callable[[str], Response]
) -> Iterator[None]:
    """Lets one request through to the proxy. Raises VideoUnavailable if the proxy is at fault.

    `get` asks for another address through the same proxy.
    """
    try:
        with guard.through(proxy):
            try:
                yield
            except RequestError as error:
                if _is_at_fault(proxy, url, error, get):
                    raise VideoUnavailable(Reason.PROXY_FAILED) from None
                raise
    except socket.gaierror:  # The proxy's name has no address.
        raise VideoUnavailable(Reason.PROXY_FAILED) from None


def _is_at_fault(proxy: str, url: str, error: RequestError, get: Callable[[str], Response]) -> bool:
    if isinstance(error, HTTPError):
        # Inside a tunnel only the site can answer. Outside, a link could answer 407 by itself.
        is_plain = urlsplit(url).scheme == "http"
        return error.status == 407 and is_plain and _wants_login(get, urljoin(url, "/"))
    if not isinstance(error, TransportError):
        return False
    is_turned_down = isinstance(error, ProxyError) and _TURNED_DOWN.search(str(error))
    return bool(is_turned_down) or is_main_host(url) or not _is_answering(proxy)


def _wants_login(get: Callable[[str], Response], url: str) -> bool:
    try:
        get(url).close()
    except RequestError as error:
        return not isinstance(error, HTTPError) or error.status == 407
    return False


def _is_answering(proxy: str) -> bool:
    """A timeout or a cut connection looks the same whoever caused it, so the proxy is asked."""
    scheme, endpoint = urlsplit(proxy).scheme, endpoint_of(proxy)
    probe = {"socks5": _SOCKS5_PROBE, "socks4": _SOCKS4_PROBE}.get(scheme[:6], _HTTP_PROBE)
    try:
        with ExitStack() as opened:
            line = opened.enter_context(socket.create_connection(endpoint, PROBE_SECONDS))
            if scheme == "https":
                secure = ssl.create_default_context().wrap_socket(line, server_hostname=endpoint[0])
                line = opened.enter_context(secure)
            line.sendall(probe)
            return bool(line.recv(1))
    except OSError:
        return False
