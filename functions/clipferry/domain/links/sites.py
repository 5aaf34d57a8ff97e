"""Which site a link belongs to, and what the operator has set for that site."""

import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import Field

from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.values import Stored, added_in

MAX_PARALLEL_DOWNLOADS = 20
MAX_ROUTES = 8
MAX_JARS = 5
MAX_HOST_CHARS = 253  # The longest name in DNS.
ALL_VIDEO_SITES = "video-sites"
"""In place of a domain, it makes a rule cover each known video site that has no rule of its own."""

# Sites where a link nearly always means a video, each with its other domains. A fixed list, since
# these names are also a metric's dimension, where each value is billed.
VIDEO_SITES = {it.domain: (*it.other_domains, *it.mirrors) for it in PROFILES.values()}


class SiteRule(Stored):
    domain: str
    """The rule also covers subdomains, and the other domains in the site's profile."""
    is_barred: bool = False
    max_parallel: int | None = Field(default=None, ge=1, le=MAX_PARALLEL_DOWNLOADS)
    proxy: str | None = Field(default=None, repr=False)
    cookies: str | None = Field(default=None, repr=False)
    """A clean Netscape cookie file."""
    shares_login: bool = False
    """The operator vouches that the cookies' account can see nothing private."""
    extractor_args: dict[str, dict[str, list[str]]] = Field(default={}, repr=False)
    """In the form that yt-dlp's `extractor_args` option takes."""
    routes: tuple[str, ...] = added_in(2, default=(), repr=False)
    """Each is `direct`, `home` or a proxy's URL. They stand in place of `proxy`."""
    more_cookies: tuple[str, ...] = added_in(2, default=(), repr=False)
    is_media_direct: bool = added_in(2, default=False)
    """Only pages go through a proxy, which may bill by the gigabyte."""

    @property
    def jars(self) -> tuple[str, ...]:
        return (self.cookies, *self.more_cookies) if self.cookies else ()


def host_of(url: str) -> str:
    """The host as DNS spells it, so that a look-alike dot or letter cannot evade a site's rule."""
    host = urlsplit(url).hostname or ""
    with suppress(UnicodeError):  # No such host can be reached.
        host = host.encode("idna").decode()
    return host.rstrip(".")


def is_on_video_site(url: str) -> bool:
    return video_site(host_of(url)) is not None


def is_on_photo_site(url: str) -> bool:
    profile = PROFILES.get(video_site(host_of(url)) or "")
    return profile is not None and profile.has_photos


def video_site(host: str) -> str | None:
    for site, others in VIDEO_SITES.items():
        if any(is_within(host, domain) for domain in (site, *others)):
            return site
    return None


def is_beyond_video_site(host: str, *, page_host: str) -> bool:
    """Whether a page on a known video site leads to a server that is not known as the site's."""
    if (profile := PROFILES.get(video_site(page_host) or "")) is None:
        return False
    own = (profile.domain, *profile.other_domains, *profile.own_servers)
    return not any(is_within(host, domain) for domain in own)


def is_main_host(url: str) -> bool:
    """Whether the link is on a known video site's front door, which is as good as never down."""
    host = host_of(url).removeprefix("www.")
    profile = PROFILES.get(video_site(host) or "")
    is_main = profile is not None and host in (profile.domain, *profile.other_domains)
    return is_main and ":" not in urlsplit(url).netloc


def rule_for(url: str, rules: Iterable[SiteRule]) -> SiteRule | None:
    return rule_for_host(host_of(url), rules)


def rule_for_host(host: str, rules: Iterable[SiteRule]) -> SiteRule | None:
    """The most specific rule that covers the host. The rule for all video sites comes back under
    the site's own domain, since each site has its own slots and its own health."""
    site = video_site(host)

    def covers(domain: str) -> bool:
        return (
            bool(site) if domain == ALL_VIDEO_SITES else is_within(host, domain) or domain == site
        )

    covering = (rule for rule in rules if covers(rule.domain))
    rule = max(covering, key=lambda rule: rule.domain.count("."), default=None)
    return rule.but(domain=site) if site and rule and rule.domain == ALL_VIDEO_SITES else rule


def site_of(url: str, rules: Iterable[SiteRule]) -> SiteRule:
    """The link's rule, or else a blank one. Either way its domain names the link's site."""
    host = host_of(url)
    if rule := rule_for_host(host, rules):
        return rule
    port = re.search(r":\d{1,5}$", urlsplit(url).netloc)  # Another port is another server.
    return SiteRule(domain=video_site(host) or host[-MAX_HOST_CHARS:] + (port[0] if port else ""))


def is_within(host: str, domain: str) -> bool:
    return host == domain or host.endswith(f".{domain}")
