"""The context of one update: who acted, in which chat, and on which day."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Self

from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.chat.admins import ADMINS_ID, Admins
from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.updates import AnyUpdate, Command, MessageUpdate, Origin, Replied
from clipferry.domain.jobs.queue_messages import Posted, Reply
from clipferry.domain.values import UserId
from clipferry.domain.views.wording import Words, words_for
from clipferry.steps.ports.errors import Defer
from clipferry.steps.shared.chat_profiles import read_profile
from clipferry.steps.shared.events import log_event
from clipferry.steps.shared.records import update_record
from clipferry.steps.worker.dependencies import Worker

ProfileChange = Callable[[ChatProfile], ChatProfile]

_TIME_TO_RECORD = timedelta(seconds=10)


def _unchanged(profile: ChatProfile) -> ChatProfile:
    return profile


@dataclass
class UpdateContext:
    worker: Worker
    update: AnyUpdate
    user: ChatProfile
    chat: ChatProfile
    """In a private chat, this is the same record as `user`."""
    day: DailyTotals
    is_counted: bool = True
    """Whether writes also store the user's language and spam count, and the chat's activity."""
    is_member: bool = False
    """Whether Telegram has just said that the user of a private chat is in an allowed group."""

    @classmethod
    def read(cls, worker: Worker, update: AnyUpdate) -> Self:
        now, ids = worker.now(), (update.origin.user_id, update.origin.chat_id)
        day = DailyTotals.of(now)
        found = worker.table.get_many(
            [*((ChatProfile, str(it)) for it in ids), (DailyTotals, day.id), (Admins, ADMINS_ID)]
        )
        worker = replace(worker, access=worker.access.with_admins(*found.all(Admins)))
        user, chat = (read_profile(found, it, now) for it in ids)
        return cls(worker, update, user, chat, found.get(DailyTotals, day.id) or day)

    @property
    def origin(self) -> Origin:
        return self.update.origin

    @property
    def words(self) -> Words:
        return words_for(self.origin.language)

    @property
    def is_served(self) -> bool:
        return self.worker.access.serves(self.user, self.chat, is_member=self.is_member)

    @property
    def may_reply(self) -> bool:
        return self.is_served or self.origin.is_private

    @property
    def is_by_admin(self) -> bool:
        return self.worker.access.is_admin(self.user)

    @property
    def is_muted(self) -> bool:
        """Whether the user was already muted, or this update is the one that mutes them."""
        return self._with_user_activity(self.user).conduct.bars(self.update.act, self.update.at)

    def is_by_chat_admin(self) -> bool:
        origin = self.origin
        if origin.is_by_chat or self.is_by_admin:
            return True
        return self.worker.responder.is_admin(origin.chat_id, origin.user_id)

    def is_by_requester_or_admin(self, requester: UserId | None) -> bool:
        return requester == self.origin.user_id or self.is_by_chat_admin()

    def command_of(self, message: MessageUpdate) -> Command | None:
        """A mention of the bot, beside a link or in a reply, means /video."""
        if message.command or not (message.mentioned_bots and (message.links or message.replied)):
            return message.command
        is_ours = self.worker.responder.bot_username().lower() in message.mentioned_bots
        return Command(name="video") if is_ours else None

    def requester_of(self, replied: Replied) -> Posted | None:
        """Raises Defer if the reply may have overtaken the record, which the sender can write only
        once Telegram has told it the message's id."""
        worker, sent_at = self.worker, replied.file_sent_at
        posted = worker.table.get(Posted, Posted.key(self.origin.chat_id, replied.message_id))
        is_new = sent_at and abs(worker.now() - sent_at) < _TIME_TO_RECORD
        gets_record = not (self.origin.is_private and replied.links)
        if not posted and is_new and gets_record and replied.author_id == worker.responder.bot_id():
            raise Defer("record_due", timedelta(seconds=1))
        return posted

    def record(self, *, user: ProfileChange = _unchanged, chat: ProfileChange = _unchanged) -> None:
        """Stores these changes together with the update's activity, which counts only once."""
        if self.user.id == self.chat.id:
            self.record_chat(lambda it: chat(user(self._with_user_activity(it))))
            self.user = self.chat
        else:
            self.record_user(user)
            self.record_chat(chat)

    def record_user(self, change: ProfileChange) -> None:
        table = self.worker.table
        self.user = update_record(table, self.user, lambda it: change(self._with_user_activity(it)))

    def record_chat(self, change: ProfileChange) -> None:
        table, last_active = self.worker.table, self.chat.active_on
        self.chat = update_record(table, self.chat, lambda it: change(self._with_chat_activity(it)))
        if self.chat.active_on and self.chat.active_on != last_active:
            log_event("chat_active")

    def reply(self, text: Text | str, *, purpose: str = "answer") -> None:
        self.worker.outbound.send(Reply.to(self.origin, text, purpose=purpose))

    def revise(self, text: Text, *, purpose: str) -> None:
        """Changes the message whose button was pressed."""
        self.worker.outbound.send(Reply.to(self.origin, text, purpose=purpose).but(is_edit=True))

    def _with_chat_activity(self, chat: ChatProfile) -> ChatProfile:
        update = self.update
        if not isinstance(update, MessageUpdate) or update.guest_query_id:  # Not written here.
            return chat
        if not self.is_counted or self.is_muted:
            return chat
        name = update.chat_name if self.worker.access.keeps_name_of(chat) else ""
        is_direct_messages = chat.is_direct_messages or bool(self.origin.direct_topic_id)
        return chat.seen(update.at).but(
            active_on=max(update.at.date(), chat.active_on or date.min),
            name=name or chat.name,
            is_direct_messages=is_direct_messages,
            is_gone=False,
            is_known=chat.is_known or (self.is_served and not is_direct_messages),
        )

    def _with_user_activity(self, user: ChatProfile) -> ChatProfile:
        update = self.update
        if not self.is_counted:
            return user
        user = user.seen(update.at).but(language=update.origin.language)
        if self.is_by_admin:
            return user
        # A press does not count, because a channel's subscribers can press its buttons too.
        has_written = isinstance(update, MessageUpdate) and update.origin.user_id > 0
        is_in_group = has_written and not update.origin.is_private and self.chat.admits_members
        if is_in_group and self.worker.access.depends_on_groups(user):
            user = user.but(group_id=user.group_id or self.chat.chat_id)
        return user.but(conduct=user.conduct.after(update.act, update.at))
