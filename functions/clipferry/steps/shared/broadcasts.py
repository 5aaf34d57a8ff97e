"""Running a broadcast. The worker, the scheduler and the operator's CLI all do it through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import NamedTuple

from clipferry.domain.broadcasts import (
    ACTIVE,
    IDS_PER_PAGE,
    LIFETIME,
    MAX_ACTIVE,
    QUEUED_AHEAD,
    Broadcast,
    BroadcastSend,
    Control,
    DeliveryOutcome,
    DeliveryStatus,
    ListPage,
    Phase,
    outcomes_of,
)
from clipferry.domain.chat.chat_profiles import AUDIENCE, UNREACHED_USERS
from clipferry.domain.chat.updates import Origin
from clipferry.domain.values import ChatId
from clipferry.domain.views.broadcasts import BroadcastProgress
from clipferry.steps.ports.platform import BulkQueue, Clock, Table
from clipferry.steps.shared.records import add_if_absent, all_listed, update_record

_RECIPIENTS_PER_STEP = 100  # A crash makes us queue at most this many recipients twice.
_TIME_FOR_FIRST_FEED = timedelta(seconds=8)  # Well within the worker's timeout.


class TooManyBroadcasts(Exception):
    pass


class Recipient(NamedTuple):
    position: str
    chat_id: ChatId


@dataclass(frozen=True)
class Broadcaster:
    table: Table
    queue: BulkQueue[BroadcastSend]
    per_second: float
    now: Clock

    def draft(
        self,
        broadcast_id: str,
        content: Origin | str,
        *,
        start_at: datetime | None = None,
        chat_ids: Sequence[ChatId] | None = None,
    ) -> Broadcast:
        """Stores an unsent draft for `chat_ids`, which must be distinct, or for all known chats."""
        now = self.now()
        for number, start in enumerate(range(0, len(chat_ids or ()), IDS_PER_PAGE)):
            ids = tuple((chat_ids or ())[start : start + IDS_PER_PAGE])
            key = ListPage.key(broadcast_id, number)
            add_if_absent(self.table, ListPage(id=key, chat_ids=ids, expires_at=now + LIFETIME))
        draft = Broadcast(
            id=broadcast_id,
            source=None if isinstance(content, str) else content,
            text=content if isinstance(content, str) else "",
            has_own_list=chat_ids is not None,
            recipients=self.table.count(AUDIENCE) if chat_ids is None else len(chat_ids),
            unreachable=self.table.count(UNREACHED_USERS) if chat_ids is None else None,
            created_at=now,
            start_at=start_at,
            expires_at=now + LIFETIME,
        )
        return add_if_absent(self.table, draft)

    def control(self, broadcast: Broadcast, control: Control) -> Broadcast:
        """Raises TooManyBroadcasts if confirming a draft would exceed MAX_ACTIVE."""
        is_new = (control, broadcast.phase) == (Control.CONFIRM, Phase.DRAFT)
        if is_new and self.table.count(ACTIVE) >= MAX_ACTIVE:
            raise TooManyBroadcasts
        broadcast = update_record(
            self.table, broadcast, lambda it: it.controlled(control, self.now())
        )
        if control in (Control.CONFIRM, Control.RESUME):
            return self.feed(broadcast, deadline=self.now() + _TIME_FOR_FIRST_FEED)
        return broadcast

    def feed(self, broadcast: Broadcast, *, deadline: datetime) -> Broadcast:
        """Queues the next recipients. The scheduler calls this each minute, because a sender that
        refilled its own queue would be stopped by Lambda's recursion detection."""
        room = int(self.per_second * QUEUED_AHEAD.total_seconds()) - self.queue.depth()
        while broadcast.phase is Phase.RUNNING and room > 0 and self.now() < deadline:
            before, page = broadcast, audience(self.table, broadcast, after=broadcast.cursor)
            if not page:
                break
            # Queue before moving the cursor, so that a crash repeats the page and misses nobody.
            pending = _pending(self.table, broadcast, page) if broadcast.rewinds else page
            self.queue.send_many([_send_to(broadcast, it) for it in pending])
            rule = partial(Broadcast.queued_to, before=before, cursor=page[-1].position)
            broadcast, room = update_record(self.table, broadcast, rule), room - len(pending)
        return broadcast

    def settle(self, broadcast: Broadcast, *, deadline: datetime) -> tuple[Broadcast, bool]:
        """Moves `settled` past recipients who have an outcome. Also returns whether all do."""
        position, is_complete = broadcast.settled, False
        while self.now() < deadline:
            page = audience(self.table, broadcast, after=position)
            pending = _pending(self.table, broadcast, page)
            if settled := page[: page.index(pending[0])] if pending else page:
                position = settled[-1].position
            if pending or not page:
                is_complete = not page
                break
        return update_record(self.table, broadcast, lambda it: it.settled_to(position)), is_complete

    def progress(self, broadcast: Broadcast) -> BroadcastProgress:
        has_begun = broadcast.phase not in (Phase.DRAFT, Phase.SCHEDULED)
        counts = {
            it: self.table.count(outcomes_of(broadcast.id, it))
            for it in DeliveryStatus
            if has_begun
        }
        return BroadcastProgress(broadcast, counts, self.per_second)


def audience(table: Table, broadcast: Broadcast, *, after: str) -> list[Recipient]:
    """Returns the next page of recipients in order, or an empty list after the last one."""
    if not broadcast.has_own_list:
        known = table.listed(AUDIENCE, after=after, limit=_RECIPIENTS_PER_STEP)
        return [Recipient(it.position, ChatId(int(it.id))) for it in known]
    start = int(after or 0)
    page = table.get(ListPage, ListPage.key(broadcast.id, start // IDS_PER_PAGE))
    chat_ids = page.chat_ids[start % IDS_PER_PAGE :][:_RECIPIENTS_PER_STEP] if page else ()
    return [Recipient(f"{number:09}", it) for number, it in enumerate(chat_ids, start + 1)]


def report_lines(table: Table, broadcast: Broadcast) -> Iterator[str]:
    """Yields the report as CSV. It holds only numbers and fixed words, so nothing needs quoting."""
    # Read pending recipients before outcomes, or a chat sent to between the reads would be missed.
    pending: set[int] = set()
    position = broadcast.settled
    while broadcast.phase is not Phase.DONE and (
        page := audience(table, broadcast, after=position)
    ):
        pending.update(it.chat_id for it in _pending(table, broadcast, page))
        position = page[-1].position
    yield "chat_id,status,reason\n"
    for status in DeliveryStatus:
        for chat_id, reason in _reasons(table, broadcast, status):
            pending.discard(chat_id)
            yield f"{chat_id},{status},{reason}\n"
    yield from (f"{chat_id},pending,\n" for chat_id in sorted(pending))


def _reasons(
    table: Table, broadcast: Broadcast, status: DeliveryStatus
) -> Iterator[tuple[int, str]]:
    """The index holds no reasons, so the records are read too, except those of the many sent."""
    listed = all_listed(table, outcomes_of(broadcast.id, status))
    if status is DeliveryStatus.SENT:
        yield from ((int(it.position), "") for it in listed)
        return
    while page := list(islice(listed, _RECIPIENTS_PER_STEP)):
        found = table.get_many([(DeliveryOutcome, it.id) for it in page]).all(DeliveryOutcome)
        reasons = {it.id: it.reason for it in found}
        yield from ((int(it.position), reasons.get(it.id) or "not_recorded") for it in page)


def _send_to(broadcast: Broadcast, recipient: Recipient) -> BroadcastSend:
    return BroadcastSend(broadcast_id=broadcast.id, chat_id=recipient.chat_id)


def _pending(table: Table, broadcast: Broadcast, page: Sequence[Recipient]) -> list[Recipient]:
    keys = {it: _send_to(broadcast, it).key for it in page}
    found = table.get_many([(DeliveryOutcome, key) for key in keys.values()])
    return [it for it, key in keys.items() if found.get(DeliveryOutcome, key) is None]
