"""A proxy's own failure is told from that of the site behind it."""

import socket
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

import pytest
from yt_dlp.networking.exceptions import TransportError

from clipferry.adapters.ytdlp.child import proxies
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from tests.support.sessions import *  # noqa: F403 - Fixtures.

CURL = {"generic": {"impersonate": ["chrome"]}}
BACKENDS = pytest.mark.parametrize("arguments", [{}, CURL], ids=["requests", "curl"])


@contextmanager
def answering(answer):
    class Handler(BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(answer)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def status(code):
    return f"HTTP/1.1 {code} No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode()


@BACKENDS
@pytest.mark.parametrize(
    ("kind", "answer", "scheme", "reason"),
    [
        ("http", status(407), "http", Reason.PROXY_FAILED),
        ("http", status(407), "https", Reason.PROXY_FAILED),
        ("http", status(402), "https", Reason.PROXY_FAILED),
        ("http", b"", "http", Reason.PROXY_FAILED),
        ("http", b"", "https", Reason.PROXY_FAILED),
        ("https", status(400), "https", Reason.PROXY_FAILED),
        ("socks5", b"\x05\xff", "https", Reason.PROXY_FAILED),
        ("socks4", b"", "https", Reason.PROXY_FAILED),
        # The proxy is up, and says that the site is not.
        ("http", status(502), "https", Reason.NETWORK),
        ("http", status(502), "http", Reason.SITE_ERROR),
    ],
    ids=lambda it: it[9:12].decode() if isinstance(it, bytes) else None,
)
def test_what_a_proxy_answers_decides_who_is_blamed(
    site, failure, arguments, kind, answer, scheme, reason
):
    with answering(answer) as address:
        proxy = f"{kind}://me:s3cret@{address}"
        rule = SiteRule(domain="127.0.0.1", proxy=proxy, extractor_args=arguments)

        assert failure(f"{scheme}://{site.address}/video.mp4", rules=[rule]) is reason


def time_out_behind(address, url="https://films.example/1"):
    with proxies.using_proxy(f"http://{address}", Guard([]), url, get=None):
        raise TransportError("Read timed out")


def test_a_timeout_is_the_proxys_only_if_the_proxy_itself_hangs(monkeypatch):
    with answering(status(400)) as address, pytest.raises(TransportError):
        time_out_behind(address)

    monkeypatch.setattr(proxies, "PROBE_SECONDS", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(VideoUnavailable) as raised,
    ):
        time_out_behind(f"127.0.0.1:{silent.getsockname()[1]}")
    assert raised.value.reason is Reason.PROXY_FAILED


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("https://www.youtube.com/watch?v=1", VideoUnavailable),
        ("https://youtu.be/1", VideoUnavailable),
        ("https://www.youtube.com:25/", TransportError),
        ("https://unheard-of.youtube.com/", TransportError),
    ],
)
def test_a_proxy_that_is_up_but_cannot_reach_a_big_sites_main_host_has_failed(url, error):
    with answering(status(400)) as address, pytest.raises(error):
        time_out_behind(address, url)
