"""Which of the operator's rules a request falls under, and the route that the function chose."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from urllib.parse import unquote, urlsplit

from clipferry.adapters.ytdlp.messages import MAX_NAME_CHARS, MAX_URL_CHARS, RouteWanted
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import (
    SiteRule,
    host_of,
    is_beyond_video_site,
    rule_for,
    site_of,
    video_site,
)
from clipferry.domain.routes.routes import routes_of
from clipferry.domain.routes.visits import Login, Purpose, RouteChoice

# Backends disagree about what a host with a backslash or a percent sign means.
_PLAIN_HOST = re.compile(r"[\w.:-]*")

RoutedPage = tuple[str, bool]
"""What it takes to come back to a page's route for its media."""


class Routes:
    def __init__(
        self,
        rules: Sequence[SiteRule] = (),
        ask: Callable[[RouteWanted], RouteChoice] | None = None,
    ) -> None:
        self._rules = rules
        self._ask = ask or (lambda wanted: RouteChoice.first_of(site_of(wanted.url, rules)))
        self.page_url = ""
        """The page at hand. Its route also carries its media, which lives on other domains."""
        self.choices: dict[str, RouteChoice] = {}
        """By site."""
        self.logins: list[SiteRule] = []
        """The rules whose cookies are in use."""
        self.audiences: list[tuple[SiteRule | None, str | None]] = []
        """For each page that was read, its rule and who its site says may see it."""
        self.latest_rule: SiteRule | None = None
        """Of the site that was asked last, and so of the one that a refusal came from."""
        self.is_among_items = self.has_met_adult = False
        self.is_steerable = False
        """A stranger may have chosen the addresses that the page at hand names."""
        self._latest_site = ""
        self._is_fetching = False
        self._asking = Lock()  # Fragments are fetched by several threads.

    @property
    def page(self) -> RoutedPage:
        return self.page_url, self.is_steerable

    @property
    def page_host(self) -> str:
        return host_of(self.page_url)[-MAX_NAME_CHARS:]

    @property
    def page_rule(self) -> SiteRule | None:
        return rule_for(self.page_url, self._rules)

    @property
    def page_choice(self) -> RouteChoice:
        return self.choices.get(self._site(self.page_url), RouteChoice())

    def start_over(self) -> None:
        self.audiences.clear()
        self.is_among_items = False

    def enter_page(self, url: str) -> None:
        # An extractor can hand on a bare id, which stays with the site that named it.
        if host_of(url):
            self.page_url = url
            self._admit(url)
            self._choose(url, Purpose.ITEM if self.is_among_items else Purpose.PAGE)
        self.latest_rule = self.page_rule

    def enter_redirect(self, url: str) -> None:
        """The earlier site's cookies are still worth a try, as it may have sent us to a login."""
        earlier = self.latest_rule
        self.enter_page(url)
        self.latest_rule = self.latest_rule or earlier

    def admit_redirect(self, old_url: str, url: str) -> None:
        """A site's page may redirect to wherever a user has told it to. Its media does not."""
        is_own = video_site(self.page_host) and not is_beyond_video_site(
            host_of(url), page_host=self.page_host
        )
        if self._site(old_url) == self._site(self.page_url) and not (is_own or self._is_fetching):
            self._admit(url)
            self._choose(url, Purpose.REDIRECT)

    def return_to(self, page: RoutedPage) -> None:
        self.page_url, self.is_steerable = page

    @contextmanager
    def for_media(self) -> Iterator[None]:
        self._is_fetching = True
        try:
            yield
        finally:
            self._is_fetching = False

    def stop_direct_media(self) -> bool:
        """Whether the page's media had been going round a proxy."""
        choice = self.page_choice
        self.choices[self._site(self.page_url)] = choice.but(is_media_direct=False)
        return choice.is_media_direct

    def proxy_for(self, url: str) -> str | None:
        """Raises VideoUnavailable for a site that is barred, or that has no route left."""
        rule = self._admit(url)
        self.latest_rule = rule or self.page_rule or self.latest_rule
        has_own_route = rule and (rule.proxy or rule.routes)
        choice = self._choose(url if has_own_route else self.page_url or url, Purpose.REQUEST)
        if self.is_steerable and is_beyond_video_site(host_of(url), page_host=self.page_host):
            # It goes over the page's route, but its answer must not count as the page's site's.
            self._choose(url, Purpose.REQUEST)
        return None if self._is_fetching and choice.is_media_direct else choice.proxy

    def logins_for(self, rule: SiteRule) -> tuple[Login, ...]:
        """A site that was only asked on another's behalf has no route of its own, nor an order."""
        return self.choices.get(rule.domain, RouteChoice.first_of(rule)).logins

    def secrets(self) -> Iterator[str]:
        chosen = [it.proxy for it in list(self.choices.values())]
        listed = (it.proxy for rule in self._rules for it in routes_of(rule))
        for proxy in (urlsplit(it) for it in (*chosen, *listed) if it):
            for part in filter(None, (proxy.username, proxy.password)):
                yield from (part, unquote(part))
        for rule in self._rules:
            for arguments in rule.extractor_args.values():
                for name, values in arguments.items():
                    if re.search("token|key|secret|data", name):
                        yield from values

    def _choose(self, url: str, purpose: Purpose) -> RouteChoice:
        site = self._site(url)
        with self._asking:
            if purpose is Purpose.REQUEST and site == self._latest_site:
                choice = self.choices[site]
            else:
                wanted = RouteWanted(
                    url=url[:MAX_URL_CHARS], purpose=purpose, is_adult=self.has_met_adult
                )
                choice = self._ask(wanted)
                if purpose is not Purpose.REDIRECT:
                    choice, self._latest_site = self.choices.setdefault(site, choice), site
        if choice.refusal:
            raise VideoUnavailable(choice.refusal)
        return choice

    def _site(self, url: str) -> str:
        return site_of(url, self._rules).domain

    def _admit(self, url: str) -> SiteRule | None:
        # The function is told only the start of a long address, which must then name its host.
        if not _PLAIN_HOST.fullmatch(host_of(url)) or host_of(url[:MAX_URL_CHARS]) != host_of(url):
            raise VideoUnavailable(Reason.UNSUPPORTED)
        rule = rule_for(url, self._rules)
        if rule and rule.is_barred:
            raise VideoUnavailable(Reason.BARRED)
        return rule
