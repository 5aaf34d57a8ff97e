"""Links as people write them, and when two of them are the same."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from clipferry.domain.links.sites import host_of, is_on_video_site, video_site
from clipferry.domain.links.spellings import canonical
from clipferry.domain.values import digest

MAX_LINKS_PER_MESSAGE = 10
MAX_LINK_LENGTH = 4096  # A whole Telegram message. Only a link hidden behind text can be longer.

_DEFAULT_PORTS = {"http": 80, "https": 443}
# yt-dlp reads what follows this marker as options, so a user could set the video's id with it.
_YTDLP_SMUGGLE = "#__youtubedl_smuggle"

_TRACKING = re.compile(r"(utm_\w+|fbclid|gclid|dclid|msclkid|yclid|igsh|igshid|mc_[ce]id)=.*")
# Dropped only on known sites. Elsewhere they may select the video, and must stay in the cache key.
_NOISE_ON_VIDEO_SITES = re.compile(
    r"(t|start|time_continue|si|s|feature|pp|ref|ref_src|ref_url|mibextid|is_from_webapp"
    r"|sender_device|_[rt]|share_\w+|spm_id_from|vd_source)=.*"
)
_START_IN_UNITS = re.compile(r"(t|start)=(\d+h)?(\d+m)?\d+s")
_START = re.compile(r"(t|start)=[\d:.,hms]+")
_MEDIA_PATH = re.compile(r".*\.(mp4|m4v|mov|mkv|webm|ts|m3u8|mpd|mp3|m4a)", re.IGNORECASE)
_TELEGRAM_HOSTS = ("t.me", "telegram.me", "telegram.dog")
_PUBLIC_TELEGRAM_POST = re.compile(r"/(s/)?(?!c/|joinchat/)\w+(/\d+)+/?")


def web_links(written: Iterable[str]) -> list[str]:
    """The distinct web links among these, in order, each with a scheme."""
    links: dict[str, str] = {}
    for text in written:
        if link := _complete(text):
            links.setdefault(normalise(link), link)
    return list(links.values())


def typed_link(text: str) -> str | None:
    """The link in an inline query, once it has been typed as far as a path."""
    for link in web_links(text.split()):
        parts = urlsplit(link)
        if "." in host_of(link) and (parts.path.strip("/") or parts.query):
            return link
    return None


def normalise(url: str) -> str:
    """One key for links that are sure to give the same video."""
    parts = urlsplit(without_noise(canonical(url)))
    # Keep a login in the key, so that what it unlocks is not served to users who lack it.
    login, _, address = parts.netloc.rpartition("@")
    return f"{login}@{address}{parts.path}?{parts.query}#{parts.fragment}"


def without_noise(url: str) -> str:
    """The link with its host in one spelling, and with no tracking parameters or start time."""
    parts, host = urlsplit(url), host_of(url)
    noise = [_TRACKING, _START if is_media_file(url) else _START_IN_UNITS]
    if video_site(host):
        noise.append(_NOISE_ON_VIDEO_SITES)
    query = [it for it in parts.query.split("&") if not any(each.fullmatch(it) for each in noise)]
    login, at, _ = parts.netloc.rpartition("@")
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return parts._replace(
        netloc=f"{login}{at}{f'[{host}]' if ':' in host else host}{port}",
        path=parts.path or "/",
        query="&".join(query),
        fragment="" if _START.fullmatch(parts.fragment) else parts.fragment,
    ).geturl()


def spelling(url: str) -> str:
    """Tells apart the links that share a cache key but are sent to their site differently.

    It is empty for the plain spelling: one without noise that uses https or names its port.
    """
    link = canonical(url)
    parts = urlsplit(link)
    is_plain = link == without_noise(link) and (parts.scheme == "https" or parts.port)
    return "" if is_plain else digest(link)[:16]


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def is_media_file(url: str) -> bool:
    return _MEDIA_PATH.fullmatch(urlsplit(url).path) is not None


def looks_like_video(url: str) -> bool:
    return is_on_video_site(url) or is_media_file(url)


def is_telegram_link(url: str) -> bool:
    """True for an invite, a profile or a private post. A public post can hold a video."""
    is_ours = host_of(url).removeprefix("www.") in _TELEGRAM_HOSTS
    return is_ours and not _PUBLIC_TELEGRAM_POST.fullmatch(urlsplit(url).path)


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _complete(text: str) -> str | None:
    text = text.strip().partition(_YTDLP_SMUGGLE)[0]
    if len(text) > MAX_LINK_LENGTH:
        return None
    try:
        parts = urlsplit(text) if _has_scheme(text) else _with_scheme(urlsplit(f"//{text}"))
        is_valid = parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts.geturl() if is_valid else None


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
