"""Links as people write them, and when two of them are the same."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

MAX_LINKS_PER_MESSAGE = 10
MAX_LINK_LENGTH = 4096  # A whole Telegram message. Only a link hidden behind text can be longer.

_DEFAULT_PORTS = {"http": 80, "https": 443}
# yt-dlp takes what follows for options of its own, such as the id to file the video under.
_YTDLP_SMUGGLE = "#__youtubedl_smuggle"


def web_links(written: Iterable[str]) -> list[str]:
    """The distinct web links among these, in order, each with a scheme."""
    links: dict[str, str] = {}
    for text in written:
        if link := _complete(text):
            links.setdefault(normalise(link), link)
    return list(links.values())


def normalise(url: str) -> str:
    """One spelling for links that are sure to give the same video. For keys, never for fetching."""
    parts = urlsplit(url)
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    # A login in the link stays: what it unlocks is not for those who lack it.
    login = parts.netloc.rpartition("@")[0]
    return f"{login}@{parts.hostname}{port}{parts.path or '/'}?{parts.query}#{parts.fragment}"


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _complete(text: str) -> str | None:
    text = text.strip().partition(_YTDLP_SMUGGLE)[0]
    if len(text) > MAX_LINK_LENGTH:
        return None
    try:
        parts = urlsplit(text) if _has_scheme(text) else _with_scheme(urlsplit(f"//{text}"))
        is_web = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts.geturl() if is_web else None


def _has_scheme(text: str) -> bool:
    scheme, separator, _ = text.partition("://")
    return bool(separator) and scheme.isalnum()


def _with_scheme(parts: SplitResult) -> SplitResult:
    if parts.username is not None:
        return parts  # An e-mail address, or mailto: before one.
    # A bare address or an odd port seldom has a certificate; a named site nearly always does.
    is_plain = parts.port != 443 and (parts.port is not None or _is_address(parts.hostname))
    return parts._replace(scheme="http" if is_plain else "https")


def _is_address(host: str | None) -> bool:
    try:
        ip_address(host or "")
    except ValueError:
        return False
    return True
