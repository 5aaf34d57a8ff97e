"""The simulator as tests and the playground hold it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar

from clipferry_ops.simulator.api import bot_api, outage
from clipferry_ops.simulator.calls import Call, Json, Refusal, without_empty
from clipferry_ops.simulator.chats import SUPERGROUP_ID_BASE, Chat
from clipferry_ops.simulator.faults import Failure, Hold, LostReply, UploadHold
from clipferry_ops.simulator.flood import FloodLimits
from clipferry_ops.simulator.serving import serve
from clipferry_ops.simulator.state import ChatState, User, World, chat_id_of
from clipferry_ops.simulator.webhook import deliver_updates

T = TypeVar("T")

MAX_UPLOAD_BYTES = 50_000_000


class TelegramSimulator:
    """Telegram for one bot. Inside its `with` block it answers at `{url}/bot{token}/{method}`."""

    url: str

    def __init__(
        self,
        *,
        max_upload_bytes: int = MAX_UPLOAD_BYTES,
        flood_limits: bool = False,
        privacy_mode: bool = False,
        guest_mode: bool = True,
    ) -> None:
        self._world = World(
            max_upload_bytes=max_upload_bytes,
            flood_limits=flood_limits,
            privacy_mode=privacy_mode,
            guest_mode=guest_mode,
        )
        self.token = self._world.token
        self.bot = self._world.bot

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="clipferry-telegram-")))
            self.url = f"http://{stack.enter_context(serve(bot_api(self._world, folder)))}"
            threading.Thread(target=deliver_updates, args=[self._world], daemon=True).start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._world.changed:
            self._world.is_closed = True
            self._world.changed.notify_all()
        self.clear_faults()
        self._stack.close()

    # People and chats

    def user(
        self, first_name: str = "User", *, user_id: int | None = None, language_code: str = "en"
    ) -> User:
        return User(user_id or next(self._world.ids), first_name, language_code)

    def private_chat(self, user: User | None = None) -> Chat:
        """The user's one chat with the bot. Without a user, a new one's."""
        user = user or self.user()
        profile = {"id": user.id, "type": "private", "first_name": user.first_name}
        with self._world.changed:
            state = self._world.chats.get(user.id) or ChatState(profile, {user.id: user})
            return Chat(self._world, state)

    def group(self, owner: User | None = None, *, forum: bool = False, basic: bool = False) -> Chat:
        """A supergroup, or with `basic` a group that can still be upgraded to one."""
        number = next(self._world.ids)
        chat_id, kind = (-number, "group") if basic else (SUPERGROUP_ID_BASE - number, "supergroup")
        profile = {"id": chat_id, "type": kind, "title": "Group"} | without_empty(is_forum=forum)
        owner = owner or self.user()
        return Chat(self._world, ChatState(profile, {owner.id: owner}, {owner.id}))

    def channel(self, owner: User | None = None) -> Chat:
        chat_id = SUPERGROUP_ID_BASE - next(self._world.ids)
        profile = {"id": chat_id, "type": "channel", "title": "Channel"}
        owner = owner or self.user()
        return Chat(self._world, ChatState(profile, {owner.id: owner}, {owner.id, self.bot.id}))

    def direct_messages(self, user: User | None = None) -> Chat:
        """The chat in which users write to a channel, each in a topic of their own."""
        chat_id = SUPERGROUP_ID_BASE - next(self._world.ids)
        profile = {"id": chat_id, "type": "supergroup", "title": "Channel"}
        user = user or self.user()
        return Chat(self._world, ChatState(profile | {"is_direct_messages": True}, {user.id: user}))

    def guest_chat(
        self, owner: User | None = None, *, chat_id: int | None = None, private: bool = False
    ) -> Chat:
        """A group that the bot is not in, or with `private` the owner's chat with somebody else.

        The bot hears only of a new message that mentions it or replies to it. `chat_id` may be the
        id of one of the bot's own chats, and a call that names it then reaches that one.
        """
        number, owner = next(self._world.ids), owner or self.user()
        profile = (
            {"id": chat_id or number, "type": "private", "first_name": "Friend"}
            if private
            else {
                "id": chat_id or SUPERGROUP_ID_BASE - number,
                "type": "supergroup",
                "title": "Group",
            }
        )
        return Chat(self._world, ChatState(profile, {owner.id: owner}, is_guest=True))

    def set_guest_mode(self, enabled: bool) -> None:
        """The switch that a bot's owner has in BotFather."""
        self._world.guest_mode = enabled

    # Updates and calls

    def push_update(self, update: Json) -> Json:
        """Queue any update. One that has no `update_id` gets the next."""
        return self._world.push_update(update)

    def updates(self, chat: Chat | None = None) -> list[Json]:
        """Every update so far, or a chat's. Push one again to repeat it."""
        with self._world.changed:
            updates = list(self._world.updates)
        return [update for update in updates if chat is None or chat_id_of(update) == chat.id]

    def calls(self, method: str | None = None) -> list[Call]:
        """The calls that have ended, in that order."""
        with self._world.changed:
            return [call for call in self._world.calls if method in {None, call.method}]

    def wait_for(self, predicate: Callable[[], T | None], timeout: float = 30) -> T:
        """The predicate's first true value. It is asked again after each change, under the lock."""
        return self._world.wait_for(predicate, timeout, self._world.describe_calls)

    # Limits and faults. A fault with no method or no chat meets any.

    def set_max_upload_bytes(self, limit: int) -> None:
        self._world.max_upload_bytes = limit

    @property
    def has_flood_limits(self) -> bool:
        return self._world.flood is not None

    def set_clock(self, seconds: Callable[[], float]) -> None:
        self._world.clock = seconds

    def set_flood_limits(self, enabled: bool) -> None:
        with self._world.changed:
            self._world.flood = FloodLimits() if enabled else None

    def fail(
        self,
        refusal: Refusal,
        method: str | None = None,
        *,
        chat: Chat | None = None,
        times: int = 1,
    ) -> None:
        failure = Failure(refusal=refusal, method=method, chat_id=_id(chat), times=times)
        self._world.faults.add(failure)

    def drop_reply(
        self, method: str | None = None, *, chat: Chat | None = None, times: int = 1
    ) -> None:
        self._world.faults.add(LostReply(method=method, chat_id=_id(chat), times=times))

    def hold(
        self, method: str | None = None, *, chat: Chat | None = None, mid_upload: bool = False
    ) -> Hold:
        """Stop the next such call until released. Hanging up cancels it only `mid_upload`."""
        kind = UploadHold if mid_upload else Hold
        return self._world.faults.add(kind(method=method, chat_id=_id(chat)))

    def outage(self) -> AbstractContextManager[None]:
        """In this block the Bot API server is up, but cannot reach Telegram.

        It answers what it knows from memory. Any other call gets no answer, and takes effect when
        the block ends. Its connection breaks at once, where a real caller would time out.
        """
        return outage(self._world)

    def set_logged_out(self, is_logged_out: bool) -> None:
        """As for about ten minutes after somebody has called `logOut` with the bot's token."""
        self._world.is_logged_out = is_logged_out

    def clear_faults(self, chat: Chat | None = None) -> None:
        self._world.faults.clear(_id(chat))

    def revoke_file(self, file_id: str) -> None:
        with self._world.changed:
            self._world.files.revoke(file_id)

    def revoke_token(self) -> None:
        self._world.token_is_revoked = True

    def restore_token(self) -> None:
        self._world.token_is_revoked = False


def _id(chat: Chat | None) -> int | None:
    return chat.id if chat else None
