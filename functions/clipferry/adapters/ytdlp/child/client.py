"""yt-dlp, set up to do nothing on its own account and to tell us what its requests met."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.networking import Response
from yt_dlp.networking.exceptions import HTTPError, RequestError
from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp.child.curl_proxy import GuardedCurlRH
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.domain.failures import Reason, VideoUnavailable

Info = dict[str, Any]
"""yt-dlp's description of a video, a playlist or a format."""

MAX_PAGE_BYTES = 32 * 1024 * 1024  # Pages and manifests are held in memory. Real ones are a few MB.
BLOCK_BYTES = 256 * 1024

# A backend that a later yt-dlp adds stays unused until the guard is known to see its sockets.
_PYTHON_BACKENDS = ("Requests", "Urllib", "Websockets")


def _options(quickjs: str | None) -> dict[str, Any]:
    return {
        "quiet": True,
        "noprogress": True,
        "logger": _Silence(),
        "cachedir": False,
        "proxy": "",  # Looking up the system's proxies crashes a forked process on macOS.
        "compat_opts": {"no-certifi"} if {"SSL_CERT_FILE", "SSL_CERT_DIR"} & {*os.environ} else [],
        "js_runtimes": {"quickjs": {"path": quickjs}},
        "socket_timeout": 20,
        "noplaylist": True,
        # yt-dlp only ranks the formats. The function chooses among them.
        "format": lambda _: [{}],
        "format_sort": ["lang", "vcodec:h264", "res:1080", "acodec:aac"],
        "external_downloader": {"default": "native"},
        "skip_unavailable_fragments": False,
        "concurrent_fragment_downloads": 4,
        # The job counts the attempts. Extractors keep one retry, as some need it for a handshake.
        "retries": 0,
        "fragment_retries": 0,
        "extractor_retries": 1,
        "continuedl": False,
        # The size limit is checked after each block, so blocks must not grow.
        "buffersize": BLOCK_BYTES,
        "noresizebuffer": True,
    }


class Client(YoutubeDL):  # type: ignore[misc]
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.last_request_error: RequestError | None = None
        """yt-dlp often reports a failed request as bare text, or only by its consequence."""
        self._responses: deque[Response] = deque(maxlen=8)  # Any left open are among the last.
        super().__init__(_options(guard.quickjs))

    def warm_up(self) -> None:
        """Does, with no network, the work that every child would otherwise repeat."""
        # A page with no video makes every extractor compile its patterns, for links and embeds.
        with suppress(DownloadError):
            self.extract_info("data:text/html,<html></html>", download=False)
        self.extract_info("data:video/mp4,", download=False)
        # A session loads the certificate authorities, which takes longer than a small download.
        requests = self._request_director.handlers["Requests"]
        requests._get_instance(cookiejar=self.cookiejar, legacy_ssl_support=None)
        self.forget_requests()

    def forget_requests(self) -> None:
        # yt-dlp reads only the headers of a direct link, and leaves the site sending the rest.
        while self._responses:
            self._responses.pop().close()
        self.last_request_error = None

    def build_request_director(self, handlers: Iterable[Any], preferences: Any = None) -> Any:
        guarded = [handler for handler in handlers if handler.RH_KEY in _PYTHON_BACKENDS]
        return super().build_request_director([*guarded, GuardedCurlRH], preferences)

    def urlopen(self, req: Any) -> Response:
        refusals = self.guard.refusals
        try:
            response = super().urlopen(req)
        except RequestError as error:
            if self.guard.refusals > refusals and not isinstance(error, HTTPError):
                raise VideoUnavailable(Reason.FORBIDDEN_ADDRESS) from None
            if isinstance(error, HTTPError):
                _bound_reads(error.response)
            self.last_request_error = error
            raise
        _bound_reads(response)
        self._responses.append(response)
        return response


def _bound_reads(response: Response) -> None:
    response.read = partial(_read, response.read)


def _read(read: Callable[[int], bytes], amt: int | None = None) -> bytes:
    if amt is not None:
        return read(amt)
    page = bytearray()
    while block := read(BLOCK_BYTES):
        page += block
        if len(page) > MAX_PAGE_BYTES:
            raise VideoUnavailable(Reason.TOO_LARGE)
    return bytes(page)


class _Silence:
    """A logger for yt-dlp, whose every line can hold a link."""

    def debug(self, message: str) -> None:
        pass

    warning = error = debug
