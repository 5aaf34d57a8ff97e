"""The sites' shared records, as one attempt reads and changes them."""

from collections.abc import Callable, Sequence
from functools import cached_property

from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.home import HOMES_ID, Homes
from clipferry.domain.routes.routes import jar_id
from clipferry.domain.routes.site_state import STATE_LIFETIME, Renewals, SiteState
from clipferry.steps.ports.errors import Outage
from clipferry.steps.ports.platform import Clock, R, Table
from clipferry.steps.shared.events import log_warning
from clipferry.steps.shared.records import update_record


class SiteRecords:
    """It reads each record once. A write brings that record up to date."""

    def __init__(self, table: Table, now: Clock, *, is_read_only: bool = False) -> None:
        self._table, self._now, self._is_read_only = table, now, is_read_only
        self._states: dict[str, SiteState] = {}
        self._renewals: dict[str, Renewals] = {}

    @cached_property
    def is_home_online(self) -> bool:
        now = self._now()  # After a slow read, every heartbeat in the record would look too old.
        homes = self._table.get(Homes, HOMES_ID)
        return bool(homes and homes.online(now))

    def remember(self, site: str, state: SiteState | None) -> None:
        """Takes a record that the caller has read along with others."""
        self._states[site] = state or SiteState.empty(site, self._now())

    def state(self, site: str) -> SiteState:
        if site not in self._states:
            self.remember(site, self._table.get(SiteState, site))
        return self._states[site]

    def change(self, site: str, rule: Callable[[SiteState], SiteState]) -> SiteState:
        self._states[site] = self._write(self.state(site), rule)
        return self._states[site]

    def learn(self, site: str, rule: Callable[[SiteState], SiteState]) -> SiteState:
        """A change that no job should fail or wait for, should the table be down."""
        try:
            return self.change(site, rule)
        except Outage as outage:
            log_warning("cache_write_failed", kind=SiteState.KIND, reason=outage.reason)
            return self.state(site)

    def claim_trial(self, site: str, health_id: str) -> bool:
        """Takes the one trial of what has finished its rest. False if another job was quicker."""
        is_ours = True

        def rule(state: SiteState) -> SiteState:
            nonlocal is_ours
            is_ours = not state.health_of(health_id).is_resting(self._now())
            return state.with_health(health_id, lambda it: it.on_trial(self._now()))

        self.learn(site, rule)
        return is_ours

    def renewals(self, rule: SiteRule) -> Sequence[str]:
        """For each of the rule's jars."""
        ids = [jar_id(jar) for jar in rule.jars]
        if unread := [it for it in ids if it not in self._renewals]:
            found = self._table.get_many([(Renewals, it) for it in unread])
            for key in unread:
                blank = Renewals(id=key, expires_at=self._now())
                self._renewals[key] = found.get(Renewals, key) or blank
        return [self._renewals[it].encrypted for it in ids]

    def keep_renewals(self, key: str, encrypted: str) -> None:
        stored = self._renewals.get(key) or Renewals(id=key, expires_at=self._now())
        try:
            self._renewals[key] = self._write(stored, lambda it: it.but(encrypted=encrypted))
        except Outage as outage:
            log_warning("cache_write_failed", kind=Renewals.KIND, reason=outage.reason)

    def _write(self, record: R, rule: Callable[[R], R]) -> R:
        def lasting(old: R) -> R:
            new = rule(old)
            return old if new == old else new.but(expires_at=self._now() + STATE_LIFETIME)

        return rule(record) if self._is_read_only else update_record(self._table, record, lasting)
