"""What may be shown of a rule. A summary holds no secret, so no form of output can leak one."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from clipferry.adapters.aws.site_rules import StoredRule
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.values import Value
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.cookie_formats import Cookie, read_cookies
from clipferry_ops.sites.proxies import proxy_address
from clipferry_ops.sites.routes import route_names

SOON = timedelta(days=7)
_NAMES_SHOWN = 5


class CookieSummary(Value):
    count: int
    expired: list[str]
    expiring_soon: list[str]
    next_expiry: datetime | None


class RuleSummary(Value):
    site: str
    is_barred: bool
    is_unreadable: bool
    proxy: str | None
    """Set if the rule has one proxy in place of a list of routes."""
    routes: list[str]
    """Those that the bot takes, in order, whether or not the rule lists them."""
    lists_routes: bool
    is_media_direct: bool
    cookies: CookieSummary | None
    """The first of the jars."""
    jars: list[CookieSummary]
    shares_login: bool
    extractor_args: dict[str, list[str]]
    """Names only: a value can be a token."""
    max_parallel: int | None
    changed_at: datetime | None
    """None for a known video site that has no rule."""
    warnings: list[str]


def summarise(stored: StoredRule, *, notes: Sequence[str] = ()) -> RuleSummary:
    summary = summarise_unsaved(stored.rule)
    warnings = [*notes, *summary.warnings]
    if stored.is_unreadable:
        warnings.append(
            "Its rule cannot be read, so the site is barred. Remove it and set it anew."
        )
    changed_at = stored.changed_at.astimezone(UTC).replace(microsecond=0)
    return summary.but(is_unreadable=stored.is_unreadable, changed_at=changed_at, warnings=warnings)


def summarise_unsaved(rule: SiteRule) -> RuleSummary:
    jars = [_summarise_cookies(jar, rule.domain) for jar in rule.jars]
    return RuleSummary(
        site=rule.domain,
        is_barred=rule.is_barred,
        is_unreadable=False,
        proxy=(proxy_address(rule.proxy) or "set") if rule.proxy else None,
        routes=list(route_names(rule).values()),
        lists_routes=bool(rule.routes),
        is_media_direct=rule.is_media_direct,
        cookies=jars[0] if jars else None,
        jars=jars,
        shares_login=rule.shares_login,
        extractor_args={name: list(arguments) for name, arguments in rule.extractor_args.items()},
        max_parallel=rule.max_parallel,
        changed_at=None,
        warnings=[
            f"Jar {number}: {warning}" if len(jars) > 1 else warning
            for number, jar in enumerate(jars, start=1)
            for warning in _cookie_warnings(jar)
        ],
    )


def details(summary: RuleSummary) -> list[tuple[str, str]]:
    audience = "everyone" if summary.shares_login else "admins"
    jars = [
        (f"jar {number}: " if len(summary.jars) > 1 else "")
        + f"{jar.count}, for {audience}"
        + (f"; the next expires on {jar.next_expiry:%Y-%m-%d}" if jar.next_expiry else "")
        for number, jar in enumerate(summary.jars, start=1)
    ]
    arguments = [f"{name}: {', '.join(keys)}" for name, keys in summary.extractor_args.items()]
    changed = summary.changed_at
    return [
        ("site", summary.site),
        ("barred", "yes" if summary.is_barred else "no"),
        ("routes", ", ".join(summary.routes)),
        ("direct media", "yes" if summary.is_media_direct else "no"),
        ("cookies", "\n".join(jars) or "none"),
        ("extractor args", "; ".join(arguments) or "none"),
        ("max parallel", str(summary.max_parallel or "no limit")),
        ("changed", f"{changed:%Y-%m-%d %H:%M} UTC" if changed else "never: it has no rule"),
    ]


def overview(summary: RuleSummary) -> str:
    routes, jars = len(summary.routes), len(summary.jars)
    settings = {
        "barred": summary.is_barred,
        "proxy": summary.proxy,
        f"{routes} routes" if routes > 1 else f"only {summary.routes[0]}": summary.lists_routes,
        "direct media": summary.is_media_direct,
        f"{jars} cookie jars" if jars > 1 else "cookies": jars,
        "shares login": summary.shares_login,
        "extractor args": summary.extractor_args,
        f"{summary.max_parallel} at once": summary.max_parallel,
    }
    return ", ".join(name for name, value in settings.items() if value) or "nothing set"


def _summarise_cookies(text: str, domain: str) -> CookieSummary:
    try:
        cookies = [entry for entry in read_cookies(text, domain) if isinstance(entry, Cookie)]
    except CommandFailed:  # Not written by us.
        cookies = []
    now = datetime.now(UTC)
    expiries = sorted((cookie.expires_at, cookie.name) for cookie in cookies if cookie.expires_at)
    return CookieSummary(
        count=len(cookies),
        expired=[name for at, name in expiries if at <= now],
        expiring_soon=[name for at, name in expiries if now < at <= now + SOON],
        next_expiry=next((at for at, _ in expiries if at > now), None),
    )


def _cookie_warnings(cookies: CookieSummary) -> list[str]:
    if not cookies.count:
        return ["Its cookies cannot be read. Set them again."]
    if len(cookies.expired) == cookies.count:
        return ["Every cookie has expired. Log in and export them again."]
    groups = {
        "Expired": cookies.expired,
        f"Expiring within {SOON.days} days": cookies.expiring_soon,
    }
    return [
        f"{state}: {len(names)} of {cookies.count} cookies ({', '.join(names[:_NAMES_SHOWN])}"
        f"{', ...' if len(names) > _NAMES_SHOWN else ''})."
        for state, names in groups.items()
        if names
    ]
