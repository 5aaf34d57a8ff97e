"""An SQS FIFO queue: only a group's oldest message can be received, and only while visible."""

from collections import deque
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from math import ceil
from typing import Any, NamedTuple

from tests.simulation.world.kernel import remote

_LONGEST_HIDING = timedelta(hours=11)
_MESSAGES_PER_BATCH = 10


@dataclass(eq=False)
class Envelope:
    id: str
    message: Any
    sent_seconds: float
    receives: int = 0
    hidings: int = 0


class Receipt(NamedTuple):
    """Good until the message is received again."""

    envelope: Envelope
    receives: int


class Queue:
    def __init__(self, kernel, *, visibility_seconds, max_receives):
        self.kernel = kernel
        self.groups = {}
        self.dead_letters = []
        self.consumers, self.receives = [], 0
        """Each consumer is called when a message becomes visible."""
        self.lateness = lambda message: 0
        """For how many seconds a new message stays unseen. None loses it."""
        self._visibility_seconds, self._max_receives = visibility_seconds, max_receives
        self._visible = {}  # An ordered set.

    @remote("queue")
    def send(self, message):
        self._add(message)

    def send_many(self, messages):
        rest = iter(messages)
        while batch := list(islice(rest, _MESSAGES_PER_BATCH)):
            self.send_batch(batch)

    @remote("queue")
    def send_batch(self, messages):
        for message in messages:
            self._add(message)

    @remote("queue")
    def depth(self):
        return sum(map(len, self.groups.values()))

    def receive(self):
        while self._visible:
            envelope = next(iter(self._visible))
            if envelope.receives < self._max_receives:
                envelope.receives += 1
                self.receives += 1
                self._hide(envelope, self._visibility_seconds)
                return Receipt(envelope, envelope.receives)
            self.dead_letters.append(envelope.message)
            self._remove(envelope)
        return None

    @remote("queue")
    def hide(self, receipt, span):
        if self._is_good(receipt):
            self._hide(receipt.envelope, max(ceil(min(span, _LONGEST_HIDING).total_seconds()), 0))

    @remote("queue")
    def delete(self, receipt):
        if self._is_good(receipt):
            self._remove(receipt.envelope)
            self._wake_consumers()

    @remote("queue")
    def dead_letter(self, message):
        self.dead_letters.append(message)

    def _add(self, message):
        if (late_seconds := self.lateness(message)) is None:
            return
        group = self.groups.setdefault(message.group, deque())
        group.append(Envelope(self.kernel.new_id(), message, self.kernel.seconds))
        if len(group) == 1 and late_seconds:
            self._hide(group[0], late_seconds)
        elif len(group) == 1:
            self._visible[group[0]] = None
            self._wake_consumers()

    def _wake_consumers(self):
        for poll in self.consumers:
            poll()

    def _is_good(self, receipt):
        return receipt.receives == receipt.envelope.receives and self._is_first(receipt.envelope)

    def _is_first(self, envelope):
        group = self.groups.get(envelope.message.group)
        return bool(group) and group[0] is envelope

    def _hide(self, envelope, seconds):
        self._visible.pop(envelope, None)
        envelope.hidings += 1
        self.kernel.after(seconds, self._show, envelope, envelope.hidings)

    def _show(self, envelope, hidings):
        if hidings == envelope.hidings and self._is_first(envelope):
            self._visible[envelope] = None
            self._wake_consumers()

    def _remove(self, envelope):
        self._visible.pop(envelope, None)
        group = self.groups[envelope.message.group]
        group.popleft()
        if group:
            self._visible[group[0]] = None
        else:
            del self.groups[envelope.message.group]
