"""Records what an attempt has found out about a site's routes, for all downloaders."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule, video_site
from clipferry.domain.routes.routes import DOUBTFUL_FAILURES, Route, RouteFailure
from clipferry.domain.routes.site_state import SiteState
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.ports.platform import Clock
from clipferry.steps.shared.events import log_event, log_warning


@dataclass(frozen=True)
class RouteHealth:
    records: SiteRecords
    rules: Sequence[SiteRule]
    now: Clock

    def rest(
        self, rule: SiteRule, route_id: str, reason: Reason, *, after: timedelta = timedelta()
    ) -> None:
        """`after` is a wait that the site has asked for, to which the rest is added."""
        if self._has_health(rule):
            log_event("route_failed", site=rule.domain, route=route_id, reason=reason)
            self.records.learn(
                rule.domain,
                lambda state: state.with_health(
                    route_id, lambda it: it.failed(reason, self.now(), after=after)
                ),
            )

    def note_success(self, rule: SiteRule, route: Route, earlier: Sequence[RouteFailure]) -> None:
        for failure in earlier:
            if failure.reason in DOUBTFUL_FAILURES:  # The site was up, so the proxy was at fault.
                self.rest(rule, failure.route_id, Reason.PROXY_FAILED)

        def delivered(state: SiteState) -> SiteState:
            state = state.but(traffic=state.traffic.succeeded(self.now()))
            return state.delivered(route.id, self.now()) if self._has_health(rule) else state

        self.records.learn(rule.domain, delivered)

    def note_failure(self, rule: SiteRule, url: str, failures: Sequence[RouteFailure]) -> None:
        """The link has failed for good, on every route."""
        says_nothing = any(it.is_elsewhere or it.reason is Reason.REGION for it in failures)
        if self._has_health(rule) and not says_nothing:
            state = self.records.learn(rule.domain, lambda it: it.failed_everywhere(url, failures))
            if state.is_down:
                log_warning("site_down", site=rule.domain, reasons=[it.reason for it in failures])

    def _has_health(self, rule: SiteRule) -> bool:
        """Any other site has one route, and its name is a user's text, which no log may hold."""
        return rule in self.rules or video_site(rule.domain) is not None
