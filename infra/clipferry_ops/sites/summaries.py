"""What may be shown of a rule. A summary holds no secret, so no form of output can leak one."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from clipferry.adapters.aws.site_rules import StoredRule
from clipferry.domain.values import Value
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.cookie_formats import Cookie, read_cookies
from clipferry_ops.sites.settings import proxy_address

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
    cookies: CookieSummary | None
    shares_login: bool
    extractor_args: dict[str, list[str]]
    """Names only: a value can be a token."""
    max_parallel: int | None
    changed_at: datetime
    warnings: list[str]


def summarise(stored: StoredRule, *, notes: Sequence[str] = ()) -> RuleSummary:
    rule = stored.rule
    cookies = _summarise_cookies(rule.cookies, rule.domain) if rule.cookies else None
    warnings = [*notes, *(_cookie_warnings(cookies) if cookies else [])]
    if stored.is_unreadable:
        warnings.append(
            "Its rule cannot be read, so the site is barred. Remove it and set it anew."
        )
    return RuleSummary(
        site=rule.domain,
        is_barred=rule.is_barred,
        is_unreadable=stored.is_unreadable,
        proxy=(proxy_address(rule.proxy) or "set") if rule.proxy else None,
        cookies=cookies,
        shares_login=rule.shares_login,
        extractor_args={name: list(arguments) for name, arguments in rule.extractor_args.items()},
        max_parallel=rule.max_parallel,
        changed_at=stored.changed_at.astimezone(UTC).replace(microsecond=0),
        warnings=warnings,
    )


def details(summary: RuleSummary) -> list[tuple[str, str]]:
    cookies = "none"
    if summary.cookies:
        cookies = f"{summary.cookies.count}, for {'everyone' if summary.shares_login else 'admins'}"
        if summary.cookies.next_expiry:
            cookies += f"; the next expires on {summary.cookies.next_expiry:%Y-%m-%d}"
    arguments = [f"{name}: {', '.join(keys)}" for name, keys in summary.extractor_args.items()]
    return [
        ("site", summary.site),
        ("barred", "yes" if summary.is_barred else "no"),
        ("proxy", summary.proxy or "none"),
        ("cookies", cookies),
        ("extractor args", "; ".join(arguments) or "none"),
        ("max parallel", str(summary.max_parallel or "no limit")),
        ("changed", f"{summary.changed_at:%Y-%m-%d %H:%M} UTC"),
    ]


def overview(summary: RuleSummary) -> str:
    settings = {
        "barred": summary.is_barred,
        "proxy": summary.proxy,
        "cookies": summary.cookies,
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
