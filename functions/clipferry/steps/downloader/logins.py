"""Which of a site's cookie jars a session tries first, and what the downloaders learn from it."""

from collections import defaultdict
from dataclasses import dataclass, field

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.routes import jar_id
from clipferry.domain.routes.visits import Login, LoginOutcome
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.ports.platform import Clock
from clipferry.steps.shared.events import log_warning


@dataclass
class Logins:
    """For one session."""

    records: SiteRecords
    now: Clock
    _doubted: defaultdict[str, dict[str, Reason]] = field(default_factory=lambda: defaultdict(dict))
    """By site, the jars that were refused with no sign of why."""

    def in_order(self, rule: SiteRule) -> tuple[Login, ...]:
        ids, renewals = [jar_id(jar) for jar in rule.jars], self.records.renewals(rule)
        awake = [it for it in ids if self.records.claim_trial(rule.domain, it)]
        resting = [
            it
            for it in self.records.state(rule.domain).in_order(ids, self.now())
            if it not in awake
        ]
        indexes = map(ids.index, (*awake, *resting))
        return tuple(Login(jar_index=index, renewals=renewals[index]) for index in indexes)

    def note(self, rule: SiteRule, outcome: LoginOutcome) -> None:
        site, key = rule.domain, jar_id(rule.jars[outcome.jar_index])
        if outcome.refusal is Reason.COOKIES_EXPIRED:
            self._rest(site, key, outcome.refusal)
        elif outcome.refusal in (Reason.BLOCKED, Reason.AGE):
            # The address or the link may be the cause, unless another jar now gets through.
            self._doubted[site][key] = outcome.refusal
        elif outcome.refusal is None:
            for doubted, reason in self._doubted.pop(site, {}).items():
                if doubted != key:  # Its export may have worked where its renewals did not.
                    self._rest(site, doubted, reason)
            self.records.learn(site, lambda it: it.worked(key, self.now()))
            if outcome.renewals is not None:
                self.records.keep_renewals(key, outcome.renewals)

    def _rest(self, site: str, key: str, reason: Reason) -> None:
        log_warning("jar_failed", site=site, jar=key, reason=reason)
        self.records.learn(site, lambda it: it.failed(key, reason, self.now()))
