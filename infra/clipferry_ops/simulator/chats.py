"""A chat as its people see it: what they can do there, and what they can read."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal, TypeVar

from clipferry_ops.simulator import writing
from clipferry_ops.simulator.calls import Call, Json, without_empty
from clipferry_ops.simulator.files import File
from clipferry_ops.simulator.inline import InlineQuery
from clipferry_ops.simulator.state import (
    ButtonPress,
    ChatState,
    Message,
    User,
    World,
    direct_topic_fields,
    placement_fields,
)

T = TypeVar("T")
Right = Literal["text", "video", "animation", "audio", "document", "photo", "reaction"]

SUPERGROUP_ID_BASE = -1_000_000_000_000
_ANONYMOUS_ADMIN = User(1087968824, "Group", username="GroupAnonymousBot", is_bot=True)


class Chat:
    """Whoever is not named with `by` is the chat's owner, `user`."""

    def __init__(self, world: World, state: ChatState) -> None:
        self._world = world
        self._state = state
        self.id = state.id
        self.user = next(iter(state.members.values()))
        if not state.is_guest:  # No call reaches a guest chat by its id, which may be another's.
            with world.changed:
                world.chats[state.id] = state

    def send(
        self,
        text: str,
        *,
        by: User | None = None,
        entities: Sequence[Json] = (),
        reply_to: Message | None = None,
        topic_id: int | None = None,
        photo: bool = False,
        anonymous: bool = False,
        preview_url: str | None = None,
        quote: str | None = None,
        external_reply: Message | None = None,
    ) -> Message:
        """With `photo` the text is a photo's caption. With `anonymous` the group is the sender.

        `external_reply` is a message of another chat that this one replies to. It is quoted whole,
        unless `quote` picks a part of it.
        """
        fields = writing.written_fields(text, entities, is_caption=photo)
        if photo:
            fields |= writing.file_fields("photo")
        if anonymous:
            fields |= {"from": _ANONYMOUS_ADMIN.to_json(), "sender_chat": self._state.profile}
        if preview_url:
            fields["link_preview_options"] = {"url": preview_url}
        if external_reply:
            fields |= writing.external_reply_fields(external_reply)
        if quote or external_reply:
            fields |= writing.quote_fields(quote, external_reply or reply_to)
        return self._post(fields, by, reply_to, topic_id)

    def send_rich(
        self,
        blocks: Sequence[Json],
        *,
        by: User | None = None,
        reply_to: Message | None = None,
        topic_id: int | None = None,
    ) -> Message:
        """A message of the Bot API's RichBlocks, such as a pasted list. It has no `text`."""
        return self._post({"rich_message": {"blocks": list(blocks)}}, by, reply_to, topic_id)

    def send_file(
        self,
        kind: writing.FileKind,
        caption: str = "",
        *,
        album_id: str | None = None,
        by: User | None = None,
        reply_to: Message | None = None,
        topic_id: int | None = None,
    ) -> Message:
        """An album is several of these with one `album_id`, each in an update of its own."""
        fields = writing.file_fields(kind) | writing.written_fields(caption, (), is_caption=True)
        return self._post(fields | without_empty(media_group_id=album_id), by, reply_to, topic_id)

    def forward(
        self,
        message: Message,
        *,
        sender: writing.ForwardedSender = "shown",
        by: User | None = None,
        topic_id: int | None = None,
    ) -> Message:
        """A `hidden` sender shows only as a name. With a `dropped` one it looks like no forward."""
        fields = writing.forwarded_fields(message, sender)
        if album_id := message.payload.get("media_group_id"):
            fields["media_group_id"] = f"{album_id}{abs(self.id)}"  # A new album, in this chat.
        return self._post(fields, by, None, topic_id, message.file)

    def edit(self, message: Message, text: str, *, entities: Sequence[Json] = ()) -> Message:
        with self._world.changed:
            current = self._state.messages[message.id]
            files = writing.files_of(current)
            content = files | writing.written_fields(text, entities, is_caption=bool(files))
            edited = self._state.revise(current, content, current.file)
            self._world.announce(self._state, edited)
        return edited

    def backdate(self, message: Message, *, seconds: int) -> Message:
        """Make a message this much older, as for the 48 hours in which a bot may delete it."""
        with self._world.changed:
            current = self._state.messages[message.id]
            payload = current.payload | {"date": current.payload["date"] - seconds}
            older = self._state.messages[message.id] = replace(current, payload=payload)
        return older

    def react(self, message: Message, *, age_seconds: int = 0) -> None:
        """A reaction to a message of this age, which Telegram can report as an edit of it."""
        sent_at = message.payload["date"] - age_seconds
        dates = {"date": sent_at, "edit_date": sent_at}
        self._world.push_update({"edited_message": message.payload | dates})

    def delete(self, message: Message) -> None:
        """Telegram does not tell the bot."""
        with self._world.changed:
            del self._state.messages[message.id]
            self._world.changed.notify_all()

    def press(
        self, message: Message, label: str = "", *, by: User | None = None, data: str | None = None
    ) -> ButtonPress:
        """Press the button with this label, or send `data` that no button need hold."""
        world = self._world
        with world.changed:
            press = ButtonPress(str(next(world.ids)))
            world.queries[press.id] = press
            inline_ids = [
                {"inline_message_id": inline_id}
                for inline_id, (chat, message_id) in world.inline_messages.items()
                if chat is self._state and message_id == message.id
            ]
            query = {
                "id": press.id,
                "from": self._member(by).to_json(),
                "chat_instance": str(self.id),
                "data": message.buttons[label]["callback_data"] if data is None else data,
            }
            origin = inline_ids[0] if inline_ids else {"message": message.payload}
            world.push_update({"callback_query": query | origin})
        return press

    def inline_query(self, text: str, *, by: User | None = None) -> InlineQuery:
        return InlineQuery(self._world, self._state, by or self.user, text)

    def messages(self) -> list[Message]:
        with self._world.changed:
            return list(self._state.messages.values())

    def bot_messages(self) -> list[Message]:
        return [message for message in self.messages() if message.from_bot]

    def calls(self, method: str | None = None) -> list[Call]:
        with self._world.changed:
            calls = [call for call in self._world.calls if call.chat_id == self.id]
        return [call for call in calls if method in {None, call.method}]

    def wait_for(self, predicate: Callable[[], T | None], timeout: float = 30) -> T:
        """The predicate's first true value. It is asked again after each change, under the lock."""
        return self._world.wait_for(
            predicate,
            timeout,
            lambda: f"The chat holds {self.messages()}. {self._world.describe_calls(self.id)}",
        )

    def wait_for_message(
        self, containing: str = "", *, kind: str | None = None, timeout: float = 30
    ) -> Message:
        """The bot's first message that now has this in its text or caption."""

        def find() -> Message | None:
            matches = (message for message in self.bot_messages() if containing in message.text)
            return next((message for message in matches if kind in {None, message.kind}), None)

        return self.wait_for(find, timeout)

    def add_member(self, user: User, *, admin: bool = False) -> User:
        with self._world.changed:
            self._state.members[user.id] = user
            if admin:
                self._state.admin_ids.add(user.id)
        return user

    def remove_member(self, user: User) -> None:
        """The user leaves. Telegram tells only a bot that has asked for such updates."""
        with self._world.changed:
            self._state.former_members[user.id] = self._state.members.pop(user.id)
            self._state.admin_ids.discard(user.id)

    def add_topic(self) -> int:
        with self._world.changed:
            if not self._state.profile.get("is_forum"):
                raise ValueError("Only a forum has topics")
            self._state.last_message_id += 1  # A topic's id is that of the message that opened it.
            self._state.topic_is_open[self._state.last_message_id] = True
            return self._state.last_message_id

    def close_topic(self, topic_id: int) -> None:
        with self._world.changed:
            self._state.topic_is_open[topic_id] = False

    def lose_topic(self, topic_id: int) -> None:
        """Telegram no longer finds the topic by its id, although a reply still lands in it."""
        with self._world.changed:
            self._state.unfound_topic_ids.add(topic_id)

    def hide_members(self) -> None:
        with self._world.changed:
            self._state.has_hidden_members = True

    def set_slow_mode(self, seconds: int) -> None:
        """Unless it is an admin, the bot must wait this long after each of its sends."""
        with self._world.changed:
            self._state.slow_mode_seconds = seconds

    def deny(self, *rights: Right) -> None:
        """Set what the bot may not do here. With no arguments, it may do everything again."""
        with self._world.changed:
            self._state.denied_rights = set(rights)

    def promote_bot(self, *, can_delete_messages: bool = True) -> None:
        with self._changing_bots_status():
            self._state.admin_ids.add(self._world.bot.id)
            self._state.bot_can_delete = can_delete_messages

    def demote_bot(self) -> None:
        with self._changing_bots_status():
            self._state.admin_ids.discard(self._world.bot.id)

    def block_bot(self) -> None:
        """Block the bot in a private chat, or kick it from any other."""
        with self._changing_bots_status():
            self._state.bot_is_banned = True

    def unblock_bot(self) -> None:
        with self._changing_bots_status():
            self._state.bot_is_banned = False

    def upgrade(self) -> "Chat":
        """Turn a basic group into a supergroup, which is a new chat with a new id."""
        world, old = self._world, self._state
        with world.changed:
            if old.type != "group":
                raise ValueError("Only a basic group can be upgraded")
            old.migrated_to = SUPERGROUP_ID_BASE - next(world.ids)
            profile = old.profile | {"id": old.migrated_to, "type": "supergroup"}
            new = ChatState(profile, dict(old.members), set(old.admin_ids))
            for chat, notice in (
                (old, {"migrate_to_chat_id": new.id}),
                (new, {"migrate_from_chat_id": old.id}),
            ):
                message = chat.post(chat.author_fields(self.user) | notice, from_bot=False)
                world.push_update({"message": message.payload})
            return Chat(world, new)

    def _member(self, user: User | None) -> User:
        user = user or self.user
        return self._state.members.setdefault(user.id, user)

    def _post(
        self,
        fields: Json,
        by: User | None,
        reply_to: Message | None,
        topic_id: int | None,
        file: File | None = None,
    ) -> Message:
        chat = self._state
        with self._world.changed:
            head = chat.author_fields(self._member(by)) | placement_fields(reply_to, topic_id)
            if chat.is_direct_messages:
                head |= direct_topic_fields(self._member(by))
            message = chat.post(head | fields, from_bot=False, file=file)
            self._world.announce(chat, message)
        return message

    @contextmanager
    def _changing_bots_status(self) -> Iterator[None]:
        world, chat = self._world, self._state
        with world.changed:
            change = {"chat": chat.profile, "from": self.user.to_json(), "date": int(time.time())}
            change["old_chat_member"] = world.member_json(chat, world.bot.id)
            yield
            change["new_chat_member"] = world.member_json(chat, world.bot.id)
            world.push_update({"my_chat_member": change})
