"""Lends the operator's cookies to a session, but only once the site has refused it without them.

That keeps the account's traffic low, and tells what anyone may see from what only the account may.
"""

import re
from http.cookiejar import Cookie
from io import StringIO

from yt_dlp.cookies import YoutubeDLCookieJar

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.errors import reason_on_page
from clipferry.adapters.ytdlp.child.resolving import FoundPost, resolve
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule, rule_for_host

_REFUSALS = (Reason.BLOCKED, Reason.PRIVATE, Reason.AGE)
# Any export soon holds expired cookies that never mattered.
_LOGIN_COOKIE = re.compile(r"sess|sid|auth|token|login", re.IGNORECASE)


def resolve_with_logins(client: Client, url: str) -> tuple[FoundPost, bool]:
    """What the link holds, and whether it is for the operator alone."""
    lent = client.routes.logins
    is_stale = is_adult = False
    while True:
        client.routes.audiences.clear()
        try:
            found = resolve(client, url)
        except Exception as error:
            reason = reason_on_page(client, error)
            rule = client.routes.latest_rule
            # Vimeo's player does not know a video that only members may see.
            is_hidden = reason is Reason.NOT_FOUND and client.page.is_for_guests
            if not (reason in _REFUSALS or is_hidden) or rule is None or not rule.cookies:
                raise
            if rule in lent:
                is_stale |= client.logger.are_cookies_rejected
                raise _refusal(reason, is_stale=is_stale) from None
        else:
            if is_adult:  # A site may give a member no sign of what it refused a guest for.
                found.post["age_limit"] = ADULT_AGE
            return found, bool(lent) and _is_restricted(found, client.routes)

        cookies = _cookies_of(rule)
        fresh = [cookie for cookie in cookies if not cookie.is_expired()]
        if not fresh:
            raise _refusal(reason, is_stale=True)
        is_stale = any(it.is_expired() and _LOGIN_COOKIE.search(it.name) for it in cookies)
        is_adult |= reason is Reason.AGE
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


def _is_restricted(found: FoundPost, routes: Routes) -> bool:
    """The site's word on who may see something outranks the operator's word on the account.

    Every page on the way counts, since a private post's title and link are private too.
    """
    own = [None if it["is_generic"] else it.get("availability") for it in found.videos]
    if "private" in (*own, *(audience for _, audience in routes.audiences)):
        return True
    unshared = [rule for rule in routes.logins if not rule.shares_login]
    on_the_way = [audience for rule, audience in routes.audiences if rule in unshared]
    return bool(unshared) and {*own, *on_the_way} != {"public"}
