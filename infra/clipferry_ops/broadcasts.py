"""The operator's broadcasts, run by the same steps as those that start in the chat."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.machine import now
from clipferry.domain.broadcasts import ACTIVE, ENDED, MAX_ACTIVE, Broadcast, Control, Phase
from clipferry.domain.chat.chat_profiles import AUDIENCE, UNREACHED_USERS
from clipferry.domain.chat.pacing import bulk_rate
from clipferry.domain.chat.updates import Origin
from clipferry.domain.records import NEVER
from clipferry.domain.values import ChatId
from clipferry.domain.views.broadcasts import BroadcastProgress
from clipferry.steps.shared.broadcasts import Broadcaster, TooManyBroadcasts, report_lines
from clipferry.steps.shared.records import all_listed
from clipferry.steps.shared.relisting import refresh_audience
from clipferry_ops.admins import access_policy
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import open_table
from clipferry_ops.template import Template


class BroadcastStore:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._table = connection, open_table(connection, now)
        url = connection.resources.get("BroadcastsQueue")
        if not url:
            raise CommandFailed(f"The stack {connection.name} has no broadcasts queue. Deploy it.")
        queue = SqsQueue(url, connection.client("sqs"))
        self._broadcaster = Broadcaster(self._table, queue, _rate(connection), now)

    def preview(self, chat_ids: Sequence[ChatId] | None) -> BroadcastProgress:
        """Stores no broadcast, so one that is declined leaves no list behind."""
        table = self._table
        refresh_audience(table, access_policy(self._connection), now, deadline=NEVER)
        if chat_ids is None:
            count, unreachable = table.count(AUDIENCE), table.count(UNREACHED_USERS)
        else:
            unreached = {int(it.id) for it in all_listed(table, UNREACHED_USERS)}
            count, unreachable = len(chat_ids), len(unreached.intersection(chat_ids))
        imagined = Broadcast(
            id="", recipients=count, unreachable=unreachable, created_at=now(), expires_at=now()
        )
        return self._broadcaster.progress(imagined)

    def draft(
        self, content: Origin | str, start_at: datetime | None, chat_ids: Sequence[ChatId] | None
    ) -> Broadcast:
        return self._broadcaster.draft(
            secrets.token_hex(4), content, start_at=start_at, chat_ids=chat_ids
        )

    def control(self, broadcast: Broadcast, control: Control) -> Broadcast:
        try:
            return self._broadcaster.control(broadcast, control)
        except TooManyBroadcasts:
            raise CommandFailed(
                f"{MAX_ACTIVE} broadcasts are unfinished, which is the most. Cancel one, or wait."
            ) from None

    def get(self, broadcast_id: str) -> Broadcast:
        is_possible = broadcast_id.isascii() and len(broadcast_id) <= 64
        found = self._table.get(Broadcast, broadcast_id) if is_possible else None
        if found is None:
            raise CommandFailed(
                f"There is no broadcast {broadcast_id[:64]!r}. See `clipferry broadcast list`."
            )
        return found

    def progress(self, broadcast: Broadcast) -> BroadcastProgress:
        return self._broadcaster.progress(broadcast)

    def count_running(self) -> int:
        return sum(it.phase is Phase.RUNNING for it in self.latest(ended=0))

    def latest(self, *, ended: int) -> list[Broadcast]:
        """Every unfinished one and this many others, newest first."""
        listed = list(all_listed(self._table, ACTIVE))
        if ended:
            listed += list(all_listed(self._table, ENDED))[-ended:]
        found = self._table.get_many([(Broadcast, it.id) for it in listed])
        return sorted(found.all(Broadcast), key=lambda it: it.created_at, reverse=True)

    def report(self, broadcast: Broadcast) -> Iterator[str]:
        return report_lines(self._table, broadcast)


def _rate(connection: Connection) -> float:
    template = Template.load()
    parameters = {**template.parameters, **connection.parameters}
    concurrency = template.document["Mappings"]["Concurrency"].get(parameters["Scale"])
    if concurrency is None:
        raise CommandFailed("This release does not know the stack's Scale. Upgrade clipferry.")
    return bulk_rate(int(parameters["PaceOverallPerSecond"]), senders=concurrency["Broadcasts"])
