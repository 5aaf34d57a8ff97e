"""`clipferry site check`: which routes work for which sites, and what to do about the rest."""

from collections.abc import Mapping
from textwrap import wrap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.terminal import waiting

if TYPE_CHECKING:
    from clipferry.domain.routes.routes import Route
    from clipferry_ops.connection import Connection
    from clipferry_ops.sites.route_checks import Outcome, Target

_WIDTH = 80


@on_stack
def check(
    connection: "Connection",
    sites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SITE_OR_LINK",
            help="Sites, or links of your own. Default: a sample from each big site.",
            show_default=False,
        ),
    ] = None,
) -> Report:
    """Try a link over each of a site's routes. Exits with 3 if a site has none that works."""
    from clipferry_ops.sites import route_checks
    from clipferry_ops.sites.dry_runs import DryRunner
    from clipferry_ops.sites.store import RuleStore

    targets = route_checks.targets_of(sites or [], RuleStore(connection).rules())
    with waiting("Trying each route"):
        outcomes = route_checks.check(DryRunner(connection), targets)
    results = list(map(_result, targets, outcomes))
    return Report(
        results,
        headings=("site", "route", "result", "what to do"),
        rows=[
            (
                _label(site, results) if place == 0 else "",
                it["route"],
                it["result"],
                it["remedy"] or "",
            )
            for site in results
            for place, it in enumerate(site["routes"])
        ],
        notes=_notes(results),
        exit_code=0 if all(site["works"] for site in results) else EXIT_TROUBLE,
    )


def _result(target: "Target", outcomes: Mapping["Route", "Outcome"]) -> dict[str, Any]:
    from clipferry.domain.links.urls import without_login
    from clipferry_ops.sites.remedies import remedy_for
    from clipferry_ops.sites.routes import route_names

    names = route_names(target.rule)
    return {
        "site": target.rule.domain,
        "link": target.link and without_login(target.link),
        "works": any(it.works for it in outcomes.values()),
        "routes": [
            {
                "route": names[route],
                "result": "works" if it.works else it.failure or "not_checked",
                "remedy": remedy_for(target, route, outcomes),
                "error": it.error,
            }
            for route, it in outcomes.items()
        ],
    }


def _label(result: dict[str, Any], results: list[dict[str, Any]]) -> str:
    """Several links of one site go by the links themselves."""
    is_shared = sum(it["site"] == result["site"] for it in results) > 1
    return str((is_shared and result["link"]) or result["site"])


def _notes(results: list[dict[str, Any]]) -> list[str]:
    """Each error and each remedy is spelt out once, however many rows have it."""
    from clipferry_ops.sites.remedies import HOW

    routes = [it for site in results for it in site["routes"]]
    errors = dict.fromkeys(f"not_checked: {it['error']}" for it in routes if it["error"])
    remedies = dict.fromkeys(it["remedy"] for it in routes if it["remedy"] in HOW)
    texts = [*errors, *(f"{remedy}: {HOW[remedy]}" for remedy in remedies)]
    lines = [
        line
        for text in texts
        for line in wrap(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    ]
    working = sum(site["works"] for site in results)
    return ["", *lines, f"Links that work over some route: {working} of {len(results)}."]
