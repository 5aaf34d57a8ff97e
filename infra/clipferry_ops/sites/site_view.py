"""What `site show` gathers: the rule that a site follows, and its health."""

from dataclasses import dataclass, field
from typing import Any

from clipferry.adapters.machine import now
from clipferry.domain.links.sites import ALL_VIDEO_SITES, VIDEO_SITES, SiteRule, site_of
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import open_table, table_errors_explained
from clipferry_ops.sites.health import HomeHealth, SiteHealth, read_sites
from clipferry_ops.sites.health_views import health_lines
from clipferry_ops.sites.routes import covers_video_site
from clipferry_ops.sites.settings import site_domain
from clipferry_ops.sites.store import RuleStore
from clipferry_ops.sites.summaries import RuleSummary, summarise, summarise_unsaved


@dataclass(frozen=True)
class SiteView:
    domain: str
    summary: RuleSummary
    sites: list[SiteHealth] = field(default_factory=list)
    """The site itself, or those that follow the rule for all video sites and have some health."""
    homes: list[HomeHealth] = field(default_factory=list)
    health_error: str | None = None

    @property
    def has_rule(self) -> bool:
        return self.summary.changed_at is not None

    def data(self) -> dict[str, Any]:
        return self.summary.model_dump(mode="json") | {
            "health": [it.model_dump(mode="json") for it in self.sites],
            "homes": [it.model_dump(mode="json") for it in self.homes],
            "health_error": self.health_error,
        }

    def notes(self) -> list[str]:
        notes = list(self.summary.warnings)
        if not self.has_rule:
            notes.append(f"There is no rule for {self.domain}, so it takes the default routes.")
        elif self.summary.site != self.domain:
            notes.append(f"{self.domain} has no rule of its own, and follows {self.summary.site}.")
        if self.health_error:
            return [*notes, f"The health of its routes cannot be read. {self.health_error}"]
        return [*notes, *health_lines(self.sites, self.homes)]


def read_site(connection: Connection, typed: str) -> SiteView:
    store = RuleStore(connection)
    domain = site_domain(typed, stored=store)
    site = site_of(f"//{domain}", store.rules()).domain
    if covers_video_site(domain) and store.find(domain) is None:
        summary = summarise_unsaved(SiteRule(domain=site))
    else:
        summary = summarise(store.covering(domain))
    is_for_all = domain == ALL_VIDEO_SITES
    try:
        with aws_errors_explained(), table_errors_explained():
            table, only = open_table(connection, now), [] if is_for_all else [site]
            sites, homes = read_sites(table, store.rules(), now(), only=only)
    except CommandFailed as error:  # Whoever keeps the rules may not be allowed to read the table.
        return SiteView(domain, summary, health_error=str(error))
    if is_for_all:
        sites = [it for it in sites if it.site in VIDEO_SITES and it.site not in store]
    return SiteView(domain, summary, sites, homes)
