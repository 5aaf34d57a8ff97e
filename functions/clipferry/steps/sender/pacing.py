"""Takes a slot before each call to Telegram, and remembers its 429s and outages for all senders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.pacing import Pace, RateLimit, RateLimits
from clipferry.domain.chat.updates import Origin
from clipferry.domain.media.caches import SentFile
from clipferry.domain.values import ChatId, MessageId
from clipferry.steps.ports.chat import Caption, FileUpload, Messenger, Sent
from clipferry.steps.ports.errors import Defer, FloodWait, SendFailed
from clipferry.steps.ports.platform import Clock, Key, RecordBatch, Sleep, Table
from clipferry.steps.shared.records import update_record

# For a longer wait the message goes back to its queue, so a flooded chat holds no sender.
MAX_CHAT_SLEEP_SECONDS = 0.25
# A sender reserves one call at a time, so the overall wait is long only if all are sending albums.
MAX_OVERALL_SLEEP_SECONDS = 15
_MAX_BULK_WAIT_SECONDS = 2
_SPARE_FOR_RESULTS = 2


class NoSlot(Defer):
    def __init__(self, seconds: float) -> None:
        super().__init__("paced", timedelta(seconds=seconds))


@dataclass(frozen=True)
class Pacing:
    rules: RateLimits
    table: Table
    now: Clock
    sleep: Sleep


class Pacer:
    """Paces one queue message's calls. It keeps the Pace records, to write without rereading."""

    def __init__(self, pacing: Pacing, messenger: Messenger, *, is_bulk: bool = False) -> None:
        self._pacing, self._messenger, self._is_bulk = pacing, messenger, is_bulk
        self._bot_id = messenger.bot_id()
        self._paces: dict[str, Pace] = {}
        self._rules: dict[ChatId, RateLimit] = {}

    def read(self, chat_id: ChatId, *others: Key) -> RecordBatch:
        """Reads the Pace records, the chat's profile and the `others` in one call to the table."""
        names = [str(chat_id), "all", *(["bulk"] if self._is_bulk else [])]
        keys = {name: f"{self._bot_id}:{name}" for name in names}
        found = self._pacing.table.get_many(
            [*others, (ChatProfile, str(chat_id)), *((Pace, key) for key in keys.values())]
        )
        self._paces |= {name: found.get(Pace, key) or Pace.idle(key) for name, key in keys.items()}
        own = next((chat.per_minute for chat in found.all(ChatProfile)), None)
        self._rules[chat_id] = self._pacing.rules.for_chat(chat_id, own)
        return found

    def check(self, chat_id: ChatId, cost: int) -> float:
        """Returns the time of the chat's next slot, or raises NoSlot if that is far off. It
        reserves nothing, or each deferred message would push a flooded chat's slot further out."""
        if chat_id not in self._rules:
            self.read(chat_id)
        now, rule = self._now(), self._rules[chat_id] if cost else RateLimit()
        wait_seconds = self._paces[str(chat_id)].earliest(rule, cost=cost, now=now) - now
        if wait_seconds > MAX_CHAT_SLEEP_SECONDS:
            raise NoSlot(wait_seconds)
        if self._paces["all"].needs_ping:
            self.ping()
        return now + wait_seconds

    def ping(self) -> None:
        """After a failed call, no sender calls again until this passes. The server keeps the sends
        that it gets during an outage, and would deliver every repeat when that ends."""
        self._messenger.ping()
        if "all" in self._paces:
            self._change("all", lambda it: it.but(needs_ping=False))

    def has_room_to_spare(self, chat_id: ChatId) -> bool:
        now, rules = self._now(), {str(chat_id): self._rules[chat_id]}
        return all(
            self._paces[name].earliest(rule, cost=1, now=now, spare=_SPARE_FOR_RESULTS) <= now
            for name, rule in (rules | {"all": self._pacing.rules.overall}).items()
        )

    @contextmanager
    def slot(self, chat_id: ChatId, cost: int) -> Iterator[None]:
        """Waits for `cost` slots, and records the block's trouble. Cost 0 waits only for a 429."""
        self._sleep_until(self.check(chat_id, cost))
        if cost:
            at = self._take_bulk_slot() if self._is_bulk else self._reserve("all", cost)
            # Take the chat's slot after the overall one, so that it records the call's real time.
            self._change(str(chat_id), lambda it: self._grant(it, self._rules[chat_id], cost, at))
            self._sleep_until(at)
        try:
            yield
        except SendFailed:
            self._change("all", lambda it: it.in_doubt(self._now()))
            raise
        except FloodWait as flood:
            now, seconds = self._now(), flood.wait(timedelta()).total_seconds()
            self._change(str(chat_id), lambda it: it.closed(now + seconds))
            if self._is_bulk:
                self._hold_broadcasts(chat_id, seconds, now)
            raise
        if self._is_bulk:
            with suppress(Defer):  # The call has passed, and deferring would repeat it.
                self._change("bulk", lambda it: it.but(floods_in_a_row=0))

    def _hold_broadcasts(self, chat_id: ChatId, seconds: float, now: float) -> None:
        """Slow mode, which only a group can have, looks just like the overall limit."""
        if chat_id < 0:
            self._change("bulk", lambda it: it.backed_off(seconds, now))
        else:
            self._change("bulk", lambda it: it.closed(now + seconds))

    def _take_bulk_slot(self) -> float:
        """Bulk calls queue among themselves, and take an overall slot only when one is spare."""
        started = self._now()
        self._sleep_until(self._reserve("bulk", 1))
        while True:
            try:
                return self._reserve("all", 1, spare=1)
            except NoSlot as taken:
                again_at = self._now() + taken.wait(timedelta()).total_seconds() + 0.001
            if again_at - started > _MAX_BULK_WAIT_SECONDS:
                raise Defer("paced")  # Replies are using every slot, so wait in the queue.
            self._sleep_until(again_at)

    def _reserve(self, name: str, cost: int, *, spare: int = 0) -> float:
        rules, at = self._pacing.rules, 0.0
        rule = rules.overall if name == "all" else rules.bulk
        longest_seconds = MAX_OVERALL_SLEEP_SECONDS if name == "all" else _MAX_BULK_WAIT_SECONDS
        if spare:
            longest_seconds = 0

        def reserve(pace: Pace) -> Pace:
            nonlocal at
            now = self._now()
            at = pace.earliest(rule, cost=cost, now=now, spare=spare)
            if at - now > longest_seconds:
                raise NoSlot(at - now)
            return pace.granted(rule, cost=cost, at=at)

        self._change(name, reserve)
        return at

    def _grant(self, pace: Pace, rule: RateLimit, cost: int, at: float) -> Pace:
        earliest = pace.earliest(rule, cost=cost, now=at)
        if earliest > at:  # A sender on the other queue took the chat's slot since our check.
            raise NoSlot(earliest - self._now())
        return pace.granted(rule, cost=cost, at=at)

    def _change(self, name: str, rule: Callable[[Pace], Pace]) -> None:
        self._paces[name] = update_record(self._pacing.table, self._paces[name], rule)

    def _sleep_until(self, at: float) -> None:
        if (seconds := at - self._now()) > 0:
            self._pacing.sleep(seconds + 1e-6)  # The clock rounds to microseconds.

    def _now(self) -> float:
        return self._pacing.now().timestamp()


@dataclass(frozen=True)
class PacedMessenger:
    """The Messenger port, with a slot around each call."""

    inner: Messenger
    pacer: Pacer

    def bot_id(self) -> int:
        return self.inner.bot_id()

    def start_link(self, parameter: str) -> str:
        return self.inner.start_link(parameter)

    def ping(self) -> None:
        self.pacer.ping()

    def send_text(self, origin: Origin, text: Text) -> MessageId:
        with self.pacer.slot(origin.chat_id, 1):
            return self.inner.send_text(origin, text)

    def edit_text(self, origin: Origin, message_id: MessageId, text: Text) -> None:
        with self.pacer.slot(origin.chat_id, 1):
            self.inner.edit_text(origin, message_id, text)

    def copy(self, origin: Origin, source: Origin, buttons: Text) -> None:
        with self.pacer.slot(origin.chat_id, 1):
            self.inner.copy(origin, source, buttons)

    def delete(self, origin: Origin, message_id: MessageId) -> None:
        with self.pacer.slot(origin.chat_id, 0):
            self.inner.delete(origin, message_id)

    def clear_reaction(self, origin: Origin) -> None:
        with self.pacer.slot(origin.chat_id, 0):
            self.inner.clear_reaction(origin)

    def send_media(
        self,
        origin: Origin,
        contents: Sequence[FileUpload | SentFile],
        caption: Caption,
        *,
        replacing: MessageId | None,
    ) -> Sent:
        with self.pacer.slot(origin.chat_id, len(contents)):
            return self.inner.send_media(origin, contents, caption, replacing=replacing)
