"""yt-dlp's HTTP backends, made to hand a redirect back, so that each hop meets the site rules."""

from typing import Any
from urllib.parse import urljoin, urlsplit

from yt_dlp.networking import Request
from yt_dlp.networking._curlcffi import CurlCFFIRH
from yt_dlp.networking._helper import get_redirect_method
from yt_dlp.networking._requests import RequestsRH
from yt_dlp.networking._urllib import RedirectHandler, UrllibRH
from yt_dlp.networking._websockets import WebsocketsRH
from yt_dlp.networking.exceptions import HTTPError, RequestError

from clipferry.adapters.ytdlp.child.curl_proxy import relay_url
from clipferry.adapters.ytdlp.child.traffic import CountedCurlResponse

_REDIRECTS = (301, 302, 303, 307, 308)


class _RequestsRH(RequestsRH):  # type: ignore[misc]
    RH_KEY = "Requests"

    def _create_instance(self, *args: Any, **kwargs: Any) -> Any:
        session = super()._create_instance(*args, **kwargs)
        session.get_redirect_target = lambda response: None
        return session


class _UrllibRH(UrllibRH):  # type: ignore[misc]
    RH_KEY = "Urllib"

    def _create_instance(self, *args: Any, **kwargs: Any) -> Any:
        opener = super()._create_instance(*args, **kwargs)
        for handler in opener.handlers:
            if isinstance(handler, RedirectHandler):
                handler.redirect_request = lambda *_: None
        return opener


class GuardedCurlRH(CurlCFFIRH):  # type: ignore[misc]
    def _create_instance(self, *args: Any, **kwargs: Any) -> Any:
        session = super()._create_instance(*args, **kwargs)
        session.allow_redirects = False
        session.response_class = CountedCurlResponse
        return session

    def _get_proxies(self, request: Request) -> dict[str, str]:
        """The operator's proxy or our relay: curl never connects to a site by itself."""
        return {"all": request.proxies.get("all") or relay_url()}


# A backend that a later yt-dlp adds stays unused until the guard is known to see its sockets.
BACKENDS = (_RequestsRH, _UrllibRH, WebsocketsRH, GuardedCurlRH)


def redirected(request: Request, error: HTTPError) -> Request | None:
    """The request that a browser would make next, if the answer was a redirect."""
    location = error.response.get_header("Location")
    if error.status not in _REDIRECTS or not location:
        return None
    following = request.copy()
    following.url = urljoin(request.url, as_sent(location))
    if urlsplit(following.url).scheme not in ("http", "https"):
        raise RequestError("Redirected away from the web")
    dropped = ["Cookie", "Host"]  # The jar has its own cookies for the new address.
    if not _may_keep_login(request.url, following.url):
        dropped.append("Authorization")
    method = get_redirect_method(request.method, error.status)
    if method != request.method:
        following.data = None
        dropped += ["Content-Length", "Content-Type"]
    following.method = method
    for name in dropped:
        following.headers.pop(name, None)
    return following


def as_sent(header: str) -> str:
    """Python reads headers as Latin-1, and sites write UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeError:
        return header


def _may_keep_login(old_url: str, new_url: str) -> bool:
    old, new = urlsplit(old_url), urlsplit(new_url)
    return old.netloc == new.netloc and new.scheme in (old.scheme, "https")
