"""The records through which all downloaders share what they learn about a site."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Self

from clipferry.domain.failures import Reason
from clipferry.domain.leases import Entry
from clipferry.domain.records import Record
from clipferry.domain.routes.health import Health
from clipferry.domain.routes.routes import RouteFailure
from clipferry.domain.routes.traffic import Traffic
from clipferry.domain.values import added_in, digest

STATE_LIFETIME = timedelta(days=30)  # From its last change.
MAX_HEALTHS = 32  # A rule has at most 13 routes and jars. The rest are those of earlier rules.
FAILURES_FOR_DOWN = 3  # One link can want a login, so one refusal says little about a site.

_WORKED_AT_PRECISION = timedelta(minutes=10)  # A site that works costs one write in this time.
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_UNREACHABLE = (Reason.PROXY_FAILED, Reason.HOME_OFFLINE)


class SiteState(Entry):
    """Its id is the site's domain. In format 1 a record was one slot, held by its `lease`."""

    KIND = "site"

    healths: tuple[Health, ...] = added_in(2, default=())
    """Of its routes and its cookie jars, the one that changed last first."""
    last_route_id: str = added_in(2, default="")
    """The route that delivered last."""
    failed_links: tuple[str, ...] = added_in(2, default=())
    """Digests of the last few links that have failed on every route since then."""
    is_down: bool = added_in(2, default=False)
    traffic: Traffic = added_in(2, default=Traffic())

    def health_of(self, health_id: str) -> Health:
        return next((it for it in self.healths if it.id == health_id), Health(id=health_id))

    def in_order(self, health_ids: Sequence[str], now: datetime) -> list[str]:
        """The operator's order, with what is resting at the end, the last to work first.

        What rests is still the last resort. Otherwise one link that is refused on every route would
        take the site away from all other users.
        """
        healths = [self.health_of(it) for it in health_ids]
        resting = [it for it in healths if it.is_resting(now)]
        resting.sort(key=lambda it: it.worked_at or _LONG_AGO, reverse=True)
        return [it.id for it in (*(it for it in healths if it not in resting), *resting)]

    def with_health(self, health_id: str, rule: Callable[[Health], Health]) -> Self:
        if (new := rule(old := self.health_of(health_id))) == old:
            return self
        others = (it for it in self.healths if it.id != health_id)
        return self.but(healths=(new, *others)[:MAX_HEALTHS])

    def worked(self, health_id: str, now: datetime) -> Self:
        health = self.health_of(health_id)
        is_known = health.worked_at and now - health.worked_at < _WORKED_AT_PRECISION
        if is_known and not health.rests:
            return self
        return self.with_health(health_id, lambda it: it.worked(now))

    def failed(self, health_id: str, reason: Reason, now: datetime) -> Self:
        return self.with_health(health_id, lambda it: it.failed(reason, now))

    def delivered(self, route_id: str, now: datetime) -> Self:
        state = self.worked(route_id, now)
        return state.but(last_route_id=route_id, failed_links=(), is_down=False)

    def failed_everywhere(self, url: str, failures: Sequence[RouteFailure]) -> Self:
        """A site is down if the route that it needs cannot be reached, or if it had been delivering
        and now fails link after link."""
        links = tuple(dict.fromkeys((digest(url)[:8], *self.failed_links)))[:FAILURES_FOR_DOWN]
        last = self.last_route_id
        is_cut_off = any(
            it.route_id == last if last else it.reason is Reason.PROXY_FAILED
            for it in failures
            if it.reason in _UNREACHABLE
        )
        is_down = is_cut_off or (bool(last) and len(links) >= FAILURES_FOR_DOWN)
        return self.but(failed_links=links, is_down=is_down)


class Renewals(Record):
    """The cookies of one jar that its site has renewed. Its id is the jar's.

    They are encrypted with a key that derives from the jar, so the table holds no secret, and a new
    jar starts afresh.
    """

    KIND = "login"
    IS_CACHE = True

    encrypted: str = ""
