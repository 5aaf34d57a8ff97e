"""The routes that `clipferry try` may take for one link, and their names."""

from contextlib import suppress

from clipferry.domain.links.sites import SiteRule, host_of, site_of
from clipferry.domain.routes.routes import HOME, ROUTE_FAILURES, Route, routes_of
from clipferry.steps.downloader.dry_run import DryRunResult
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.routes import command_to_allow_home, named_route, route_name, route_names
from clipferry_ops.sites.store import RuleStore


class LinkRoutes:
    """The function reads the rules for itself, so a run goes ahead if we may not read them."""

    def __init__(self, connection: Connection, url: str) -> None:
        self._url = url
        self._store: RuleStore | None = None
        with suppress(CommandFailed), aws_errors_explained():
            self._store = RuleStore(connection)
        rules = self._store.rules() if self._store else []
        self._rule = site_of(url, rules)
        # A short link can lead to any other site. The link's own rule has the last word.
        self._names = {
            route.id: name
            for rule in (*rules, self._rule)
            for route, name in route_names(rule).items()
        }

    def choose(self, typed: str) -> Route:
        route = named_route(typed, self._rule)
        if route == HOME and self._store and HOME not in routes_of(self._rule):
            stored = self._store.find(host := host_of(self._url))
            rule = stored.rule if stored else SiteRule(domain=host)
            raise CommandFailed(
                f"A home downloader refuses {host}, whose routes lack home. "
                f"To allow it, for every user of the bot: `{command_to_allow_home(rule)}`."
            )
        self._names.setdefault(route.id, route_name(route))
        return route

    def name_of(self, route_id: str, *, otherwise: str = "") -> str:
        return self._names.get(route_id, otherwise or route_id)

    def has_missed_home(self, result: DryRunResult) -> bool:
        """Whether the link ran out of routes while no home downloader was online to take it."""
        tried = {it.route_id for it in result.failed_routes if it.site == self._rule.domain}
        has_run_out = result.failure in ROUTE_FAILURES and bool(tried)
        return has_run_out and HOME.id not in tried and HOME in routes_of(self._rule)
