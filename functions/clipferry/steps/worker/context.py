"""The context of one update: who acted, in which chat, and on which day."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Self

from clipferry.domain.chat.access import Day
from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.chat_profiles import Peer
from clipferry.domain.chat.updates import AnyUpdate, Message, Origin, Replied
from clipferry.domain.jobs.queue_messages import Posted, Reply
from clipferry.domain.values import UserId
from clipferry.domain.views.wording import Words, words_for
from clipferry.steps.shared.events import note
from clipferry.steps.shared.records import change
from clipferry.steps.worker.dependencies import Worker

PeerRule = Callable[[Peer], Peer]


def _unchanged(peer: Peer) -> Peer:
    return peer


@dataclass
class Scene:
    worker: Worker
    update: AnyUpdate
    user: Peer
    chat: Peer
    """In private, the same record as the user."""
    day: Day
    is_counted: bool = True
    """Whether record notes the act against the user."""

    @classmethod
    def read(cls, worker: Worker, update: AnyUpdate) -> Self:
        now, ids = worker.now(), (update.origin.user_id, update.origin.chat_id)
        day = Day.of(now)
        found = worker.table.get_many([*((Peer, str(it)) for it in ids), (Day, day.id)])
        user, chat = (found.get(Peer, str(it)) or Peer.new(it, now) for it in ids)
        return cls(worker, update, user, chat, found.get(Day, day.id) or day)

    @property
    def origin(self) -> Origin:
        return self.update.origin

    @property
    def words(self) -> Words:
        return words_for(self.origin.language)

    @property
    def is_served(self) -> bool:
        return self.worker.access.serves(self.user, self.chat)

    @property
    def is_by_admin(self) -> bool:
        return self.worker.access.is_admin(self.user)

    @property
    def is_muted(self) -> bool:
        """Before this act or by it."""
        return self._noted(self.user).conduct.bars(self.update.act, self.update.at)

    def is_by_chat_admin(self) -> bool:
        origin = self.origin
        # A private chat, a channel and an anonymous admin all speak as the chat itself.
        if int(origin.user_id) == origin.chat_id or self.is_by_admin:
            return True
        return self.worker.responder.is_admin(origin.chat_id, origin.user_id)

    def is_by_or_above(self, requester: UserId | None) -> bool:
        return requester == self.origin.user_id or self.is_by_chat_admin()

    def requester_of(self, replied: Replied) -> Posted | None:
        return self.worker.table.get(Posted, Posted.key(self.origin.chat_id, replied.message_id))

    def record(self, *, user: PeerRule = _unchanged, chat: PeerRule = _unchanged) -> None:
        """Notes the act, in the same write as these changes. A second call notes nothing more."""
        table, last_active = self.worker.table, self.chat.active_on
        if self.user.id == self.chat.id:
            self.user = self.chat = change(
                table, self.user, lambda it: chat(user(self._met(self._noted(it))))
            )
        else:
            self.user = change(table, self.user, lambda it: user(self._noted(it)))
            self.chat = change(table, self.chat, lambda it: chat(self._met(it)))
        if self.chat.active_on and self.chat.active_on != last_active:
            note("chat_active")

    def reply(self, text: Text | str, *, purpose: str = "answer") -> None:
        self.worker.outbound.send(Reply.to(self.origin, text, purpose=purpose))

    def revise(self, text: Text, *, purpose: str) -> None:
        """Changes the message whose button was pressed."""
        self.worker.outbound.send(Reply.to(self.origin, text, purpose=purpose).but(is_edit=True))

    def _met(self, chat: Peer) -> Peer:
        if not self.is_counted or not isinstance(self.update, Message) or self.is_muted:
            return chat
        return chat.seen(self.update.at).but(
            active_on=max(self.update.at.date(), chat.active_on or date.min),
            is_gone=False,
            is_known=chat.is_known or self.is_served,
        )

    def _noted(self, user: Peer) -> Peer:
        update = self.update
        if not self.is_counted:
            return user
        user = user.seen(update.at).but(language=update.origin.language)
        if self.is_by_admin:
            return user
        return user.but(conduct=user.conduct.after(update.act, update.at))
