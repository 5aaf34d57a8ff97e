"""The operator's decisions about users and groups, written as the bot's own commands write them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

from botocore.exceptions import BotoCoreError, ClientError

from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.formats import Corrupt, NewerFormat
from clipferry.domain.peers import Peer, Standing
from clipferry.steps.errors import Outage
from clipferry.steps.records import change
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed

_WRITERS = 8  # Within botocore's pool of ten connections.
_BATCH = 100  # One read's worth, and the most that Ctrl-C has to wait for.


class PeerStore:
    def __init__(self, connection: Connection) -> None:
        name = connection.resources.get("Table")
        if not name:
            raise CommandFailed(f"The stack {connection.name} has no table. Is it clipferry's?")
        self.now = datetime.now(UTC)
        self._table = DynamoTable(name, lambda: self.now, connection.client("dynamodb"))

    def get(self, peer_id: int) -> Peer:
        with _explained():
            return self._table.get(Peer, str(peer_id)) or Peer.new(peer_id, self.now)

    def decide(self, peer_id: int, rule: Callable[[Peer], Peer]) -> Peer:
        with _explained():
            return change(self._table, self.get(peer_id), rule)

    def allow_all(self, ids: Sequence[int], advance: Callable[[int], None]) -> Counter[str]:
        """Counts them as allowed, already_allowed or still_removed. A repeat writes nothing."""
        outcomes: Counter[str] = Counter()
        with _explained(), ThreadPoolExecutor(_WRITERS) as writers:
            for start in range(0, len(ids), _BATCH):
                batch = ids[start : start + _BATCH]
                found = self._table.get_many([(Peer, str(it)) for it in batch])
                peers = [found.get(Peer, str(it)) or Peer.new(it, self.now) for it in batch]
                outcomes.update(writers.map(self._admit, peers))
                advance(len(batch))
        return outcomes

    def _admit(self, peer: Peer) -> str:
        def unless_removed(it: Peer) -> Peer:
            """An old list must not let back in someone who has been removed since."""
            return it if it.standing is Standing.REMOVED else it.allowed(self.now)

        if change(self._table, peer, unless_removed).standing is Standing.REMOVED:
            return "still_removed"
        return "already_allowed" if peer.standing is Standing.ALLOWED else "allowed"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Outage as outage:
        if isinstance(outage.__cause__, BotoCoreError | ClientError):
            with aws_errors_explained():
                raise outage.__cause__ from None
        raise CommandFailed("The table is busy. Try again.") from None
    except NewerFormat:
        raise CommandFailed("A newer release wrote this record. Upgrade clipferry.") from None
    except Corrupt:
        raise CommandFailed("A user's or group's record in the table is damaged.") from None
