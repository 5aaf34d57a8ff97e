"""A route is a way to reach a site: directly, through one proxy, or through a home downloader."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import urlsplit

from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.links.sites import SiteRule, video_site
from clipferry.domain.values import Stored, digest

# The failures after which another route is tried. The earlier ones leave more hope or say more, so
# they come first when all routes have failed and the user is told why.
ROUTE_FAILURES = (
    Reason.PROXY_FAILED,
    Reason.NETWORK,
    Reason.SITE_ERROR,
    Reason.COOKIES_EXPIRED,
    Reason.REGION,
    Reason.HOME_OFFLINE,
    Reason.BLOCKED,
)
# The failures that tell against a route by themselves. A link alone can cause the others.
RESTING_FAILURES = (Reason.PROXY_FAILED, Reason.COOKIES_EXPIRED, Reason.BLOCKED)
# A proxy whose exit is down reports it as a site that is down, so these move on only from a proxy.
DOUBTFUL_FAILURES = (Reason.NETWORK, Reason.SITE_ERROR)
BAN_FROM = timedelta(minutes=1)
"""A 429 with a longer Retry-After counts as a refusal of the route, if the site has another."""


@dataclass(frozen=True)
class Route:
    text: str = field(repr=False)
    """`direct`, `home` or a proxy's URL, which can hold a password."""

    @property
    def proxy(self) -> str | None:
        return self.text if "://" in self.text else None

    @property
    def id(self) -> str:
        """Names the route in the table and in logs, where a proxy's login must not appear."""
        return f"proxy-{digest(self.text)[:8]}" if self.proxy else self.text

    @property
    def name(self) -> str:
        """Names the route for the operator: a proxy goes by its address."""
        parts = urlsplit(self.text)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if self.proxy else self.text


DIRECT, HOME = Route("direct"), Route("home")


class RouteFailure(Stored):
    """How one route failed in the current attempt."""

    site: str
    route_id: str
    reason: Reason
    is_elsewhere: bool = False
    """The site let us in, and the link failed at another site that it leads to."""


def routes_of(rule: SiteRule) -> tuple[Route, ...]:
    """Without a list from the operator, only a known video site may go home. Otherwise anyone could
    aim the operator's home address at a server of their choice."""
    if rule.routes:
        return tuple(map(Route, rule.routes))
    first = Route(rule.proxy) if rule.proxy else DIRECT
    return (first, HOME) if video_site(rule.domain) else (first,)


def jar_id(jar: str) -> str:
    return f"jar-{digest(jar)[:16]}"


def allows_direct_media(domain: str) -> bool:
    profile = PROFILES.get(video_site(domain) or "")
    return not (profile and profile.binds_media_to_address)


def is_media_direct(rule: SiteRule) -> bool:
    """The rule for all video sites can ask this of a site that does not allow it."""
    return rule.is_media_direct and allows_direct_media(rule.domain)


def is_route_failure(reason: Reason, route: Route) -> bool:
    return reason in ROUTE_FAILURES and (reason not in DOUBTFUL_FAILURES or bool(route.proxy))


def final_reason(failures: Iterable[RouteFailure], *, last_route_id: str) -> Reason:
    """The route that delivered last has the first word, since the others may always fail."""

    def rank(failure: RouteFailure) -> tuple[bool, int]:
        reason = failure.reason
        order = ROUTE_FAILURES.index(reason) if reason in ROUTE_FAILURES else -1
        return failure.route_id != last_route_id, order

    best = min(failures, key=rank, default=None)
    return best.reason if best else Reason.HOME_OFFLINE  # Only a home route can go untried.
