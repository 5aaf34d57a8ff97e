"""`clipferry site check`: a quick dry run of one link for each site, over each of its routes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from urllib.parse import urlsplit

from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.links.sites import ALL_VIDEO_SITES, SiteRule, site_of
from clipferry.domain.links.urls import web_links
from clipferry.domain.routes.routes import Route, routes_of
from clipferry.steps.downloader.dry_run import DryRun
from clipferry_ops.connection import aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import table_errors_explained
from clipferry_ops.sites.dry_runs import DryRunner, HomeOffline
from clipferry_ops.sites.settings import site_domain

MAX_AT_ONCE = 3  # Each run takes a downloader away from the bot's users.


@dataclass(frozen=True)
class Target:
    rule: SiteRule
    link: str | None
    """None for a site that has no sample."""
    is_sample: bool


@dataclass(frozen=True)
class Outcome:
    works: bool = False
    failure: Reason | None = None
    error: str | None = None
    """Why the run itself could not be made."""


def targets_of(typed: Sequence[str], rules: Sequence[SiteRule]) -> list[Target]:
    """With nothing typed, the big sites."""
    targets = [it for text in typed or [ALL_VIDEO_SITES] for it in _targets(text, rules)]
    return list({it.link or it.rule.domain: it for it in targets}.values())


def check(runner: DryRunner, targets: Sequence[Target]) -> list[dict[Route, Outcome]]:
    """For each target, how each of its routes fared."""
    runs = [(target, route) for target in targets for route in routes_of(target.rule)]
    # An executor's threads would keep the command alive after Ctrl-C, until their runs had ended.
    with ThreadPool(MAX_AT_ONCE) as pool:
        outcomes = iter(pool.starmap(partial(_run, runner), runs, chunksize=1))
    return [{route: next(outcomes) for route in routes_of(it.rule)} for it in targets]


def _targets(text: str, rules: Sequence[SiteRule]) -> list[Target]:
    for link in web_links([text]):
        if urlsplit(link).path.strip("/") or urlsplit(link).query:
            return [Target(site_of(link, rules), link, is_sample=False)]
    domain = site_domain(text, stored={rule.domain for rule in rules})
    samples = {site: it.sample_link for site, it in sorted(PROFILES.items()) if it.sample_link}
    return [
        Target(site_of(samples.get(site, f"//{site}"), rules), samples.get(site), is_sample=True)
        for site in (samples if domain == ALL_VIDEO_SITES else [domain])
    ]


def _run(runner: DryRunner, target: Target, route: Route) -> Outcome:
    if target.rule.is_barred:
        return Outcome(failure=Reason.BARRED)
    if target.link is None:
        return Outcome()
    try:
        with aws_errors_explained(), table_errors_explained():
            result = runner.over(route, DryRun(url=target.link, is_quick=True))
    except HomeOffline:
        return Outcome(failure=Reason.HOME_OFFLINE)
    except CommandFailed as error:
        return Outcome(error=str(error))
    return Outcome(works=result.failure is None, failure=result.failure)
