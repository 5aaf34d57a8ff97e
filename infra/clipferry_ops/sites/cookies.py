"""Which of a file's cookies are kept for a site."""

import re
from datetime import UTC, datetime

from clipferry.domain.links.sites import VIDEO_SITES
from clipferry_ops.errors import CommandFailed
from clipferry_ops.sites.cookie_formats import Cookie, UnreadableCookies, as_netscape, read_cookies

MAX_COOKIES_KB = 64  # Far more than a server takes in one request's headers.

_SENDABLE = re.compile(r"[ -:<-~]*")  # Printable ASCII but the semicolon, which ends a cookie.


def import_cookies(text: str, domain: str) -> tuple[str, list[str]]:
    """The site's own cookies as a clean Netscape file, and notes on what was left out."""
    entries = read_cookies(text, domain)
    if not entries:
        raise CommandFailed("The cookie file holds no cookies. Export it while logged in.")
    for faulty in (it for it in entries if isinstance(it, UnreadableCookies)):
        if not faulty.host or _is_related(faulty.host, domain):
            raise CommandFailed(faulty.problem)

    own = [entry for entry in entries if isinstance(entry, Cookie) and _reaches(entry, domain)]
    if not own:
        raise CommandFailed(
            f"The cookie file has no cookies for {domain}, only {len(entries)} for other sites. "
            "Export it with that site open."
        )
    sendable = [one for one in own if _SENDABLE.fullmatch(one.path + one.name + one.value)]
    kept = {(one.host, one.covers_subdomains, one.path, one.name): one for one in sendable}.values()
    if not kept:
        raise CommandFailed(f"Every cookie for {domain} has characters that cannot be sent.")

    now = datetime.now(UTC)
    past = [cookie.expires_at for cookie in kept if cookie.expires_at and cookie.expires_at <= now]
    if len(past) == len(kept):
        raise CommandFailed(
            f"Every cookie for {domain} has expired, the last on {max(past):%Y-%m-%d}. "
            "Log in and export them again."
        )
    clean = as_netscape(kept)
    if len(clean) > MAX_COOKIES_KB * 1024:
        raise CommandFailed(
            f"The cookies for {domain} are over {MAX_COOKIES_KB} kB. "
            "Log in from a new private window and export those."
        )
    left_out = {
        "of other sites": len(entries) - len(own),
        "with characters that cannot be sent": len(own) - len(sendable),
    }
    notes = [f"Cookies {kind}: {count} left out." for kind, count in left_out.items() if count]
    return clean, notes


def _reaches(cookie: Cookie, domain: str) -> bool:
    is_parents = domain.endswith(f".{cookie.host}")
    return _is_related(cookie.host, domain) and (cookie.covers_subdomains or not is_parents)


def _is_related(host: str, domain: str) -> bool:
    """Within the site or one of its other domains, or above it short of a top-level domain."""
    own_domains = (domain, *VIDEO_SITES.get(domain, ()))
    is_within = any(f".{host}".endswith(f".{own}") for own in own_domains)
    return is_within or ("." in host and domain.endswith(f".{host}"))
