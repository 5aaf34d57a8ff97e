"""What `site set` makes of a site's rule, and what the operator should know about the result."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from clipferry.domain.links.sites import ALL_VIDEO_SITES, VIDEO_SITES, SiteRule, rule_for_host
from clipferry.domain.routes.routes import HOME, allows_direct_media
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.routes import (
    covers_video_site,
    route_names,
    routes_in_force,
    without_proxies,
)

# The fields that each of `--clear`'s settings stands for, where it is not just its own.
_FIELDS = {"routes": ("proxy", "routes"), "cookies": ("cookies", "more_cookies")}


def changed_rule(
    domain: str, rules: Sequence[SiteRule], changes: Mapping[str, Any], cleared: Set[str]
) -> tuple[SiteRule, list[str]]:
    """The new rule, and any effects that the operator did not ask for."""
    if both := sorted(cleared & changes.keys()):
        raise CommandFailed(f"Either set {both[0].replace('_', '-')} or clear it, not both.")
    old = next((it for it in rules if it.domain == domain), SiteRule(domain=domain))
    effects = list(_effects_on_others(domain, rules))

    rule = _without(old, cleared).but(**changes)
    if "extractor_args" in changes:
        rule = rule.but(extractor_args=old.extractor_args | rule.extractor_args)
    if changes.get("shares_login") and not rule.cookies:
        raise CommandFailed(f"{domain} has no login to share. Pass --cookies as well.")
    if old.shares_login and rule.jars != old.jars and "shares_login" not in changes:
        rule = rule.but(shares_login=False)  # The operator vouched for those accounts only.
        if rule.cookies:
            effects.append("The new cookies are for admins only until you pass --shares-login.")
    if "cookies" in changes and len(rule.jars) < len(old.jars):
        effects.append(
            f"This replaces all {len(old.jars)} cookie jars. To keep several, give each file again."
        )
    if changes.get("proxy") and old.routes:
        effects.append(f"This replaces the list of routes: {', '.join(route_names(old).values())}.")
    if changes.get("is_media_direct"):
        effects += _notes_on_direct_media(rule)
    elif rule.is_media_direct and _has_proxy(old) and not _has_proxy(rule):
        rule = rule.but(is_media_direct=False)
        effects.append("With no proxy left, --direct-media is off.")
    if HOME.text in changes.get("routes", ()) and not covers_video_site(domain):
        effects.append(
            f"Any user of the bot can now make your home downloader ask {domain} and its "
            "subdomains, from your home address."
        )
    return rule, effects


def _without(rule: SiteRule, cleared: Set[str]) -> SiteRule:
    blank = SiteRule(domain=rule.domain)
    fields = [field for setting in cleared for field in _FIELDS.get(setting, (setting,))]
    rule = rule.but(**{field: getattr(blank, field) for field in fields})
    return without_proxies(rule) if "proxy" in cleared else rule


def _effects_on_others(domain: str, rules: Sequence[SiteRule]) -> Iterator[str]:
    domains = [rule.domain for rule in rules]
    if domain == ALL_VIDEO_SITES:
        if own := [it for it in domains if it != domain and covers_video_site(it)]:
            yield f"It does not apply where a site has its own rule: {', '.join(own)}."
    elif domain not in domains and (wider := rule_for_host(domain, rules)):
        name = wider.domain if wider.domain in domains else ALL_VIDEO_SITES
        yield f"Nothing in the rule for {name} applies to {domain} any more."


def _notes_on_direct_media(rule: SiteRule) -> Iterator[str]:
    if not allows_direct_media(rule.domain):
        raise CommandFailed(
            f"{rule.domain} serves its media only to the address that asked for the page, "
            "so --direct-media cannot work there."
        )
    if not _has_proxy(rule):
        yield "--direct-media changes nothing until the rule has a proxy."
    if rule.domain == ALL_VIDEO_SITES:
        bound = ", ".join(site for site in VIDEO_SITES if not allows_direct_media(site))
        yield f"--direct-media is left out where media is tied to an address: {bound}."


def _has_proxy(rule: SiteRule) -> bool:
    return any(route.proxy for route in routes_in_force(rule))
