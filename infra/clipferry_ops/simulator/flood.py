"""Telegram's flood limits, as sliding windows."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

from clipferry_ops.simulator.calls import Refusal


@dataclass(frozen=True)
class _Limit:
    messages: int
    seconds: float


_OVERALL = _Limit(messages=30, seconds=1)
_GROUP = _Limit(messages=20, seconds=60)
# Telegram says only that "short bursts" pass. Here a chat may run five messages ahead.
_CHAT_SECONDS_PER_MESSAGE = 1
_CHAT_BURST = 5


class FloodLimits:
    def __init__(self) -> None:
        self._overall: deque[float] = deque(maxlen=_OVERALL.messages)
        self._groups: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_GROUP.messages))
        self._paid_until: dict[int, float] = {}

    def charge(self, chat_id: int, messages: int, *, now: float) -> None:
        """Count the messages, or refuse them all and count none."""
        windows = [(self._overall, _OVERALL)]
        if chat_id < 0:
            windows.append((self._groups[chat_id], _GROUP))
        paid_until = max(now, self._paid_until.get(chat_id, now))
        # An album may overdraw its chat, or one larger than the burst could never be sent.
        waits = [paid_until - now - (_CHAT_BURST - 1) * _CHAT_SECONDS_PER_MESSAGE]
        for times, limit in windows:
            if (excess := len(times) + messages - limit.messages) > 0:
                waits.append(times[excess - 1] + limit.seconds - now)
        if max(waits) > 0:
            raise Refusal.flood(math.ceil(max(waits)))
        self._paid_until[chat_id] = paid_until + messages * _CHAT_SECONDS_PER_MESSAGE
        for times, _ in windows:
            times.extend([now] * messages)
