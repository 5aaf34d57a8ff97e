"""Lends the operator's cookies to a visit, but only once the site has refused it without them.

That keeps the account's traffic low, and tells what anyone may see from what only the account may.
"""

import re
from collections.abc import Sequence
from http.cookiejar import Cookie
from io import StringIO

from yt_dlp.cookies import YoutubeDLCookieJar

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.errors import reason_on_page
from clipferry.adapters.ytdlp.child.resolving import Found, resolve
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.sites import SiteRule, rule_for_host

_REFUSALS = (Reason.BLOCKED, Reason.PRIVATE, Reason.AGE)
# Any export soon holds expired cookies that never mattered.
_LOGIN_COOKIE = re.compile(r"sess|sid|auth|token|login", re.IGNORECASE)


def resolve_with_logins(client: Client, url: str) -> tuple[Found, bool]:
    """What the link holds, and whether it is for the operator alone."""
    lent = client.routes.logins
    is_stale = False
    while True:
        try:
            found = resolve(client, url)
        except Exception as error:
            reason = reason_on_page(client, error)
            rule = client.routes.latest_rule
            if reason not in _REFUSALS or rule is None or not rule.cookies:
                raise
            if rule in lent:
                is_stale |= client.journal.are_cookies_rejected
                raise _refusal(reason, is_stale=is_stale) from None
        else:
            return found, bool(lent) and _is_restricted(found, lent)

        cookies = _cookies_of(rule)
        fresh = [cookie for cookie in cookies if not cookie.is_expired()]
        if not fresh:
            raise _refusal(reason, is_stale=True)
        is_stale = any(it.is_expired() and _LOGIN_COOKIE.search(it.name) for it in cookies)
        lent.append(rule)
        client.start_over_with(fresh)


def _refusal(reason: Reason, *, is_stale: bool) -> VideoUnavailable:
    # Fresh cookies would hardly open a stranger's private video.
    is_mendable = is_stale and reason is not Reason.PRIVATE
    return VideoUnavailable(Reason.COOKIES_EXPIRED if is_mendable else reason)


def _cookies_of(rule: SiteRule) -> list[Cookie]:
    """Only the site's own: an export can hold the logins of a whole browser."""
    jar = YoutubeDLCookieJar(StringIO(rule.cookies))
    jar.load()
    return [
        cookie
        for cookie in jar
        if rule_for_host(domain := cookie.domain.lstrip("."), [rule])
        or rule.domain.endswith(f".{domain}")
    ]


def _is_restricted(found: Found, logins: Sequence[SiteRule]) -> bool:
    """The site's word on who may see a video outranks the operator's word on the account."""
    audiences = {None if it["is_generic"] else it.get("availability") for it in found.videos}
    if "private" in audiences:
        return True
    return audiences != {"public"} and not all(rule.shares_login for rule in logins)
