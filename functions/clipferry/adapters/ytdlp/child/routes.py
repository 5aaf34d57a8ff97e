"""Which of the operator's rules a request falls under."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from clipferry.adapters.ytdlp.messages import MAX_NAME_CHARS
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule, host_of, rule_for

# Backends disagree about what a host with a backslash or a percent sign means.
_PLAIN_HOST = re.compile(r"[\w.:-]*")


class Routes:
    def __init__(self, rules: Sequence[SiteRule] = ()) -> None:
        self._rules = rules
        self.page_host = ""
        self.page_rule: SiteRule | None = None
        """Of the page at hand. It also covers that page's media, which lives on other domains."""
        self.logins: list[SiteRule] = []
        """The rules whose cookies are in use."""
        self.audiences: list[tuple[SiteRule | None, str | None]] = []
        """For each page that was read, its rule and who its site says may see it."""
        self.latest_rule: SiteRule | None = None
        """Of the site that was asked last, and so of the one that a refusal came from."""

    def enter_page(self, url: str) -> None:
        # An extractor can hand on a bare id, which stays with the site that named it.
        if host := host_of(url):
            self.page_host = host[-MAX_NAME_CHARS:]
            self.page_rule = self._admit(url)
        self.latest_rule = self.page_rule

    def proxy_for(self, url: str) -> str | None:
        """Raises VideoUnavailable for a barred site."""
        rules = [rule for rule in (self._admit(url), self.page_rule) if rule]
        self.latest_rule = rules[0] if rules else None
        return next((rule.proxy for rule in rules if rule.proxy), None)

    def secrets(self) -> Iterator[str]:
        for rule in self._rules:
            proxy = urlsplit(rule.proxy or "")
            for part in filter(None, (proxy.username, proxy.password)):
                yield from (part, unquote(part))
            for arguments in rule.extractor_args.values():
                for name, values in arguments.items():
                    if re.search("token|key|secret|data", name):
                        yield from values

    def _admit(self, url: str) -> SiteRule | None:
        if not _PLAIN_HOST.fullmatch(host_of(url)):
            raise VideoUnavailable(Reason.UNSUPPORTED)
        rule = rule_for(url, self._rules)
        if rule and rule.is_barred:
            raise VideoUnavailable(Reason.BARRED)
        return rule
