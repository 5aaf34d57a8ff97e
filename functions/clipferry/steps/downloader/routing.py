"""Takes one attempt over each site's routes in turn."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TypeVar

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule, rule_for_host, site_of
from clipferry.domain.routes import routes
from clipferry.domain.routes.home import Handover
from clipferry.domain.routes.routes import HOME, Route, RouteFailure, routes_of
from clipferry.domain.routes.visits import LoginOutcome, Purpose, RouteChoice, Visit
from clipferry.steps.downloader.logins import Logins
from clipferry.steps.downloader.route_health import RouteHealth
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.downloader.slots import SiteSlots
from clipferry.steps.ports.platform import Clock

MAX_SITES = 40  # For one link, with its redirects, its embeds and its items.

T = TypeVar("T")


class GoHome(Exception):
    """The next route is a home downloader."""

    def __init__(self, handover: Handover) -> None:
        super().__init__()
        self.handover = handover


@dataclass
class _Session:
    """The sites that one session has turned to."""

    logins: Logins
    visits: list[tuple[Visit, SiteRule]] = field(default_factory=list)
    routes: dict[str, Route] = field(default_factory=dict)
    choices: dict[str, RouteChoice] = field(default_factory=dict)

    @property
    def is_mixed(self) -> bool:
        """A post with items from several sites fails as one, so no site is praised or blamed."""
        items = (rule.domain for visit, rule in self.visits if visit.purpose is Purpose.ITEM)
        return len(set(items)) > 1


@dataclass
class SiteRouter:
    records: SiteRecords
    rules: Sequence[SiteRule]
    now: Clock
    is_home: bool = False
    slots: SiteSlots | None = None
    only_route: Route | None = None
    """It stands in for every site's routes, in the operator's dry run."""
    failures: list[RouteFailure] = field(default_factory=list)
    was_alone: bool = False
    """The attempt met a 429 while we had no other download at the site."""
    _session: _Session = field(init=False)

    def __post_init__(self) -> None:
        self._health = RouteHealth(self.records, self.rules, self.now)
        self._start_session()

    @property
    def site(self) -> SiteRule | None:
        """The site that was asked last, which a failure is put down to."""
        return self._session.visits[-1][1] if self._session.visits else None

    @property
    def route(self) -> Route | None:
        """The route to that site, if it had one left."""
        return self._session.routes.get(self.site.domain) if self.site else None

    def reserve(self, url: str) -> None:
        """Takes the link's slot ahead of the attempt, so that a waiting job holds no lease."""
        rule = site_of(url, self.rules)
        self._session.visits = [(Visit(url=url), rule)]
        route = self._next_route(rule)
        if self.slots and route and (route == HOME) == self.is_home:
            with suppress(VideoUnavailable):  # The attempt will meet it again, and record it.
                self.slots.take(rule)

    def run(self, url: str, work: Callable[[], T]) -> T:
        """Repeats the work until a route delivers. Raises GoHome, or why no route is left."""
        while True:
            self._start_session()
            try:
                # The session asks this too, but none is started for a link that cannot use one.
                if refusal := self.choose(Visit(url=url)).refusal:
                    raise VideoUnavailable(refusal)
                result = work()
            except VideoUnavailable as failure:
                if not self._moves_on(failure):
                    raise
            else:
                self._note_success()
                return result

    def has_other_route(self, reason: Reason) -> bool:
        """Whether this failure would send the attempt on over another route."""
        site, route = self.site, self.route
        if not (site and route and routes.is_route_failure(reason, route)):
            return False
        return self._next_route(site, besides=route) is not None

    def note_final_failure(self, reason: Reason) -> None:
        """The link has failed for good."""
        site, session = self.site, self._session
        if not site or reason not in routes.ROUTE_FAILURES or session.is_mixed:
            return
        failures = self._failures_at(site)
        # Without a route that has failed, the site itself was down, or the link was at fault.
        if failures or reason is Reason.HOME_OFFLINE:
            pages = [visit.url for visit, _ in session.visits if visit.purpose is Purpose.PAGE]
            self._health.note_failure(site, pages[-1], failures)

    # The Router port.

    def choose(self, visit: Visit) -> RouteChoice:
        session, rule = self._session, site_of(visit.url, self.rules)
        if visit.purpose is Purpose.REDIRECT and not self._is_off_limits(rule):
            return RouteChoice()
        if rule.domain not in session.choices and len(session.choices) >= MAX_SITES:
            return RouteChoice(refusal=Reason.UNSUPPORTED)
        if visit.purpose is not Purpose.REQUEST or rule != self.site:
            session.visits.append((visit, rule))
        if rule.domain not in session.choices:
            session.choices[rule.domain] = self._open(rule)
        return session.choices[rule.domain]

    def note_login(self, outcome: LoginOutcome) -> None:
        rule = rule_for_host(outcome.site, self.rules)
        if rule and 0 <= outcome.jar_index < len(rule.jars):
            self._session.logins.note(rule, outcome)

    # Choosing.

    def _start_session(self) -> None:
        self._session = _Session(Logins(self.records, self.now))

    def _open(self, rule: SiteRule) -> RouteChoice:
        if rule.is_barred:
            return RouteChoice(refusal=Reason.BARRED)
        if self._is_off_limits(rule):
            return RouteChoice(refusal=Reason.BLOCKED)
        state, route = self.records.state(rule.domain), self._next_route(rule)
        if route and not self.is_home and not state.health_of(route.id).is_resting(self.now()):
            is_ours = self.records.claim_trial(rule.domain, route.id)
            route = route if is_ours else self._next_route(rule)
        if route is None:
            return RouteChoice(refusal=self._final_reason(rule))
        if route == HOME and not self.is_home and (handover := self._handover(rule)):
            raise GoHome(handover)
        if self.slots:
            self.slots.take(rule)
        self._session.routes[rule.domain] = route
        return RouteChoice(
            proxy=route.proxy,
            is_media_direct=bool(route.proxy) and routes.is_media_direct(rule),
            is_slowed=self.records.state(rule.domain).traffic.slowdown_at(self.now()) is not None,
            logins=self._session.logins.in_order(rule),
        )

    def _is_off_limits(self, rule: SiteRule) -> bool:
        return self.is_home and HOME not in routes_of(rule)

    def _routes(self, rule: SiteRule) -> Sequence[Route]:
        only = HOME if self.is_home else self.only_route
        return (only,) if only else routes_of(rule)

    def _next_route(self, rule: SiteRule, *, besides: Route | None = None) -> Route | None:
        failed = {it.route_id for it in self._failures_at(rule)}
        left = {it.id: it for it in self._routes(rule) if it.id not in failed and it != besides}
        order = self.records.state(rule.domain).in_order([*left], self.now())
        return next((left[it] for it in order if self._is_at_hand(left[it], rule)), None)

    def _is_at_hand(self, route: Route, rule: SiteRule) -> bool:
        if route != HOME or self.is_home:
            return True
        return self._handover(rule) is not None and self.records.is_home_online

    def _handover(self, rule: SiteRule) -> Handover | None:
        """None unless a page that may be opened at home stands for the whole link."""
        allowed = takewhile(lambda it: HOME in routes_of(it[1]), reversed(self._session.visits))
        if not (pages := [visit for visit, _ in allowed if visit.purpose is Purpose.PAGE]):
            return None
        start, now = pages[-1], self.now()
        return Handover(
            site=rule.domain,
            url=start.url,
            is_adult=start.is_adult,
            failures=tuple(self.failures),
            since=now,
            sent_at=now,
        )

    # After a session.

    def _moves_on(self, failure: VideoUnavailable) -> bool:
        """False if the failure stands as it is. Raises the final reason if no route is left."""
        site, route, reason = self.site, self.route, failure.reason
        if not (site and route):
            return False
        is_certain = not self._session.is_mixed
        if reason is Reason.SITE_BUSY and is_certain:
            if failure.retry_after > routes.BAN_FROM and self._next_route(site, besides=route):
                self._health.rest(site, route.id, reason, after=failure.retry_after)
                reason = Reason.BLOCKED
            elif self.slots:
                self.was_alone = self.slots.slow_down(site.domain, failure.retry_after)
                if self.was_alone:  # We cannot go slower, so the next visit takes the next route.
                    self._health.rest(site, route.id, reason, after=failure.retry_after)
        if not routes.is_route_failure(reason, route):
            return False
        self.failures.append(RouteFailure(site=site.domain, route_id=route.id, reason=reason))
        if failure.reason in routes.RESTING_FAILURES and is_certain:
            self._health.rest(site, route.id, reason)
        if self._next_route(site):
            return True
        raise VideoUnavailable(
            self._final_reason(site),
            host=failure.host,
            has_used_login=failure.has_used_login,
            retry_after=failure.retry_after,
        )

    def _final_reason(self, rule: SiteRule) -> Reason:
        state = self.records.state(rule.domain)
        is_untried = all(it.route_id != HOME.id for it in self._failures_at(rule))
        is_missed = is_untried and HOME in self._routes(rule) and state.health_of(HOME.id).worked_at
        if is_missed and not self.records.is_home_online:
            missed = RouteFailure(site=rule.domain, route_id=HOME.id, reason=Reason.HOME_OFFLINE)
            self.failures.append(missed)
        return routes.final_reason(self._failures_at(rule), last_route_id=state.last_route_id)

    def _note_success(self) -> None:
        session = self._session
        for site, rule in {rule.domain: rule for _, rule in session.visits}.items():
            if (route := session.routes.get(site)) and not session.is_mixed:
                self._health.note_success(rule, route, self._failures_at(rule))

    def _failures_at(self, rule: SiteRule) -> list[RouteFailure]:
        return [it for it in self.failures if it.site == rule.domain]
