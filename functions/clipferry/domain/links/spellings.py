"""Applies the sites' profiles to a link: its canonical form, its headers and early refusals."""

import re
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import urlsplit

from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.links.profiles.profile import SiteProfile
from clipferry.domain.links.sites import host_of, is_within, video_site

_NO_PROFILE = SiteProfile(domain="")
_SAME_SITE_PREFIX = re.compile(r"^(www|m|mobile)\.")

T = TypeVar("T")


def canonical(url: str) -> str:
    """The link that the bot asks for. All spellings of one post on a big site give the same."""
    profile = _profile_of(url)
    if any(is_within(host_of(url), mirror) for mirror in profile.mirrors):
        url = urlsplit(url)._replace(scheme="https", netloc=f"www.{profile.domain}").geturl()
    return _rewritten(url, profile.spellings)


def whole_post(url: str) -> str:
    """The canonical link, without the part that picks one item of its post."""
    link, suffix = canonical(url), _profile_of(url).item_suffix
    return re.sub(f"{suffix}$", "", link) if suffix else link


def for_guests(url: str) -> str:
    """Where a canonical link's media can be had without a login."""
    return _rewritten(url, _profile_of(url).guest_spellings)


def refusal_of(url: str) -> Reason | None:
    """The reason to refuse a canonical link without asking its site, as for a user's page."""
    return _first(url, _profile_of(url).refused_links)


def headers_for(url: str) -> Mapping[str, str]:
    return _first(url, _profile_of(url).headers) or {}


def is_short_link(url: str) -> bool:
    return _match(_profile_of(url).short_links, url) is not None


def is_login_page(url: str) -> bool:
    return _match(_profile_of(url).login_pages, url) is not None


def _profile_of(url: str) -> SiteProfile:
    """A link with its own login or port gets no profile, since it may serve other content."""
    if re.search(r"@|:(?!(80|443)$)", urlsplit(url).netloc):
        return _NO_PROFILE
    return PROFILES.get(video_site(host_of(url)) or "", _NO_PROFILE)


def _rewritten(url: str, spellings: Mapping[str, str]) -> str:
    matches = ((_match(pattern, url), link) for pattern, link in spellings.items())
    return next((found.expand(link) for found, link in matches if found), url)


def _first(url: str, by_pattern: Mapping[str, T]) -> T | None:
    return next((value for pattern, value in by_pattern.items() if _match(pattern, url)), None)


def _match(pattern: str | None, url: str) -> re.Match[str] | None:
    if pattern is None:
        return None
    parts, host = urlsplit(url), _SAME_SITE_PREFIX.sub("", host_of(url))
    return re.match(pattern, f"{host}{parts.path or '/'}?{parts.query}", re.ASCII)
