"""How the sites treat each route in one run, and what that leaves within the bot's reach."""

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule, host_of
from tests.simulation.world.sites import Server

KNOWN_HOST = "vimeo.com"  # The bot knows this site, so a group's link to it gets its reaction.
_OTHER_HOST, _SHORT_HOST = "videos.example", "short.example"
_PROXY, _SPARE_PROXY = "http://proxy.example:8080", "http://spare.example:8080"
# Where a video is, and where its short link is.
_HOSTS = {
    (KNOWN_HOST, KNOWN_HOST): 3,
    (KNOWN_HOST, _SHORT_HOST): 3,
    (_OTHER_HOST, KNOWN_HOST): 2,
    (_OTHER_HOST, _OTHER_HOST): 1,
}
_ROUTES = {
    (): 8,
    ("direct",): 1,
    ("direct", _PROXY): 1,
    (_PROXY, _SPARE_PROXY): 1,
    (_PROXY, "home"): 1,
    ("direct", _PROXY, "home"): 2,
    ("home",): 1,
    ("home", "direct"): 1,
    ("home", _PROXY): 1,
}
_REFUSALS = {"direct": 0.6, _PROXY: 0.25, _SPARE_PROXY: 0.25, "home": 0.1}
_BUSY = ({"most_at_once": 0}, {"most_at_once": 1}, {"busy_answers": 1}, {"busy_answers": 4})


class Network:
    """Half of the seeds have one site, which lets everybody in."""

    def __init__(self, world, random, tell):
        self._sites, self._random = world.sites, random
        self.is_plain = random.random() < 0.5
        self.rivals = 0 if self.is_plain else random.choice((0, 0, 0, 2))
        """How many further chats each send a video of their own, to compete for the slots."""
        if self.is_plain:
            return
        self._sites.dead_proxies = {it for it in (_PROXY, _SPARE_PROXY) if random.random() < 0.25}
        for host in (KNOWN_HOST, _OTHER_HOST):
            routes, max_parallel = self._pick(_ROUTES), random.choice((None, None, None, 1, 1, 2))
            if routes or max_parallel:
                rule = SiteRule(domain=host, routes=routes, max_parallel=max_parallel)
                self._sites.rules.append(rule)
            refused = [it for it, chance in _REFUSALS.items() if random.random() < chance]
            busy = random.choice(_BUSY) if random.random() < 0.3 else {}
            self._sites.servers[host] = server = Server(
                refused_routes=set(refused),
                refuses_only_media=random.random() < 0.25,
                retry_after_seconds=random.choice((0, 0, 5, 20)),
                **busy,
            )
            tell(f"{host} has the routes {self.routes(host)}, and max_parallel={max_parallel}.")
            tell(
                f"It refuses {refused}, is busy as {busy}, asks for {server.retry_after_seconds} s."
            )
        tell(f"Dead proxies: {sorted(self._sites.dead_proxies)}")

    def pick_hosts(self):
        return (KNOWN_HOST, KNOWN_HOST) if self.is_plain else self._pick(_HOSTS)

    def rule(self, host):
        return next((it for it in self._sites.rules if it.domain == host), SiteRule(domain=host))

    def routes(self, host):
        """Spelled out again, so that a mistake in the bot's own default is not shared."""
        return self.rule(host).routes or (("direct", "home") if host == KNOWN_HOST else ("direct",))

    def route_failures(self, url, *, has_home):
        """What a link may fail with for want of a route. It is empty if a way leads through."""
        page_url = self._sites.posts[url].page_url
        hosts = first, last = host_of(url), host_of(page_url)
        start, end = self._open_routes(first, is_last=first == last), self._open_routes(last)
        if self._sites.failures.get(page_url) in (Reason.BLOCKED, Reason.SITE_ERROR):
            end = set()  # These send the link on over other routes, which may fail otherwise.
        if not has_home:
            start, end = start - {"home"}, end - {"home"}
        # Lambda can hand a link over midway, but a home downloader cannot hand the rest back.
        if end and (start - {"home"} or "home" in start & end):
            return set()
        listed = {route for host in hosts for route in self.routes(host)}
        possible = {
            Reason.BLOCKED: True,
            Reason.PROXY_FAILED: listed & self._sites.dead_proxies,
            Reason.HOME_OFFLINE: "home" in listed and not has_home,
        }
        return {reason for reason, is_possible in possible.items() if is_possible}

    def _open_routes(self, host, *, is_last=True):
        server = self._sites.servers[host]
        refused = server.refused_routes if is_last or not server.refuses_only_media else set()
        return set(self.routes(host)) - refused - self._sites.dead_proxies

    def _pick(self, weights):
        return self._random.choices(list(weights), list(weights.values()))[0]
