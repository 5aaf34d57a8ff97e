"""Turns what the operator types into a rule. No error repeats a value, which may be a secret."""

import re
from collections.abc import Container, Mapping, Sequence, Set
from contextlib import suppress
from optparse import OptParseError
from typing import Any
from urllib.parse import quote, urlsplit

from clipferry.domain.links.sites import (
    MAX_PARALLEL_DOWNLOADS,
    VIDEO_SITES,
    SiteRule,
    host_of,
    rule_for_host,
    video_site,
)
from clipferry_ops.errors import CommandFailed

MAX_PROXY_LENGTH = 2048
MAX_ARGUMENTS_LENGTH = 8192
PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")

_DOMAIN = re.compile(r"(?=.{1,253}$)([a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}")
_SAME_SITE_PREFIX = re.compile(r"^(www|m|mobile)\.(?=.+\.)")
_VENDORS_PROXY = re.compile(r"(?P<address>[\w.-]+:\d+):(?P<user>[^:@]+):(?P<password>.+)")
_ARGUMENT_NAME = re.compile(r"[\w.-]{1,40}")


def site_domain(typed: str, *, stored: Container[str] = ()) -> str:
    """A link means its whole site. A subdomain typed by itself can have a rule of its own.

    So can a site's other domain, if its rule was `stored` before the bot knew the site.
    """
    text = typed.strip().strip("<>\"'").lstrip("*.")
    try:
        host = host_of(text if re.match(r"\w+://", text) else f"//{text}").encode("idna").decode()
    except ValueError:
        host = ""
    if not _DOMAIN.fullmatch(host):
        meant = next((site for site in VIDEO_SITES if site.startswith(f"{host}.")), "vimeo.com")
        raise CommandFailed(f"Give the site as a link or a domain, such as {meant}.")
    host = _SAME_SITE_PREFIX.sub("", host)
    if host in stored and "/" not in text:
        return host
    site = video_site(host)
    return site if site and ("/" in text or host in VIDEO_SITES[site]) else host


def parallel_limit(count: int) -> int:
    if not 1 <= count <= MAX_PARALLEL_DOWNLOADS:
        raise CommandFailed(
            f"--max-parallel takes 1 to {MAX_PARALLEL_DOWNLOADS}. "
            "Lift the limit with --clear max-parallel, or stop the site with --bar."
        )
    return count


def proxy_url(typed: str) -> str:
    text = typed.strip().strip("\"'")
    if not text:
        raise CommandFailed("The proxy is empty. To go without one, use --clear proxy.")
    if len(text) > MAX_PROXY_LENGTH:
        raise CommandFailed(f"The proxy is over {MAX_PROXY_LENGTH} characters.")
    if not re.fullmatch(r"[!-~]+", text):
        raise CommandFailed("Give one proxy, in ASCII and with no spaces: percent-encode those.")
    scheme, rest = text.split("://", 1) if "://" in text else ("http", text)
    if scheme.lower() not in PROXY_SCHEMES:
        raise CommandFailed(f"A proxy's scheme is one of: {', '.join(PROXY_SCHEMES)}.")
    if listed := _VENDORS_PROXY.fullmatch(rest):  # As proxy sellers list them.
        user, password = (quote(listed[part], safe="") for part in ("user", "password"))
        rest = f"{user}:{password}@{listed['address']}"
    login, at, address = rest.rpartition("@")
    # A bare # or / in a password would end the address early.
    url = f"{scheme.lower()}://{quote(login, safe=':%')}{at}{address.rstrip('/')}"
    if proxy_address(url) is None:
        raise CommandFailed("Write the proxy as scheme://user:password@host:port, login optional.")
    return url


def proxy_address(url: str) -> str | None:
    """Without its login; or None if we cannot be sure which part that is."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and not (parts.path or parts.query or parts.fragment):
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return None


def extractor_arguments(texts: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    from yt_dlp.options import create_parser

    if sum(map(len, texts)) > MAX_ARGUMENTS_LENGTH:
        raise CommandFailed(f"The extractor arguments are over {MAX_ARGUMENTS_LENGTH} characters.")
    lines = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    misspelt = CommandFailed(
        "Write extractor arguments as for yt-dlp, such as 'youtube:player_client=tv,web;lang=en'."
    )
    try:
        options, _ = create_parser().parse_args(
            [f"--extractor-args={line.rstrip(';')}" for line in lines]
        )
    except OptParseError:
        raise misspelt from None
    parsed: dict[str, dict[str, list[str]]] = options.extractor_args
    names = [name for arguments in parsed.values() for name in arguments]
    if not names or not all(map(_ARGUMENT_NAME.fullmatch, names)):
        raise misspelt
    if len(parsed) < len(lines):  # yt-dlp would silently keep only the last.
        raise CommandFailed("Name each extractor once, and join its arguments with semicolons.")
    return parsed


def changed_rule(
    domain: str, rules: Sequence[SiteRule], changes: Mapping[str, Any], cleared: Set[str]
) -> tuple[SiteRule, list[str]]:
    """The new rule, and any effects that the operator did not ask for."""
    if both := sorted(cleared & changes.keys()):
        raise CommandFailed(f"Either set {both[0].replace('_', '-')} or clear it, not both.")
    blank, effects = SiteRule(domain=domain), []
    old = rule_for_host(domain, rules) or blank
    if old.domain != domain:
        effects.append(f"Nothing in the rule for {old.domain} applies to {domain} any more.")
        old = blank

    rule = old.but(**changes, **{field: getattr(blank, field) for field in cleared})
    if "extractor_args" in changes:
        rule = rule.but(extractor_args=old.extractor_args | rule.extractor_args)
    if changes.get("shares_login") and not rule.cookies:
        raise CommandFailed(f"{domain} has no login to share. Pass --cookies as well.")
    if old.shares_login and rule.cookies != old.cookies and "shares_login" not in changes:
        rule = rule.but(shares_login=False)  # The operator vouched for one account only.
        if rule.cookies:
            effects.append("The new cookies are for admins only until you pass --shares-login.")
    return rule, effects
