"""Lends the operator's cookies to a session, but only once the site has refused it without them.

That keeps the account's traffic low, and tells what anyone may see from what only the account may.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_on_page
from clipferry.adapters.ytdlp.child.jars import Jar
from clipferry.adapters.ytdlp.child.resolving import FoundPost, resolve
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE
from clipferry.adapters.ytdlp.messages import LoginTried
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.posts import RestrictedUnavailable
from clipferry.domain.routes.visits import LoginOutcome

_REFUSALS = (Reason.BLOCKED, Reason.PRIVATE, Reason.AGE)
# What a site says of a page that it does not show. It gives nothing of that page away.
_NOT_SHOWN = (*_REFUSALS, Reason.NOT_FOUND, Reason.REMOVED, Reason.REGION, Reason.UNSUPPORTED)
# Any export soon holds expired cookies that never mattered.
_LOGIN_COOKIE = re.compile(r"sess|sid|auth|token|login", re.IGNORECASE)


def resolve_with_logins(
    client: Client, url: str, report: Callable[[LoginTried], None] = lambda tried: None
) -> tuple[FoundPost, bool]:
    """What the link holds, and whether it is for the operator alone."""
    lenders: dict[str, _Lender] = {}
    is_adult = False
    while True:
        client.routes.start_over()
        try:
            found = resolve(client, url)
        except Exception as error:
            reason = reason_on_page(client, error)
            rule = client.routes.latest_rule
            # Vimeo's player does not know a video that only members may see.
            is_hidden = reason is Reason.NOT_FOUND and client.page.is_for_guests
            may_lend = client.listing_requests_left is None  # A known list gets no login.
            if not (may_lend and (reason in _REFUSALS or is_hidden) and rule and rule.jars):
                if lenders and _gives_away(reason, client.routes):
                    raise RestrictedUnavailable(reason) from None
                raise
        else:
            if is_adult:  # A site may give a member no sign of what it refused a guest for.
                found.post["age_limit"] = ADULT_AGE
            for lender in lenders.values():
                lender.note_success()
            return found, bool(lenders) and _is_restricted(found.videos, client.routes)

        is_adult |= reason is Reason.AGE
        lenders.setdefault(rule.domain, _Lender(client, rule, report)).lend_next(reason)


class _Lender:
    """Lends one site's jars, one after another."""

    def __init__(
        self, client: Client, rule: SiteRule, report: Callable[[LoginTried], None]
    ) -> None:
        self._client, self._rule, self._report = client, rule, report
        self._jars = self._each_jar()
        self._lent: Jar | None = None
        self._refusals: list[Reason] = []

    def lend_next(self, reason: Reason) -> None:
        """Raises VideoUnavailable if no jar is left."""
        client, last = self._client, self._lent
        if last:
            logins = (it for it in last.cookies if _LOGIN_COOKIE.search(it.name))
            is_stale = client.logger.are_cookies_rejected or any(it.is_expired() for it in logins)
            self._note_refusal(last, reason, is_stale=is_stale)
        for jar in self._jars:
            if fresh := [cookie for cookie in jar.cookies if not cookie.is_expired()]:
                if last is None:
                    client.routes.logins.append(self._rule)
                self._lent = jar
                client.start_over_with(fresh, without=last.own(client.cookiejar) if last else ())
                return
            self._note_refusal(jar, reason, is_stale=True)
        # What a live login was told says more about the link than an ended one's refusal.
        live = (it for it in self._refusals if it is not Reason.COOKIES_EXPIRED)
        raise VideoUnavailable(next(live, Reason.COOKIES_EXPIRED if self._refusals else reason))

    def note_success(self) -> None:
        if jar := self._lent:
            self._note(jar, renewals=jar.renewals_in(self._client.cookiejar))

    def _each_jar(self) -> Iterator[Jar]:
        for login in self._client.routes.logins_for(self._rule):
            yield (jar := Jar(self._rule, login))
            if jar.is_renewed:  # A bad renewal must not cost a login whose export still works.
                yield Jar(self._rule, login, is_second_try=True)

    def _note_refusal(self, jar: Jar, reason: Reason, *, is_stale: bool) -> None:
        # Fresh cookies would hardly open a stranger's private video.
        refusal = Reason.COOKIES_EXPIRED if is_stale and reason is not Reason.PRIVATE else reason
        if not jar.is_second_try:  # An export that has been renewed is expected to be out of date.
            self._refusals.append(refusal)
            self._note(jar, refusal=refusal)

    def _note(
        self, jar: Jar, *, refusal: Reason | None = None, renewals: str | None = None
    ) -> None:
        outcome = LoginOutcome(
            site=self._rule.domain, jar_index=jar.index, refusal=refusal, renewals=renewals
        )
        self._report(LoginTried(outcome=outcome))


def _gives_away(reason: Reason, routes: Routes) -> bool:
    """Whether a resolve's failure tells what only the login saw, such as that a post is text."""
    was_shown = routes.page_rule in routes.logins and reason not in _NOT_SHOWN
    return reason.is_lasting and was_shown and _is_restricted((), routes)


def _is_restricted(videos: Sequence[Info], routes: Routes) -> bool:
    """The site's word on who may see something outranks the operator's word on the account.

    Every page on the way counts, since a private post's title and link are private too.
    """
    own = [None if it["is_generic"] else it.get("availability") for it in videos]
    if "private" in (*own, *(audience for _, audience in routes.audiences)):
        return True
    unshared = [rule for rule in routes.logins if not rule.shares_login]
    on_the_way = [audience for rule, audience in routes.audiences if rule in unshared]
    return bool(unshared) and {*own, *on_the_way} != {"public"}
