"""The operator's decisions about users and groups, written as the bot's own commands write them."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.steps.shared.chat_profiles import cancel_jobs, current_profile, reset_usage
from clipferry.steps.shared.records import update_record
from clipferry_ops.connection import Connection
from clipferry_ops.records import open_table, table_errors_explained

_WRITERS = 8  # Within botocore's pool of ten connections.
_BATCH = 100  # One read fetches this many ids, and Ctrl-C waits for at most this many writes.


class ChatProfileStore:
    def __init__(self, connection: Connection) -> None:
        self.now = datetime.now(UTC)
        self._table = open_table(connection, lambda: self.now)

    def get(self, peer_id: int) -> ChatProfile:
        with table_errors_explained():
            return current_profile(self._table, peer_id, self.now)

    def decide(self, peer_id: int, rule: Callable[[ChatProfile], ChatProfile]) -> ChatProfile:
        with table_errors_explained():
            return update_record(self._table, self.get(peer_id), rule)

    def remove(self, peer_id: int) -> ChatProfile:
        profile = self.decide(peer_id, lambda it: it.removed(self.now))
        cancel_jobs(self._table, profile)
        return profile

    def release(self, peer_id: int) -> ChatProfile:
        profile = self.decide(peer_id, ChatProfile.released)
        reset_usage(self._table, profile, self.now)
        return profile

    def allow_all(
        self, ids: Sequence[int], advance: Callable[[int], None], *, is_dry_run: bool = False
    ) -> Counter[str]:
        """Counts the ids as allowed, already_allowed or still_removed. A repeat writes nothing."""
        outcomes: Counter[str] = Counter()
        with table_errors_explained(), ThreadPoolExecutor(_WRITERS) as writers:
            for start in range(0, len(ids), _BATCH):
                batch = ids[start : start + _BATCH]
                found = self._table.get_many([(ChatProfile, str(it)) for it in batch])
                profiles = [current_profile(self._table, it, self.now, found) for it in batch]
                outcomes.update(writers.map(_outcome if is_dry_run else self._allow, profiles))
                advance(len(batch))
        return outcomes

    def _allow(self, profile: ChatProfile) -> str:
        def unless_removed(it: ChatProfile) -> ChatProfile:
            """An old list must not let back in someone who has been removed since."""
            return it if it.standing is AccessStatus.REMOVED else it.allowed(self.now)

        stored = update_record(self._table, profile, unless_removed)
        return _outcome(stored if stored.standing is AccessStatus.REMOVED else profile)


def _outcome(before: ChatProfile) -> str:
    """What an import does to a profile."""
    if before.standing is AccessStatus.REMOVED:
        return "still_removed"
    return "already_allowed" if before.standing is AccessStatus.ALLOWED else "allowed"
