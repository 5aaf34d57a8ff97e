"""The words for a site's health, which `site show`, `status` and `doctor` share."""

from collections.abc import Sequence
from datetime import UTC, datetime

from clipferry_ops.sites.health import (
    Condition,
    HomeHealth,
    NamedHealth,
    SiteHealth,
    SlowdownSummary,
)

NO_HOME = "none; `clipferry home run` starts one"

_MAX_NAME_CHARS = 32  # A longer name takes a line of its own, so that the rest fits 80 columns.


def health_lines(sites: Sequence[SiteHealth], homes: Sequence[HomeHealth]) -> list[str]:
    """A block for each site, and one for the home downloaders, each after an empty line."""
    blocks = [
        (
            f"{site.site}: {down_text(site)}" if site.is_down else site.site,
            [
                *((it.name, condition_text(it)) for it in (*site.routes, *site.jars)),
                *([("slowed", slowdown_text(site.slowdown))] if site.slowdown else []),
            ],
        )
        for site in sites
    ]
    title = "home downloaders" if homes else f"home downloaders: {NO_HOME}"
    blocks.append((title, [(it.name, home_text(it)) for it in homes]))
    lines = []
    for title, rows in blocks:
        width = max([12, *(len(name) for name, _ in rows if len(name) <= _MAX_NAME_CHARS)])
        lines += ["", title]
        for name, text in rows:
            if len(name) > width:
                lines += [f"  {name}", f"  {'':{width}}  {text}"]
            else:
                lines.append(f"  {name:{width}}  {text}")
    return lines


def condition_text(health: NamedHealth) -> str:
    if health.condition is Condition.WORKING and health.worked_at:
        return f"working as of {_minute(health.worked_at)}"
    if health.condition is Condition.OFFLINE and health.worked_at:
        return f"offline; it worked at {_minute(health.worked_at)}"
    if health.condition is Condition.RESTING and health.rests_until:
        return f"resting until {_time(health.rests_until)}: {health.failure}"
    if health.condition is Condition.NOT_TRIED:
        return "not tried"
    state = "on trial" if health.condition is Condition.ON_TRIAL else "due for a trial"
    return f"{state}, after {health.failure}"


def down_text(site: SiteHealth) -> str:
    if site.is_recently_down or site.last_failed_at is None:
        return "down, with no working route"
    return f"down when it last failed, at {_minute(site.last_failed_at)}"


def slowdown_text(slowdown: SlowdownSummary) -> str:
    pause = f", paused until {_time(slowdown.paused_until)}" if slowdown.paused_until else ""
    return f"{slowdown.max_parallel} at once after a 429{pause}"


def home_text(home: HomeHealth) -> str:
    return f"{'online' if home.is_online else 'offline'} since {_minute(home.since)}"


def _minute(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _time(at: datetime) -> str:
    """For what ends within the hour."""
    return f"{at.astimezone(UTC):%H:%M:%S} UTC"
