"""An attempt's slots at the sites that the operator has limited, or that have answered 429."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.site_state import SiteState
from clipferry.domain.routes.traffic import HOPELESS, Traffic
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.ports.errors import Defer
from clipferry.steps.ports.platform import Clock, MessageContext
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.leases import new_lease


@dataclass
class SiteSlots:
    records: SiteRecords
    context: MessageContext
    now: Clock
    waiter_id: str
    waiting_since: datetime
    held: ExitStack
    """The slots are held until it closes."""
    _began_at: dict[str, datetime] = field(default_factory=dict)

    def take(self, rule: SiteRule) -> None:
        """Raises Defer if the job must wait its turn, or VideoUnavailable if that is hopeless."""
        site, now = rule.domain, self.now()
        if site in self._began_at:
            return
        if self.records.state(site).traffic.is_hopeless(self.waiting_since, now):
            raise VideoUnavailable(Reason.SITE_BUSY, retry_after=HOPELESS)
        traffic = self.records.change(site, _on_traffic(partial(self._asked, rule))).traffic
        if self.context.id in traffic.holders(now):
            self.held.callback(self._release, site)
            self.held.enter_context(self.context.keep_alive(partial(self._renew, site)))
        elif traffic.limit(rule.max_parallel, now):
            raise Defer("site_leased", traffic.wait_of(self.waiter_id, self.now()))
        self._began_at[site] = now

    def slow_down(self, site: str, retry_after: timedelta) -> bool:
        """Answers a 429. Returns whether this is known to be our only download at the site."""
        if (began_at := self._began_at.get(site)) is None:  # The site was not even asked.
            return False
        rule = partial(Traffic.slowed, retry_after=retry_after, began_at=began_at, now=self.now())
        traffic = self.records.learn(site, _on_traffic(rule)).traffic
        log_warning("site_slowed", limit=traffic.limit(None, self.now()))
        return traffic.holders(self.now()) == {self.context.id}

    def _asked(self, rule: SiteRule, traffic: Traffic) -> Traffic:
        limit, lease = (
            traffic.limit(rule.max_parallel, self.now()),
            new_lease(self.context, self.now),
        )
        return traffic.asked(self.waiter_id, lease, limit, self.now()) if limit else traffic

    def _renew(self, site: str) -> None:
        lease = new_lease(self.context, self.now)
        self.records.learn(site, _on_traffic(lambda it: it.renewed(lease)))

    def _release(self, site: str) -> None:
        self.records.learn(site, _on_traffic(lambda it: it.released(self.context.id, self.now())))


def _on_traffic(rule: Callable[[Traffic], Traffic]) -> Callable[[SiteState], SiteState]:
    return lambda state: state.but(traffic=rule(state.traffic))
