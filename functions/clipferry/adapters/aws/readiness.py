"""Whether the services that an update needs can be reached."""

from time import monotonic

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.secrets import SsmSecret
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.machine import now
from clipferry.domain.operations import PAUSE_ID, Pause
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.events import log_warning

_MAX_AGE_SECONDS = 15  # Anyone can ask, so asking must not cost a call each time.


class Readiness:
    def __init__(self, secret: SsmSecret, updates: SqsQueue, table_name: str) -> None:
        self._secret, self._updates, self._table_name = secret, updates, table_name
        self._is_ready, self._checked_at = False, float("-inf")

    def is_ready(self) -> bool:
        if monotonic() - self._checked_at > _MAX_AGE_SECONDS:
            self._is_ready, self._checked_at = self._check(), monotonic()
        return self._is_ready

    def _check(self) -> bool:
        try:
            self._secret.get_fresh()
            self._updates.depth()
            # Made only now, so that the webhook's cold start does not pay for a third client.
            DynamoTable(self._table_name, now).get(Pause, PAUSE_ID)
        except Defer as outage:
            log_warning("not_ready", reason=outage.reason)
            return False
        return True
