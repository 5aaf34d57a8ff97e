"""The sender's settings and ports."""

from dataclasses import dataclass, replace
from typing import Self

from clipferry.domain.jobs.queue_messages import Download
from clipferry.domain.values import ChatId
from clipferry.steps.ports.chat import Messenger
from clipferry.steps.ports.platform import Blobs, Clock, Queue, Scratch, Table
from clipferry.steps.sender.pacing import PacedMessenger, Pacer, Pacing


@dataclass(frozen=True)
class Sender:
    storage_chat_id: ChatId | None
    probe_chat_id: ChatId | None
    table: Table
    blobs: Blobs
    scratch: Scratch
    messenger: Messenger
    pacing: Pacing
    downloads: Queue[Download]
    now: Clock

    def paced(self, *, is_bulk: bool = False) -> tuple[Self, Pacer]:
        """Returns a copy whose Telegram calls are paced, and its pacer, for one queue message."""
        pacer = Pacer(self.pacing, self.messenger, is_bulk=is_bulk)
        return replace(self, messenger=PacedMessenger(self.messenger, pacer)), pacer
