"""The playground's users and chats, and what they do together."""

import itertools
import threading
import time
from collections.abc import Sequence

from clipferry_ops.simulator import TelegramSimulator

# Each user sends this many in private, and as many in the group. That is past Telegram's limits
# for a chat, but within the bot's own: 20 acts by a user in 10 s, and 20 open jobs in a chat.
BURST_LINKS = 4
BURST_PAUSE_SECONDS = 10


class TooSoon(Exception):
    """Another burst now would only get its users muted."""


class Cast:
    def __init__(self, telegram: TelegramSimulator) -> None:
        self.telegram = telegram
        self.admin = telegram.user("Admin")
        members = [
            telegram.user("Member"),
            telegram.user("Guest"),
            telegram.user("Miembro", language_code="es"),
        ]
        self.users = {user.id: user for user in (self.admin, *members)}
        self.group = telegram.group(self.admin)
        self.group.add_member(telegram.bot, admin=True)
        self.guest_chat = telegram.guest_chat(self.admin)  # The bot is not in it.
        for member in members:
            self.group.add_member(member)
            self.guest_chat.add_member(member)
        self.storage = telegram.channel(self.admin)
        private_chats = map(telegram.private_chat, self.users.values())
        self.chats = {chat.id: chat for chat in (*private_chats, self.group, self.guest_chat)}
        self._bursting = threading.Lock()
        self._next_burst_at = time.monotonic()

    def burst(self, urls: Sequence[str]) -> int:
        """Everyone sends links at once, with Telegram's limits on. Returns how many."""
        with self._bursting:
            if time.monotonic() < self._next_burst_at:
                raise TooSoon
            self._next_burst_at = time.monotonic() + BURST_PAUSE_SECONDS
        self.telegram.set_flood_limits(True)
        sent = [
            chat.send(url, by=user)
            for url in itertools.islice(itertools.cycle(urls), BURST_LINKS)
            for user in self.users.values()
            for chat in (self.group, self.chats[user.id])
        ]
        return len(sent)
