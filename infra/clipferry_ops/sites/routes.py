"""Routes as the operator types them and reads them. No name or error holds a proxy's login."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from clipferry.domain.links.sites import (
    ALL_VIDEO_SITES,
    MAX_ROUTES,
    VIDEO_SITES,
    SiteRule,
    video_site,
)
from clipferry.domain.routes.routes import DIRECT, HOME, Route, routes_of
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.proxies import proxy_address, proxy_url
from clipferry_ops.sites.settings import naming

_WORDS = {route.text: route for route in (DIRECT, HOME)}
_SCHEME_OR_PORT = re.compile(r"://|:\d")


def covers_video_site(domain: str) -> bool:
    return domain == ALL_VIDEO_SITES or video_site(domain) is not None


def routes_in_force(rule: SiteRule) -> tuple[Route, ...]:
    """`routes_of` knows the rule for all video sites only under the domain of one of them."""
    is_for_all = rule.domain == ALL_VIDEO_SITES
    return routes_of(rule.but(domain=next(iter(VIDEO_SITES))) if is_for_all else rule)


def route_names(rule: SiteRule) -> dict[Route, str]:
    """Proxies that differ only in their logins, as one seller's often do, are numbered."""
    routes = routes_in_force(rule)
    names = [route_name(route) for route in routes]
    return {
        route: f"{name}#{names[:place].count(name) + 1}" if names.count(name) > 1 else name
        for place, (route, name) in enumerate(zip(routes, names, strict=True))
    }


def route_name(route: Route) -> str:
    """As `Route.name`, but safe for a proxy that was stored by hand and may be misspelt."""
    return route.text if route.text in _WORDS else proxy_address(route.text) or "a proxy"


def typed_route(typed: str) -> Route:
    """A proxy needs its scheme or its port here, or a misspelt word would pass for its host."""
    if word := _WORDS.get(_bare(typed)):
        return word
    if not _SCHEME_OR_PORT.search(typed):
        raise CommandFailed(
            "A route is direct, home, or a proxy with its scheme or port, such as "
            "http://proxy.example:8080. Give each its own --route."
        )
    return Route(proxy_url(typed))


def named_route(typed: str, rule: SiteRule) -> Route:
    """The rule's route that `site show` prints under this name, or else the route as typed."""
    names = {name.lower(): route for route, name in route_names(rule).items()}
    if named := names.get(_bare(typed)):
        return named
    route = typed_route(typed)
    address = route.text.lower()
    if f"{address}#1" in names:
        raise CommandFailed(f"Several proxies have that address. Name one, such as {address}#1.")
    return names.get(address, route)


def listed_routes(typed: Sequence[str]) -> tuple[str, ...]:
    """What `--route` stores."""
    routes = []
    for number, text in enumerate(typed, start=1):
        with naming(f"Route {number}" if len(typed) > 1 else None):
            routes.append(typed_route(text))
    return _checked(routes)


def listed_proxies(typed: Sequence[str], domain: str) -> tuple[dict[str, object], list[str]]:
    """The fields that `--proxy` sets, and notes on how it was read.

    One proxy is stored as it always was, so that an earlier release can still read the rule.
    """
    proxies, notes = [], []
    for number, text in enumerate(typed, start=1):
        with naming(f"Proxy {number}" if len(typed) > 1 else None):
            if word := _WORDS.get(_bare(text)):
                raise CommandFailed(f"{word.text} is no proxy. Use --route {word.text}.")
            proxies.append(proxy := Route(proxy_url(text)))
        if not _SCHEME_OR_PORT.search(text):
            notes.append(f"{proxy.name} had no scheme or port, and was taken for a proxy's host.")
    if len(proxies) == 1:
        return {"proxy": proxies[0].text, "routes": ()}, notes
    routes = [*proxies, HOME] if covers_video_site(domain) else proxies
    return {"proxy": None, "routes": _checked(routes)}, notes


def without_proxies(rule: SiteRule) -> SiteRule:
    """The direct route takes the first proxy's place, unless the list already has it."""
    routes = [Route(text) for text in rule.routes]
    if DIRECT in routes:
        left = tuple(it for it in routes if not it.proxy)
    else:
        left = tuple(dict.fromkeys(DIRECT if it.proxy else it for it in routes))
    bare = rule.but(proxy=None, routes=())
    return bare if left == routes_in_force(bare) else bare.but(routes=tuple(it.text for it in left))


def command_to_allow_home(rule: SiteRule) -> str:
    """It repeats the rule's routes, since `--route` replaces the whole list."""
    words = ["-" if route.proxy else route.text for route in (*routes_in_force(rule), HOME)]
    return f"clipferry site set {rule.domain} {' '.join(f'--route {word}' for word in words)}"


def _checked(routes: Sequence[Route]) -> tuple[str, ...]:
    if len(routes) > MAX_ROUTES:
        raise CommandFailed(f"A site has at most {MAX_ROUTES} routes, counting home.")
    identities = [_identity(route) for route in routes]
    for route, identity in zip(routes, identities, strict=True):
        if identities.count(identity) > 1:
            raise CommandFailed(f"{route.name} is given twice. Give each route once.")
    return tuple(route.text for route in routes)


def _identity(route: Route) -> tuple[str, str]:
    """Case matters in a login, but not in an address."""
    return route.name.lower(), urlsplit(route.text).netloc.rpartition("@")[0]


def _bare(typed: str) -> str:
    return typed.strip().strip("\"'").lower()
