"""Each port twice: as its real adapter, and as the simulation has it in memory.

All that the contract tests know of how the simulation is built is in this file.
"""

from datetime import timedelta
from functools import cached_property, partial
from time import monotonic, sleep
from types import SimpleNamespace
from uuid import uuid4

import pytest
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws.blobs import S3Blobs
from clipferry.adapters.aws.message_context import SqsMessageContext
from clipferry.adapters.aws.queues import SqsQueue
from clipferry.adapters.aws.table import DynamoTable
from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
from clipferry.adapters.formats import decode
from clipferry.adapters.telegram.client import BotApi
from clipferry.adapters.telegram.messenger import TelegramMessenger
from clipferry.adapters.telegram.responder import TelegramResponder
from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.queue_messages import Download
from tests.simulation.world import World
from tests.simulation.world.functions import MessageContext
from tests.simulation.world.media import Content, MemoryPath, Traits
from tests.support.media import make
from tests.support.sessions import fetch

__all__ = ["side"]

LEASE_TIME = timedelta(seconds=0.3)
SMALL_FILE_BYTES = 48_000
_WAIT_SECONDS = 30


@pytest.fixture(params=["real", "memory"])
def side(request):
    if request.param == "real":
        yield Real(request.getfixturevalue)
        return
    with World(seed=1) as world:
        yield InMemory(world)


class Real:
    """It starts only what a test touches."""

    def __init__(self, fixture):
        self._fixture, self._skipped = fixture, timedelta()
        self.transcoder = FfmpegTranscoder()

    def now(self):
        return machine.now() + self._skipped

    def skip(self, **span):
        self._skipped += timedelta(**span)

    def run(self, work):
        return work()

    def wait_until(self, condition):
        end = monotonic() + _WAIT_SECONDS
        while not condition():
            assert monotonic() < end, "It never came true"
            sleep(0.01)

    def message_context(self, hide):
        return SqsMessageContext(
            hide, message_age=timedelta(), deadline=self.now(), lease_time=LEASE_TIME
        )

    # AWS

    @cached_property
    def table(self):
        backend = self._fixture("backend")
        backend.empty_table()
        return DynamoTable(backend.table, self.now)

    @cached_property
    def blobs(self):
        return S3Blobs(self._fixture("backend").bucket)

    @cached_property
    def _queue_url(self):
        return self._fixture("new_queue")()

    @cached_property
    def _sqs(self):
        return self._fixture("backend").aws.client("sqs")

    @cached_property
    def queue(self):
        return SqsQueue(self._queue_url)

    def receive(self):
        for it in self._sqs.receive_message(QueueUrl=self._queue_url).get("Messages", []):
            return decode(TypeAdapter(Download), it["Body"]), it["ReceiptHandle"]
        return None, None

    def finish(self, receipt):
        self._sqs.delete_message(QueueUrl=self._queue_url, ReceiptHandle=receipt)

    # Files and sites

    @property
    def folder(self):
        return self._fixture("tmp_path")

    def file(self, words):
        (path := self.folder / uuid4().hex).write_text(words)
        return path

    def read(self, path):
        return path.read_text()

    def film(self):
        (film,) = self._fixture("site").video("Film").files.values()
        (path := self.folder / uuid4().hex).write_bytes(film)
        return path

    def long_sound(self):
        """It takes four files of SMALL_FILE_BYTES as it is, and two at a lower rate."""
        options = "-c:a aac -b:a 128k"
        return make(self.folder / "long.m4a", options, seconds=10, picture=None, sound="anoisesrc")

    @property
    def sites(self):
        return self._fixture("backend").sites

    def publish(self, title, *, items=1, held=False):
        site = self._fixture("site")
        if items == 1:
            return site.video(title, held=held).url
        return site.post(title, *(site.video(f"{title}{n}") for n in range(items))).url

    def page_without_video(self):
        return self._fixture("site").page("Words", sources=()).url

    # Telegram

    @cached_property
    def _telegram(self):
        telegram, start = self._fixture("telegram"), machine.now()
        telegram.set_clock(lambda: (start + self._skipped).timestamp())  # Only a skip moves it.
        return telegram

    @cached_property
    def _api(self):
        token = self._telegram.token
        secret = SimpleNamespace(get=lambda: token, get_fresh=lambda: token)
        return BotApi(self._telegram.url, secret)

    @cached_property
    def messenger(self):
        return TelegramMessenger(self._api)

    @cached_property
    def responder(self):
        return TelegramResponder(self._api)

    def limit_floods(self):
        self._telegram.set_flood_limits(True)

    def asked(self, *, in_group=False):
        """A new chat, and its owner's first message there."""
        self._chat = chat = self._telegram.group() if in_group else self._telegram.private_chat()
        return Origin.chat(chat.id).but(message_id=chat.send("Hi").id, user_id=chat.user.id)

    def shown(self):
        return {it.id: it.text for it in self._chat.bot_messages()}

    def block(self):
        self._chat.block_bot()

    def inline_query(self):
        self._chat.inline_query("link")
        return self._telegram.updates()[-1]["inline_query"]["id"]


class _InKernel:
    """Makes each call in a task, so that it takes its virtual time."""

    def __init__(self, port, run):
        self._port, self._run = port, run

    def __getattr__(self, name):
        method = getattr(self._port, name)
        return lambda *arguments, **options: self._run(partial(method, *arguments, **options))


class InMemory:
    def __init__(self, world):
        self._world, self._kernel, self._telegram = world, world.kernel, world.telegram
        self._queue = world.queues["downloads"]
        self._queue.consumers.clear()  # The test is its consumer.
        self.now, self.folder, self.sites = world.kernel.now, MemoryPath(), world.sites
        self.table, self.blobs, self.queue, self.messenger, self.transcoder = (
            _InKernel(port, self.run)
            for port in (
                world.table,
                world.blobs,
                self._queue,
                world.telegram,
                world.steps.downloader.transcoder,
            )
        )
        self.responder = self.messenger

    def skip(self, **span):
        self._world.run(timedelta(**span).total_seconds())

    def run(self, work):
        if self._kernel.task:
            return work()
        results = []
        self._kernel.spawn("contract", lambda: results.append(work()))
        assert self._kernel.run(_WAIT_SECONDS, lambda: results), "It never ended"
        return results[0]

    def wait_until(self, condition):
        def wait():
            while not condition():
                self._kernel.sleep(0.01)

        self.run(wait)

    def message_context(self, hide):
        limits = self._world.deployment.sources["outbound"]._replace(lease_time=LEASE_TIME)
        return MessageContext(self._kernel, hide, timedelta(), limits)

    def receive(self):
        self._world.run(0)
        receipt = self._queue.receive()
        return receipt and receipt.envelope.message, receipt

    def finish(self, receipt):
        self.queue.delete(receipt)

    def file(self, words):
        return MemoryPath("file", Content(words, len(words)))

    def read(self, path):
        return path.content.label

    def film(self):
        def download():
            url = self.publish("Film")
            with self.sites.session(url, rules=(), folder=self.folder, deadline=None) as opened:
                return fetch(opened).sources[0]

        return self.run(download)

    def long_sound(self):
        traits = Traits(parts=4, reduced_parts=2)
        return MemoryPath("source", Content("sound", SMALL_FILE_BYTES), traits)

    def publish(self, title, *, items=1, held=False):
        """Every fetch here takes long enough to be watched."""
        return self.sites.video(title, items=items)

    def page_without_video(self):
        return "https://videos.example/words"

    def limit_floods(self):
        """They are always on."""

    def asked(self, *, in_group=False):
        self._chat_id, user_id = -7 if in_group else 7, 7
        if in_group:
            self._telegram.admins.add((self._chat_id, user_id))
        message_id = self._telegram.next_message_id(self._chat_id)
        return Origin.chat(self._chat_id).but(message_id=message_id, user_id=user_id)

    def shown(self):
        return {it.id: it.text.words for it in self._telegram.messages(self._chat_id)}

    def block(self):
        self._telegram.blocked_ids.add(self._chat_id)

    def inline_query(self):
        self._telegram.inline_query_ids.add(query_id := self._kernel.new_id())
        return query_id
