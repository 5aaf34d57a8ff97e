"""A name that does not exist is a bad link, and a resolver that is down is not."""

import socket

import pytest
from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.errors import reason_on_page
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.routes.visits import RouteChoice

PROXY = "http://proxy.invalid:8080"


@pytest.fixture(scope="module")
def client():
    with Client(Guard([])) as client:
        yield client


@pytest.mark.parametrize(
    ("host", "proxy", "missing", "code", "reason"),
    [
        ("typo.invalid", None, "typo.invalid", socket.EAI_NONAME, Reason.UNKNOWN_HOST),
        ("typo.invalid", None, "typo.invalid", socket.EAI_NODATA, Reason.UNKNOWN_HOST),
        ("typo.invalid", None, "typo.invalid", socket.EAI_AGAIN, Reason.NETWORK),
        ("vimeo.com", None, "vimeo.com", socket.EAI_NONAME, Reason.NETWORK),
        ("typo.invalid", PROXY, "typo.invalid", socket.EAI_NONAME, Reason.UNKNOWN_HOST),
        ("site.invalid", PROXY, "proxy.invalid", socket.EAI_NONAME, Reason.PROXY_FAILED),
    ],
)
def test_a_failed_lookup(client, monkeypatch, host, proxy, missing, code, reason):
    def getaddrinfo(name, *_, **__):
        if name == missing:
            raise socket.gaierror(code, "No address")
        return []

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    client.routes = Routes((), lambda _: RouteChoice(proxy=proxy))
    client.enter_page(url := f"https://{host}/film")

    with pytest.raises((DownloadError, VideoUnavailable)) as caught:
        client.extract_info(url, ie_key="Generic")

    assert reason_on_page(client, caught.value) is reason
    assert reason.is_fault == (reason is not Reason.UNKNOWN_HOST)
