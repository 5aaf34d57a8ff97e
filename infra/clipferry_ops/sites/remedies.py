"""What the operator can do about a route that failed in `site check`."""

from collections.abc import Mapping
from enum import StrEnum

from clipferry.domain.failures import Reason
from clipferry.domain.routes.routes import HOME, Route
from clipferry_ops.sites.route_checks import Outcome, Target


class Remedy(StrEnum):
    """Each is short enough for a column of the table."""

    NOTHING = "nothing: another works"
    START_HOME = "start a home downloader"
    ALLOW_HOME = "add home or a proxy"
    ADD_PROXY = "add a proxy or cookies"
    FRESH_COOKIES = "set fresh cookies"
    MEND_PROXY = "mend the proxy"
    UPDATE_YTDLP = "update yt-dlp"
    OWN_LINK = "pass a link of your own"
    OTHER_LINK = "pass another link"
    UNBAR = "unbar it, if you want it"
    AGAIN = "check again later"


HOW = {
    Remedy.START_HOME: "Run `clipferry home run` on a machine at home.",
    Remedy.ALLOW_HOME: "Run `clipferry site set SITE --route direct --route home`, or give a "
    "proxy with `--route -`. The list replaces the site's routes.",
    Remedy.ADD_PROXY: "Run `clipferry site set SITE` with the routes that you keep and `--route -` "
    "for a residential proxy, or with `--cookies FILE`.",
    Remedy.FRESH_COOKIES: "Log in again, and run `clipferry site set SITE --cookies FILE`.",
    Remedy.MEND_PROXY: "It is dead, hangs or turns the login down. Check its address, its login "
    "and its credit.",
    Remedy.UPDATE_YTDLP: "`clipferry ytdlp status` shows the release in use, and whether a pin "
    "holds it back.",
    Remedy.OWN_LINK: "The sample is gone, or the site has none. Run `clipferry site check LINK`.",
    Remedy.OTHER_LINK: "The link itself is the cause. `clipferry try LINK` shows yt-dlp's output.",
    Remedy.UNBAR: "`clipferry site set SITE --unbar` lets its links in again.",
    Remedy.AGAIN: "If it lasts, `clipferry try LINK --route ROUTE` shows yt-dlp's output.",
}

_BY_REASON = {
    Reason.BARRED: Remedy.UNBAR,
    Reason.COOKIES_EXPIRED: Remedy.FRESH_COOKIES,
    Reason.EXTRACTOR_BROKEN: Remedy.UPDATE_YTDLP,
    Reason.PROXY_FAILED: Remedy.MEND_PROXY,
}


def remedy_for(target: Target, route: Route, outcomes: Mapping[Route, Outcome]) -> Remedy | None:
    outcome, has_working_route = outcomes[route], any(it.works for it in outcomes.values())
    reason = outcome.failure
    if outcome.works:
        return None
    if reason is None:
        return Remedy.AGAIN if outcome.error else Remedy.OWN_LINK
    if reason in _BY_REASON:
        return _BY_REASON[reason]
    if has_working_route:
        # The site is up, so a proxy that cannot reach it is at fault.
        return Remedy.MEND_PROXY if route.proxy and reason is Reason.NETWORK else Remedy.NOTHING
    if reason in (Reason.BLOCKED, Reason.REGION, Reason.HOME_OFFLINE):
        if HOME not in outcomes:
            return Remedy.ALLOW_HOME
        is_offline = outcomes[HOME].failure is Reason.HOME_OFFLINE
        return Remedy.START_HOME if is_offline else Remedy.ADD_PROXY
    if reason.is_transient:
        return Remedy.AGAIN
    return Remedy.OWN_LINK if target.is_sample else Remedy.OTHER_LINK
