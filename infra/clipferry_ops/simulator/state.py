"""All that the simulated Telegram knows. One condition guards it, and tells of each change."""

import itertools
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from clipferry_ops.simulator.calls import Call, Json, Refusal, without_empty
from clipferry_ops.simulator.faults import Faults
from clipferry_ops.simulator.files import File, Files
from clipferry_ops.simulator.flood import FloodLimits
from clipferry_ops.simulator.text import mentions

T = TypeVar("T")

MEDIA_KINDS = ("video", "animation", "audio", "document", "photo")
# What an edit replaces. The rest of a message says who sent it, when and where.
_CONTENT_FIELDS = frozenset(
    (*MEDIA_KINDS, "text", "entities", "caption", "caption_entities", "has_media_spoiler")
) | {"link_preview_options", "reply_markup", "rich_message"}
_ADMIN_RIGHTS = (
    "can_change_info",
    "can_delete_messages",
    "can_delete_stories",
    "can_edit_stories",
    "can_invite_users",
    "can_manage_chat",
    "can_manage_video_chats",
    "can_post_stories",
    "can_promote_members",
    "can_restrict_members",
)


@dataclass(frozen=True)
class User:
    id: int
    first_name: str
    language_code: str | None = None
    username: str | None = None
    is_bot: bool = False

    def to_json(self) -> Json:
        names = {"id": self.id, "is_bot": self.is_bot, "first_name": self.first_name}
        return names | without_empty(language_code=self.language_code, username=self.username)


@dataclass(frozen=True)
class Message:
    """A message at one moment. An edit makes a new one, so this is safe to keep and read."""

    payload: Json  # As the Bot API shows it.
    from_bot: bool = False
    file: File | None = None
    is_silent: bool = False
    reaction: str | None = None  # The bot's.
    earlier: tuple["Message", ...] = ()  # Oldest first.
    force_reply: Json | None = None  # The ForceReply that it came with, which no payload shows.

    @property
    def id(self) -> int:
        return int(self.payload["message_id"])

    @property
    def kind(self) -> str:
        return next((kind for kind in MEDIA_KINDS if kind in self.payload), "text")

    @property
    def text(self) -> str:
        """The text or the caption."""
        return str(self.payload.get("text") or self.payload.get("caption", ""))

    @property
    def entities(self) -> list[Json]:
        return list(self.payload.get("entities") or self.payload.get("caption_entities", ()))

    @property
    def path(self) -> Path | None:
        return self.file.path if self.file else None

    @property
    def reply_to_id(self) -> int | None:
        replied = self.payload.get("reply_to_message")
        return replied["message_id"] if replied else None

    @property
    def buttons(self) -> dict[str, Json]:
        """The keyboard's buttons, by label."""
        rows = self.payload.get("reply_markup", {}).get("inline_keyboard", ())
        return {button["text"]: button for row in rows for button in row}

    @property
    def content(self) -> Json:
        return {name: self.payload[name] for name in self.payload.keys() & _CONTENT_FIELDS}

    def __repr__(self) -> str:
        return f"<{self.id} {'bot' if self.from_bot else 'user'} {self.kind} {self.text!r}>"


@dataclass
class ChatState:
    profile: Json  # The Bot API's Chat.
    members: dict[int, User]  # The first one owns the chat.
    admin_ids: set[int] = field(default_factory=set)
    former_members: dict[int, User] = field(default_factory=dict)
    topic_is_open: dict[int, bool] = field(default_factory=dict)
    unfound_topic_ids: set[int] = field(default_factory=set)
    denied_rights: set[str] = field(default_factory=set)
    has_hidden_members: bool = False
    slow_mode_seconds: int = 0
    next_send_at: float = 0  # When slow mode next lets the bot send, by the simulator's clock.
    bot_is_banned: bool = False
    bot_can_delete: bool = True  # Its right as an admin, if it is one.
    is_guest: bool = False  # The bot is no member, and is only called in by name.
    migrated_to: int | None = None
    messages: dict[int, Message] = field(default_factory=dict)
    last_message_id: int = 0

    @property
    def id(self) -> int:
        return int(self.profile["id"])

    @property
    def type(self) -> str:
        return str(self.profile["type"])

    @property
    def is_direct_messages(self) -> bool:
        return "is_direct_messages" in self.profile

    def post(
        self,
        fields: Json,
        *,
        from_bot: bool,
        file: File | None = None,
        is_silent: bool = False,
        force_reply: Json | None = None,
    ) -> Message:
        self.last_message_id += 1
        head = {"message_id": self.last_message_id, "date": int(time.time()), "chat": self.profile}
        message = Message(head | fields, from_bot, file, is_silent, force_reply=force_reply)
        self.messages[message.id] = message
        return message

    def revise(self, message: Message, content: Json, file: File | None) -> Message:
        kept = {name: message.payload[name] for name in message.payload.keys() - _CONTENT_FIELDS}
        self.messages[message.id] = replace(
            message,
            payload=kept | content | {"edit_date": int(time.time())},
            file=file,
            earlier=(*message.earlier, message),
        )
        return self.messages[message.id]

    def replies_to_bot(self, message: Message) -> bool:
        replied = self.messages.get(message.reply_to_id or 0)
        return replied is not None and replied.from_bot

    def author_fields(self, user: User) -> Json:
        return {"sender_chat": self.profile} if self.type == "channel" else {"from": user.to_json()}


def placement_fields(replied: Message | None, topic_id: int | None) -> Json:
    fields: Json = {}
    if replied:
        fields["reply_to_message"] = dict(replied.payload)
        fields["reply_to_message"].pop("reply_to_message", None)  # Replies nest one deep.
    if topic_id:
        fields |= {"message_thread_id": topic_id, "is_topic_message": True}
    elif replied and replied.payload["chat"]["type"] == "supergroup":
        # A chain of replies has a thread id too, though nothing can be sent to it.
        fields["message_thread_id"] = replied.payload.get("message_thread_id", replied.id)
    return fields


def direct_topic_fields(user: User) -> Json:
    """In a channel's direct messages each user has a topic, whose id is the user's."""
    return {"direct_messages_topic": {"topic_id": user.id, "user": user.to_json()}}


def chat_id_of(update: Json) -> int | None:
    for body in update.values():
        match body:
            case {"chat": {"id": int(chat_id)}} | {"message": {"chat": {"id": int(chat_id)}}}:
                return chat_id
    return None


@dataclass
class Query:
    """Something that a user waits for the bot to answer."""

    id: str
    asked_at: float = field(default_factory=time.monotonic)
    answer: Json | None = None  # The parameters of the call that answered it.


class ButtonPress(Query):
    """A callback query."""


@dataclass(kw_only=True)
class InlineRequest(Query):
    user: User
    text: str
    contents: dict[str, tuple[Json, File | None]] = field(default_factory=dict)  # By result id.


@dataclass(kw_only=True)
class GuestQuery(Query):
    chat: ChatState
    message: Message


@dataclass
class WebhookState:
    url: str
    secret: str | None
    max_connections: int = 40


class World:
    def __init__(
        self, *, max_upload_bytes: int, flood_limits: bool, privacy_mode: bool, guest_mode: bool
    ) -> None:
        self.changed = threading.Condition()
        self.is_closed = False
        self.ids = itertools.count(100_001)
        self.bot = User(7_000_000_001, "clipferry", username="clipferry_bot", is_bot=True)
        self.token = f"{self.bot.id}:{secrets.token_urlsafe(26)}"
        self.token_is_revoked = False
        self.is_logged_out = False
        self.stuck_calls: list[Call] | None = None  # A list only during an outage.
        self.commands: list[Json] = []
        self.descriptions: dict[tuple[str, str], str] = {}  # By field and language.
        self.guest_mode = guest_mode
        self.max_upload_bytes = max_upload_bytes
        self.privacy_mode = privacy_mode
        self.flood = FloodLimits() if flood_limits else None
        self.clock: Callable[[], float] = time.monotonic  # For flood limits and calls' times.
        self.faults = Faults()
        self.files = Files()
        self.calls: list[Call] = []
        self.chats: dict[int, ChatState] = {}
        self.queries: dict[str, Query] = {}
        self.inline_messages: dict[str, tuple[ChatState, int]] = {}
        self.update_ids = itertools.count(secrets.randbelow(10**9) + 1)
        self.updates: list[Json] = []
        self.pending_updates: list[Json] = []
        self.polled_updates: list[Json] = []
        self.allowed_updates: list[str] = []  # Empty means all.
        self.webhook: WebhookState | None = None
        self.webhook_error: Json = {}

    def push_update(self, update: Json) -> Json:
        with self.changed:
            update = {"update_id": next(self.update_ids)} | update
            if not self.allowed_updates or update.keys() & self.allowed_updates:
                self.updates.append(update)
                self.pending_updates.append(update)
            self.changed.notify_all()
        return update

    def announce(self, chat: ChatState, message: Message) -> None:
        """Tell the bot of a user's new or edited message, if it is allowed to see it."""
        if chat.is_guest:
            self._call_guest(chat, message)
        elif self._can_see(chat, message):
            kind = "channel_post" if chat.type == "channel" else "message"
            self.push_update({f"edited_{kind}" if message.earlier else kind: message.payload})
        self.changed.notify_all()

    def add_inline_message(self, chat: ChatState, message: Message) -> str:
        inline_id = f"inline-{next(self.ids)}"
        self.inline_messages[inline_id] = (chat, message.id)
        return inline_id

    def member_json(self, chat: ChatState, user_id: int) -> Json:
        """The Bot API's ChatMember."""
        user = self.bot if user_id == self.bot.id else chat.members.get(user_id)
        if user is None and user_id in chat.former_members:
            return {"user": chat.former_members[user_id].to_json(), "status": "left"}
        if user is None:
            raise Refusal(400, "member not found")
        member = {"user": user.to_json()}
        if user == self.bot and chat.bot_is_banned:
            return member | {"status": "kicked", "until_date": 0}
        if user_id not in chat.admin_ids:
            return member | {"status": "member"}
        if user_id == next(iter(chat.members)):
            return member | {"status": "creator", "is_anonymous": False}
        admin = {"status": "administrator", "is_anonymous": False, "can_be_edited": False}
        rights = dict.fromkeys(_ADMIN_RIGHTS, True)
        rights["can_delete_messages"] = user != self.bot or chat.bot_can_delete
        return member | admin | rights

    def _call_guest(self, chat: ChatState, message: Message) -> None:
        is_named = mentions(message.text, message.entities, str(self.bot.username))
        if self.guest_mode and not message.earlier and (is_named or chat.replies_to_bot(message)):
            query = GuestQuery(str(next(self.ids)), chat=chat, message=message)
            self.queries[query.id] = query
            self.push_update({"guest_message": message.payload | {"guest_query_id": query.id}})

    def _can_see(self, chat: ChatState, message: Message) -> bool:
        if chat.bot_is_banned:
            return False
        if not self.privacy_mode or chat.type == "private" or self.bot.id in chat.admin_ids:
            return True
        is_command = message.text.startswith("/")
        return is_command or chat.replies_to_bot(message) or "via_bot" in message.payload

    def wait_for(
        self, predicate: Callable[[], T | None], timeout: float, describe: Callable[[], str]
    ) -> T:
        with self.changed:
            if found := self.changed.wait_for(predicate, timeout):
                return found
            raise TimeoutError(f"Still waiting after {timeout} s. {describe()}")

    def describe_calls(self, chat_id: int | None = None) -> str:
        lines = [
            f"{call.method} to {call.chat_id}: "
            + (call.answer.get("description", "ok") if call.answer else "abandoned")
            for call in self.calls
            if call.method != "getUpdates" and chat_id in {None, call.chat_id}
        ]
        summary = f"Updates not yet taken: {len(self.pending_updates)}. Last calls:"
        return "\n  ".join([summary, *(lines[-15:] or ["none"])])
