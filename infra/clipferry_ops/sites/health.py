"""What the downloaders have learnt about each site, under names that the operator knows."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import ALL_VIDEO_SITES, VIDEO_SITES, SiteRule, site_of
from clipferry.domain.routes.health import Health
from clipferry.domain.routes.home import HOMES_ID, Homes
from clipferry.domain.routes.routes import HOME, jar_id
from clipferry.domain.routes.site_state import STATE_LIFETIME, SiteState
from clipferry.domain.values import Value
from clipferry.steps.ports.platform import Table
from clipferry_ops.sites.routes import route_names

RECENT = timedelta(hours=1)  # A site stays down until it delivers, and nobody may be asking it.


class Condition(StrEnum):
    NOT_TRIED = "not_tried"
    WORKING = "working"
    RESTING = "resting"
    DUE_FOR_TRIAL = "due_for_trial"
    ON_TRIAL = "on_trial"
    OFFLINE = "offline"
    """The home route has delivered, but no home downloader is online."""


class NamedHealth(Value):
    """Of a route or a cookie jar."""

    name: str
    id: str
    """As the logs name it."""
    condition: Condition
    worked_at: datetime | None
    failure: Reason | None
    failed_at: datetime | None
    rests_until: datetime | None


class SlowdownSummary(Value):
    max_parallel: int
    paused_until: datetime | None


class SiteHealth(Value):
    site: str
    routes: list[NamedHealth]
    jars: list[NamedHealth]
    slowdown: SlowdownSummary | None
    is_down: bool
    last_failed_at: datetime | None
    """Set while it is down."""
    is_recently_down: bool

    @property
    def has_news(self) -> bool:
        is_tried = any(it.condition != Condition.NOT_TRIED for it in (*self.routes, *self.jars))
        return is_tried or self.is_down or self.slowdown is not None


class HomeHealth(Value):
    name: str
    is_online: bool
    since: datetime
    """When it came online, or went offline."""


def read_sites(
    table: Table, rules: Sequence[SiteRule] | None, now: datetime, *, only: Iterable[str] = ()
) -> tuple[list[SiteHealth], list[HomeHealth]]:
    """In one read, the sites that have a rule or some health, or else `only` those named.

    If the `rules` are not known, each proxy and jar goes by its id.
    """
    ruled = {rule.domain for rule in rules or ()} - {ALL_VIDEO_SITES}
    domains = sorted({*only} or {*ruled, *VIDEO_SITES})
    found = table.get_many([(Homes, HOMES_ID), *((SiteState, it) for it in domains)])
    homes = found.get(Homes, HOMES_ID) or Homes()
    sites = [
        _site_health(
            found.get(SiteState, domain) or SiteState.empty(domain, now),
            None if rules is None else site_of(f"//{domain}", rules),
            now,
            is_home_online=bool(homes.online(now)),
        )
        for domain in domains
    ]
    listed = [it for it in sites if only or it.site in ruled or it.has_news]
    return listed, _home_healths(homes, now)


def _site_health(
    state: SiteState, rule: SiteRule | None, now: datetime, *, is_home_online: bool
) -> SiteHealth:
    def named(names: Mapping[str, str]) -> list[NamedHealth]:
        return [
            _named(
                name, state.health_of(key), now, is_offline=key == HOME.id and not is_home_online
            )
            for key, name in names.items()
        ]

    if rule:
        routes = named({route.id: name for route, name in route_names(rule).items()})
        jars = named({jar_id(jar): f"jar {n}" for n, jar in enumerate(rule.jars, start=1)})
    else:
        routes = named({it.id: it.id for it in state.healths if not it.id.startswith("jar-")})
        jars = named({it.id: it.id for it in state.healths if it.id.startswith("jar-")})
    slowdown = None
    if slowed := state.traffic.slowdown_at(now):
        slowdown = SlowdownSummary(
            max_parallel=state.traffic.limit(rule.max_parallel if rule else None, now) or 0,
            paused_until=slowed.paused_until if slowed.paused_until > now else None,
        )
    is_down = state.is_down and not (rule and rule.is_barred)
    last_failed_at = _last_failure(state, routes) if is_down else None
    return SiteHealth(
        site=state.id,
        routes=routes,
        jars=jars,
        slowdown=slowdown,
        is_down=is_down,
        last_failed_at=last_failed_at,
        is_recently_down=last_failed_at is not None and now - last_failed_at < RECENT,
    )


def _last_failure(state: SiteState, routes: Sequence[NamedHealth]) -> datetime:
    """A route keeps no time for a failure during its rest, nor does home for being offline. But
    each failed link writes the record, and the expiry tells when it was written."""
    written_at = state.expires_at - STATE_LIFETIME
    times = (
        max(it.failed_at, min(written_at, it.rests_until))
        for it in routes
        if it.failed_at and it.rests_until
    )
    return max(times, default=written_at)


def _named(name: str, health: Health, now: datetime, *, is_offline: bool) -> NamedHealth:
    if not (health.rests or health.worked_at):
        condition = Condition.NOT_TRIED
    elif not health.rests:
        condition = Condition.OFFLINE if is_offline else Condition.WORKING
    elif health.rests_until and health.rests_until > now:
        condition = Condition.RESTING
    else:
        condition = Condition.ON_TRIAL if health.is_resting(now) else Condition.DUE_FOR_TRIAL
    return NamedHealth(
        name=name,
        id=health.id,
        condition=condition,
        worked_at=health.worked_at,
        failure=health.failure,
        failed_at=health.failed_at,
        rests_until=health.rests_until,
    )


def _home_healths(homes: Homes, now: datetime) -> list[HomeHealth]:
    """One that was killed and started again leaves an offline entry, which is not shown."""
    online = [HomeHealth(name=it.name, is_online=True, since=it.since) for it in homes.online(now)]
    offline = {
        it.name: HomeHealth(name=it.name, is_online=False, since=it.until)
        for it in sorted(homes.homes, key=lambda it: it.until)
        if all(it.name != other.name for other in online)
    }
    return [*online, *offline.values()]
