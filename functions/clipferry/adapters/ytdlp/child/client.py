"""yt-dlp, set up to do nothing on its own account and to tell us what its requests met."""

import os
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from http.cookiejar import Cookie
from typing import Any

from yt_dlp import YoutubeDL
from yt_dlp.extractor import gen_extractor_classes
from yt_dlp.networking import Request, Response
from yt_dlp.networking.exceptions import HTTPError, RequestError, TransportError
from yt_dlp.utils import extract_basic_auth, sanitize_url

from clipferry.adapters.ytdlp.child.backends import BACKENDS, redirected
from clipferry.adapters.ytdlp.child.first_looks import (
    HEAD_RANGE,
    FirstLook,
    is_file,
    is_named_like_mp4,
    is_named_like_photo,
)
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.logger import RedactingLogger
from clipferry.adapters.ytdlp.child.proxies import using_proxy
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.adapters.ytdlp.child.traffic import TRAFFIC
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import host_of
from clipferry.domain.links.spellings import headers_for, is_login_page
from clipferry.domain.media.specs import Variant

Info = dict[str, Any]
"""yt-dlp's description of a video, a playlist or a format."""

MAX_PAGE_BYTES = 32 * 1024 * 1024  # Pages and manifests are held in memory. Real ones are a few MB.
BLOCK_BYTES = 256 * 1024
MAX_REDIRECTS = 20  # As in browsers.
GENERIC = "Generic"


@dataclass
class Page:
    """The address that an extractor is reading, and what its requests have met."""

    url: str = ""
    extractor_key: str = GENERIC
    is_for_guests: bool = False
    """It stands in for a page that wants a login."""
    requests: int = 0
    has_met_login: bool = False
    on_redirect: Callable[[str], None] = lambda url: None
    """Is told each address that the first request is redirected to, before it is asked."""
    wants_look: bool = False
    """The generic extractor is about to find out what the address holds."""
    look: FirstLook | None = None


def _options(quickjs: str, logger: RedactingLogger) -> dict[str, Any]:
    return {
        "quiet": True,
        "noprogress": True,
        "logger": logger,
        "color": "no_color",
        "cachedir": False,
        "proxy": "",  # Looking up the system's proxies crashes a forked process on macOS.
        "compat_opts": {"no-certifi"} if {"SSL_CERT_FILE", "SSL_CERT_DIR"} & {*os.environ} else [],
        "js_runtimes": {"quickjs": {"path": quickjs}},
        "socket_timeout": 20,
        "noplaylist": True,
        # yt-dlp only ranks the formats. The function chooses among them.
        "format": lambda _: [{}],
        "format_sort": ["lang", "res"],
        # The job counts the attempts. Extractors keep one retry, as some need it for a handshake.
        "extractor_retries": 1,
    }


class Client(YoutubeDL):  # type: ignore[misc]
    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.last_request_error: RequestError | None = None
        """yt-dlp often reports a failed request as bare text, or only by its consequence."""
        self._responses: deque[Response] = deque(maxlen=8)  # Any left open are among the last.
        self.routes = Routes()
        self.page = Page()
        self.failed_warm_ups: set[str] = set()
        self.broken_profiles: set[str] = set()
        """The sites that this session has read without their extras."""
        self.variant = Variant()
        self.may_list = False
        self.listing_requests_left: int | None = None
        """It is set once the link has proved to be a playlist."""
        self._kept: FirstLook | None = None
        self.on_web_page: Callable[[], None] = lambda: None
        """Is told when a link proves to be something other than a plain file."""
        self.logger = RedactingLogger()
        super().__init__(_options(guard.quickjs, self.logger))
        self.logger.secrets = self._secrets

    def add_default_info_extractors(self) -> None:
        """The same ones as yt-dlp's, which compares every name with every other on the way."""
        for extractor in gen_extractor_classes():
            if extractor._ENABLED:
                self.add_info_extractor(extractor)

    def forget_requests(self) -> None:
        """Closes the answers that extractors left open, except one that is kept."""
        while self._responses:
            self._responses.pop().close()
        self.last_request_error = None

    def keep(self, look: FirstLook) -> None:
        """The next request gets this answer if it is for the same thing, and else closes it."""
        self._responses.remove(look.answer)
        self._kept = look

    def enter_page(self, url: str) -> None:
        self.routes.enter_page(url)
        rule = self.routes.page_rule
        self.params["extractor_args"] = rule.extractor_args if rule else {}

    def start_over_with(self, cookies: Iterable[Cookie], *, without: Iterable[Cookie] = ()) -> None:
        for cookie in without:
            self.cookiejar.clear(cookie.domain, cookie.path, cookie.name)
        self.logger.are_cookies_rejected = False
        for cookie in cookies:
            self.cookiejar.set_cookie(cookie)
        # An extractor looks for a login once, and keeps what it learnt as a guest.
        for extractor in list(self._ies_instances.values()):
            if extractor._ready:
                self.add_info_extractor(type(extractor)())
        self.forget_requests()

    def write_debug(self, message: str, only_once: bool = False) -> None:
        """The `verbose` option would also run programs, to report their versions."""
        self.logger.debug(f"[debug] {message}")

    def build_request_director(self, handlers: Iterable[Any], preferences: Any = None) -> Any:
        return super().build_request_director(BACKENDS, preferences)

    def urlopen(self, req: Request | str) -> Response:
        refusals = self.guard.refusals
        try:
            response = self._follow(Request(req) if isinstance(req, str) else req.copy())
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

    def _follow(self, request: Request) -> Response:
        if self.listing_requests_left is not None:
            if self.listing_requests_left <= 0:
                raise VideoUnavailable(Reason.PLAYLIST)
            self.listing_requests_left -= 1
        page = self.page
        asked: set[tuple[object, ...]] = set()
        page.requests += 1
        send, page.wants_look = self._look if page.wants_look else self._send, False
        while len(asked) < MAX_REDIRECTS:
            # A site may set a cookie and redirect to the same address, which is no circle.
            hop = (request.method, request.url, self._cookies())
            if hop in asked:
                break
            asked.add(hop)
            try:
                return send(request)
            except HTTPError as error:
                following = redirected(request, error)
                if following is None:
                    raise
                error.close()
                old_url, request = request.url, following
            page.has_met_login |= is_login_page(request.url)
            if page.requests == 1:
                page.on_redirect(request.url)
            self.routes.admit_redirect(old_url, request.url)
        raise RequestError("Too many redirects")

    def _look(self, request: Request) -> Response:
        if request.extensions.get("impersonate"):  # curl reads on into memory, unasked.
            return self._send(request)
        asked = request.copy()
        if is_named_like_photo(request.url):  # Image hosts send a browser to a page about the file.
            asked.headers["Accept"] = "*/*"
        # A site would send megabytes of a whole file before it saw that we had hung up.
        if is_ranged := self.variant.clip is not None and is_named_like_mp4(request.url):
            asked.headers["Range"] = HEAD_RANGE
        answer = self._send(asked)
        if is_ranged and answer.status == 206 and not is_file(answer):
            answer.close()
            answer = self._send(asked := request)
        self.page.look = FirstLook(asked, answer)
        return answer

    def _send(self, request: Request) -> Response:
        # The rules must see the URL as yt-dlp will send it, and only they may name a proxy.
        url = sanitize_url(extract_basic_auth(request.url)[0])
        request.headers.pop("Ytdl-Request-Proxy", None)
        proxy = self.routes.proxy_for(url) if host_of(url) else None
        request.proxies = {"all": proxy} if proxy else {}
        if headers := headers_for(url):
            request = request.copy()  # A redirect must not carry them to another address.
            request.headers.update(headers)
        kept, self._kept = self._kept, None
        if kept and (answer := kept.answer_for(request)) is not None:
            return answer
        if kept:
            kept.answer.close()
        TRAFFIC.note_request()
        if not proxy:
            return super().urlopen(request)
        try:
            self.guard.check_target(url)
        except OSError as error:
            raise TransportError(cause=error) from error
        send, proxies = super().urlopen, request.proxies
        with using_proxy(proxy, self.guard, url, lambda it: send(Request(it, proxies=proxies))):
            return send(request)

    def _secrets(self) -> Iterator[str]:
        yield from self.routes.secrets()
        yield from self._cookies()

    def _cookies(self) -> tuple[str, ...]:
        with self.cookiejar._cookies_lock:  # Another fragment's thread may be adding one.
            return tuple(cookie.value or "" for cookie in self.cookiejar)


def _bound_reads(response: Response) -> None:
    response.read = partial(_read, _without_playlist_bom(response.read))


def _without_playlist_bom(read: Callable[[int], bytes]) -> Callable[[int], bytes]:
    """Windows editors put a byte-order mark first, and yt-dlp then sees no HLS playlist."""
    is_first = True

    def read_block(size: int) -> bytes:
        nonlocal is_first
        block = read(size)
        has_mark, is_first = is_first and block.startswith(BOM_UTF8 + b"#EXTM3U"), False
        return block.removeprefix(BOM_UTF8) if has_mark else block

    return read_block


def _read(read: Callable[[int], bytes], amt: int | None = None) -> bytes:
    if amt is not None:
        return read(amt)
    page = bytearray()
    while block := read(BLOCK_BYTES):
        page += block
        if len(page) > MAX_PAGE_BYTES:
            raise VideoUnavailable(Reason.TOO_LARGE)
    return bytes(page)
