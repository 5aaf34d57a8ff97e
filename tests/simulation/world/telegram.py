"""The Messenger and Responder ports, and the chats behind them, under the simulator's limits."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from clipferry.domain.chat.buttons import Text
from clipferry.domain.media.caches import SentFile
from clipferry.steps.ports.chat import FileUpload, Sent
from clipferry.steps.ports.errors import (
    Blocked,
    ChatGone,
    FileIdRejected,
    FloodWait,
    MessageGone,
    MessageHasMedia,
)
from clipferry_ops.simulator import Refusal
from clipferry_ops.simulator.flood import FloodLimits
from tests.simulation.world.kernel import remote

BOT_ID = 999


@dataclass
class Shown:
    """One of the bot's messages, as it stands now."""

    id: int
    reply_to: int
    text: Text
    file: SentFile | None
    seconds: float
    """When it took this form."""


class Telegram:
    def __init__(self, kernel):
        self.kernel = kernel
        self.chats = defaultdict(dict)
        """The bot's messages, by chat and id. An inline message's id stands for its chat's."""
        self.on_shown = lambda origin, shown, is_new: None
        self.files = {}
        self.dead_file_ids = set()
        self.reactions = set()
        self.answers = {}
        self.inline_query_ids = set()
        self.blocked_ids, self.admins = set(), set()
        self.floods = 0
        """How many calls got a 429."""
        self._limits = FloodLimits()
        self._last_message_ids, self._deleted = defaultdict(int), set()

    def next_message_id(self, chat_id):
        self._last_message_ids[chat_id] += 1
        return self._last_message_ids[chat_id]

    def messages(self, chat_id):
        return list(self.chats[chat_id].values())

    def bot_id(self):
        return BOT_ID

    # Messenger

    @remote("telegram")
    def ping(self):
        pass

    @remote("telegram")
    def send_text(self, origin, text):
        self._admit(origin, 1)
        return self._post(origin, text)

    @remote("telegram")
    def edit_text(self, origin, message_id, text):
        self._edit(origin, message_id, text)

    @remote("telegram")
    def copy(self, origin, source, buttons):
        was_sent = 0 < source.message_id <= self._last_message_ids[source.chat_id]
        if not was_sent or (source.chat_id, source.message_id) in self._deleted:
            raise MessageGone("message_gone")
        self._admit(origin, 1)
        self._post(origin, buttons.but(words=f"Copy of {source.chat_id}:{source.message_id}"))

    @remote("telegram")
    def delete(self, origin, message_id):
        if not self.chats[origin.chat_id].pop(message_id, None):
            raise MessageGone("message_gone")
        self._deleted.add((origin.chat_id, message_id))

    @remote("telegram")
    def clear_reaction(self, origin):
        self.reactions.discard((origin.chat_id, origin.message_id))

    def send_media(self, origin, contents, caption, *, replacing):
        # As in the simulator, an upload counts once it is all there.
        if isinstance(contents[0], FileUpload):
            self.kernel.sleep(self.kernel.draw("upload"))
        return self.accept_media(origin, contents, caption, replacing)

    @remote("telegram")
    def accept_media(self, origin, contents, caption, replacing):
        known = tuple(it for it in contents if isinstance(it, SentFile))
        if any(it.file_id not in self.files or it.file_id in self.dead_file_ids for it in known):
            raise FileIdRejected(known)
        files, text = tuple(map(self._keep, contents)), Text.of(caption.title)
        if replacing is not None:
            # Telegram returns no message for an edit that changes nothing, or for an inline one.
            if not self._edit(origin, replacing, text, files[0]) or origin.inline_id:
                return Sent(origin.chat_id, (), ())
            return Sent(origin.chat_id, (replacing,), files)
        self._admit(origin, len(files))
        return Sent(origin.chat_id, tuple(self._post(origin, text, it) for it in files), files)

    # Responder

    def bot_username(self):
        return "clipferry_bot"

    def start_link(self, parameter):
        return f"https://t.me/{self.bot_username()}?start={parameter}"

    def invitation(self):
        return f"https://t.me/{self.bot_username()}?startgroup=true"

    @remote("telegram")
    def is_admin(self, chat_id, user_id):
        return (chat_id, user_id) in self.admins

    @remote("telegram")
    def may_delete(self, chat_id):
        return (chat_id, BOT_ID) in self.admins

    @remote("telegram")
    def toast(self, query_id, words):
        self.answers[query_id] = words

    @remote("telegram")
    def answer_inline(self, query_id, results, *, hint):
        if query_id not in self.inline_query_ids:
            return False
        self.answers[query_id] = results
        return True

    @remote("telegram")
    def react(self, origin):
        self.reactions.add((origin.chat_id, origin.message_id))

    def _keep(self, content):
        if isinstance(content, SentFile):
            return content
        file = SentFile(file_id=self.kernel.new_id(), kind=content.file.kind)
        self.files[file.file_id] = content.path.content
        return file

    def _admit(self, origin, new_messages):
        if origin.inline_id:
            raise ChatGone("inline_message_gone")
        self._charge(origin, new_messages)

    def _charge(self, origin, messages):
        if origin.chat_id in self.blocked_ids:
            raise Blocked("blocked")
        try:
            self._limits.charge(origin.chat_id, messages, now=self.kernel.seconds)
        except Refusal as refusal:
            self.floods += 1
            raise FloodWait(timedelta(seconds=refusal.parameters["retry_after"])) from None

    def _post(self, origin, text, file=None):
        shown = Shown(
            self.next_message_id(origin.chat_id), origin.message_id, text, file, self.kernel.seconds
        )
        self.chats[origin.chat_id][shown.id] = shown
        self.on_shown(origin, shown, True)
        return shown.id

    def _edit(self, origin, message_id, text, file=None):
        """Returns whether the message has changed."""
        shown = self.chats[origin.inline_id or origin.chat_id].get(message_id)
        if shown is None:
            raise MessageGone("message_gone")
        if shown.file and not file:
            raise MessageHasMedia("message_gone")
        if (shown.text, shown.file) == (text, file):
            return False
        self._charge(origin, 1)
        shown.text, shown.file, shown.seconds = text, file, self.kernel.seconds
        self.on_shown(origin, shown, False)
        return True
