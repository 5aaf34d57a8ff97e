"""Each site's routes and cookie jars, and the home downloaders."""

from collections.abc import Iterator, Sequence

from clipferry.adapters.machine import now
from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.routes import HOME
from clipferry_ops.checks.findings import Finding, fail, ok, warn
from clipferry_ops.connection import Connection
from clipferry_ops.records import open_table, table_errors_explained
from clipferry_ops.sites import health_views as views
from clipferry_ops.sites.health import Condition, HomeHealth, SiteHealth, read_sites
from clipferry_ops.sites.store import RuleStore

_START_HOME = "Run `clipferry home run` on a machine at home."


def check_routes(connection: Connection) -> Iterator[Finding]:
    rules = RuleStore(connection).rules()
    with table_errors_explained():
        sites, homes = read_sites(open_table(connection, now), rules, now())
    yield from _homes(homes, rules)
    for site in sites:
        yield from _site(site, is_home_online=any(it.is_online for it in homes))


def _homes(homes: Sequence[HomeHealth], rules: Sequence[SiteRule]) -> Iterator[Finding]:
    is_any_online = any(it.is_online for it in homes)
    for home in homes:
        text = f"{home.name}: {views.home_text(home)}."
        yield ok("home", text) if is_any_online else warn("home", text, _START_HOME)
    if homes:
        return
    if wanting := ", ".join(rule.domain for rule in rules if HOME.text in rule.routes):
        yield warn(
            "home", f"No home downloader has run, but it is a route for {wanting}.", _START_HOME
        )
    else:
        yield ok("home", "No home downloader has run.")


def _site(site: SiteHealth, *, is_home_online: bool) -> Iterator[Finding]:
    """A refused route is no fault while another delivers, since that is what routes are for."""
    check = f"`clipferry site check {site.site}`"
    if site.is_down:
        fix = f"Run {check}, which tries each route."
        if not is_home_online and any(it.id == HOME.id for it in site.routes):
            fix = f"{_START_HOME} Then run {check}."
        fix += " Once one works, send the bot a link: only a delivery ends this."
        level = fail if site.is_recently_down else warn
        yield level("routes", f"{site.site} is {views.down_text(site)}.", fix)
    for route in site.routes:
        text = f"{site.site}, {route.name}: {views.condition_text(route)}."
        if route.failure is Reason.PROXY_FAILED:
            yield warn("routes", text, f"Mend or replace the proxy, then run {check}.")
        elif route.condition is Condition.OFFLINE:
            yield warn("routes", text, _START_HOME)
        else:
            yield ok("routes", text)
    for jar in site.jars:
        text = f"{site.site}, {jar.name}: {views.condition_text(jar)}."
        fix = f"Log in again, and run `clipferry site set {site.site} --cookies FILE`."
        if len(site.jars) > 1:
            fix += " Give the other jars' files too, since the list is replaced."
        yield warn("cookies", text, fix) if jar.failure else ok("cookies", text)
    if site.slowdown:
        text = f"{site.site} is slowed to {views.slowdown_text(site.slowdown)}."
        fix = f"It passes. If it recurs, run `clipferry site set {site.site} --max-parallel N`."
        yield warn("routes", text, fix)
