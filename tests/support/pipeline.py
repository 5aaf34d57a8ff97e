"""The real steps on their real adapters, in this process, one message at a time.

Only the queues and the clock are stand-ins. So a test can let a week pass, or kill a function
after a chosen side effect, which it cannot do to the local stack. A bug in a step fails the test
at once, unless it is a StagedBug.
"""

import json
import os
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch
from uuid import uuid4

from botocore.session import Session
from pydantic import TypeAdapter

from clipferry.adapters import machine
from clipferry.adapters.aws import clients
from clipferry.adapters.formats import decode, encode
from clipferry.adapters.telegram.updates import read_update
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.broadcasts import BroadcastSend
from clipferry.domain.chat.updates import Update
from clipferry.domain.jobs.queue_messages import ForDownloader, Outbound
from clipferry.domain.routes.home import Home
from clipferry.domain.trials import ForHome
from clipferry.handlers import downloader, scheduler, sender, settings, worker
from clipferry.steps.downloader.downloads import abandon_download, download
from clipferry.steps.downloader.home import abandon_at_home, announce, work_at_home
from clipferry.steps.ports.errors import Defer
from clipferry.steps.scheduler.tasks import run_due_tasks
from clipferry.steps.sender.broadcasts import abandon_broadcast_send, send_broadcast
from clipferry.steps.sender.outbound import abandon_send, send
from clipferry.steps.shared.dispositions import Receive, count_bug, run_step
from clipferry.steps.worker.updates import apologise, handle_update
from clipferry_ops.local.aws import LocalAws
from clipferry_ops.local.resources import create_resources
from clipferry_ops.template import Template, as_text
from tests.support.bugs import describe_staged
from tests.support.direct_calls import call_directly

# A wait moves the clock on, so only the tests of pacing want any.
UNPACED = {"PaceChatBurst": 100, "PaceChatPerMinute": 6000, "PaceGroupPerMinute": 600}
LEASE_TIME = timedelta(seconds=30)
SIDE_EFFECTS = {
    "save",
    "send",
    "send_many",
    "put",
    "copy",
    "send_text",
    "edit_text",
    "delete",
    "send_media",
}
_FORMATS = {
    "updates": TypeAdapter(Update),
    "downloads": TypeAdapter(ForDownloader),
    "home": TypeAdapter(ForHome),
    "outbound": TypeAdapter(Outbound),
    "broadcasts": TypeAdapter(BroadcastSend),
}


class Killed(BaseException):
    pass


class Backend:
    """What is slow to start, and so shared: the template's resources on moto, and yt-dlp."""

    def __init__(self, site):
        self.site = site

    def __enter__(self):
        self._cleanup = ExitStack()
        self.aws = self._cleanup.enter_context(LocalAws())
        self.template = create_resources(Template.load(), self.aws)
        self.table = self.template.references["Table"]
        self.bucket = self.template.references["Bucket"]
        # Making its clients anew would take most of a short test's time.
        self.session = SimpleNamespace(create_client=cache(partial(self._new_client, Session())))
        call_directly(self.aws.client("dynamodb"), self.aws)
        self.sites = YtDlpSiteClient([self.site.address])
        self._cleanup.callback(self.sites.close)
        environment = {
            "AWS_ENDPOINT_URL": self.aws.url,
        }
        self._cleanup.enter_context(patch.dict(os.environ, environment))
        # A function takes /tmp to be its own, and other test processes are at work there.
        self.tmp = Path(self._cleanup.enter_context(TemporaryDirectory()))
        self._cleanup.enter_context(patch.object(machine, "gettempdir", lambda: self.tmp))
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def _new_client(self, session, service, **options):
        """Most of the steps' calls go to DynamoDB. The end-to-end tests make them over HTTP."""
        client = session.create_client(service, **options)
        return call_directly(client, self.aws) if service == "dynamodb" else client

    def environment(self, function, parameters):
        template = self.template.with_parameters(parameters)
        written = template.resources("AWS::Serverless::Function")[function]["Environment"]
        return {key: as_text(it) for key, it in template.resolve(written)["Variables"].items()}

    def put_secret(self, name, value):
        self.aws.client("ssm").put_parameter(
            Name=f"/clipferry/local/{name}", Value=value, Type="SecureString", Overwrite=True
        )

    def items(self):
        return self.aws.client("dynamodb").scan(TableName=self.table)["Items"]

    def empty_table(self):
        dynamodb = self.aws.client("dynamodb")
        keys = dynamodb.scan(TableName=self.table, ProjectionExpression="pk")["Items"]
        for start in range(0, len(keys), 25):
            batch = [{"DeleteRequest": {"Key": key}} for key in keys[start : start + 25]]
            dynamodb.batch_write_item(RequestItems={self.table: batch})

    def empty_bucket(self):
        s3 = self.aws.client("s3")
        for stored in s3.list_objects_v2(Bucket=self.bucket).get("Contents", []):
            s3.delete_object(Bucket=self.bucket, Key=stored["Key"])


@dataclass
class Queued:
    queue: str
    group: str
    body: str
    sent_at: datetime
    visible_at: datetime
    receives: int = 0
    id: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class FakeMessageContext:
    id: str
    message_age: timedelta
    deadline: datetime
    lease_time: timedelta = LEASE_TIME

    def keep_alive(self, renew):
        return nullcontext()


class Pipeline:
    def __init__(self, backend, telegram, sites=None):
        self.backend, self.telegram = backend, telegram
        self._sites = sites or backend.sites
        self.queued = []
        self.current_queue = None
        """Whose message is being handled, by which a test's site can tell home from Lambda."""
        self.deferrals = []
        self.dead_letters = []
        self.effects = []
        self.slept_seconds = []
        self.after_effect = lambda name, arguments: None
        self.time_for_work = timedelta(minutes=13)
        self._skipped = timedelta()
        self._stopped_at = None
        self._updates_read = 0
        self._is_dead = False
        telegram.set_clock(lambda: self.now().timestamp())
        backend.empty_table()  # Each simulator numbers its chats from the start.
        backend.put_secret("bot-token", telegram.token)
        self.configure()

    def configure(self, **parameters):
        """Deploys with these template parameters."""
        parameters = {
            "Access": "open",
            "TelegramApiUrl": self.telegram.url,
            **UNPACED,
            **parameters,
        }
        parameters = {name: str(value) for name, value in parameters.items()}

        def wire(module, kind, function, *more):
            environment = self.backend.environment(function, parameters)
            with patch.object(clients, "_session", lambda: self.backend.session):
                return self._watched(module.wire(kind.model_validate(environment), self.now, *more))

        with patch.object(downloader, "YtDlpSiteClient", lambda *_, **__: self._sites):
            self.downloader = wire(downloader, settings.DownloaderSettings, "DownloaderFunction")
        self.worker = wire(worker, settings.WorkerSettings, "WorkerFunction")
        self.sender = wire(sender, settings.SenderSettings, "SenderFunction", self._sleep)
        self.scheduler = wire(scheduler, settings.SchedulerSettings, "SchedulerFunction")

    def now(self):
        return (self._stopped_at or machine.now()) + self._skipped

    def stop_clock(self):
        """From now on only waits and skips pass time, however slow the machine is."""
        self._stopped_at = machine.now()

    def skip(self, **span):
        self._skipped += timedelta(**span)

    def _sleep(self, seconds):
        self.slept_seconds.append(seconds)
        self.skip(seconds=seconds)

    def home_online(self, *, seconds=3600):
        """A home downloader announces itself. It works whenever the home queue is run."""
        now = self.now()
        home = Home(id="1", name="pi", since=now, until=now + timedelta(seconds=seconds))
        announce(self.downloader.table, home, now)

    def tick(self):
        """The scheduler fires once."""
        try:
            run_due_tasks(self.scheduler, self.now() + timedelta(seconds=40))
        except Killed:
            self._is_dead = False

    def run(self, *queues):
        """Works until these queues (by default all) are empty, skipping over every wait."""
        for _ in range(2000):
            if not self.step(*queues):
                return
        raise AssertionError(f"The work never ends: {self.queued}, {self.deferrals[-5:]}")

    def step(self, *queues):
        """Handles the one message that is due first. False if there is none."""
        self._read_updates()
        heads = {}
        for message in self.queued:
            if not queues or message.queue in queues:
                heads.setdefault((message.queue, message.group), message)
        if not heads:
            return False
        message = min(heads.values(), key=lambda it: it.visible_at)
        self.current_queue = message.queue
        self._skipped += max(message.visible_at - self.now(), timedelta())
        self._handle(message)
        return True

    def kill_after(self, count, *names):
        """The function dies after this many more side effects (with one of these names)."""
        left = iter(range(count, -1_000, -1))

        def countdown(name, arguments):
            if (not names or name in names) and next(left) == 1:
                self.kill()

        self.after_effect = countdown

    def kill(self):
        self._is_dead = True
        raise Killed

    def enqueue(self, queue, message):
        self.queued.append(Queued(queue, message.group, encode(message), self.now(), self.now()))

    def _read_updates(self):
        updates = self.telegram.updates()
        for wire_update in updates[self._updates_read :]:
            if update := read_update(json.dumps(wire_update).encode(), machine.now()):
                self.enqueue("updates", update.but(at=update.at + self._skipped))
        self._updates_read = len(updates)

    def _handle(self, queued):
        queued.receives += 1
        message, age = decode(_FORMATS[queued.queue], queued.body), self.now() - queued.sent_at
        context = FakeMessageContext(uuid4().hex, age, self.now() + self.time_for_work)
        ports, step, abandon = {
            "updates": (self.worker, _without_context(handle_update), apologise),
            "downloads": (self.downloader, download, abandon_download),
            "home": (replace(self.downloader, is_home=True), work_at_home, abandon_at_home),
            "outbound": (self.sender, send, abandon_send),
            "broadcasts": (self.sender, _without_context(send_broadcast), abandon_broadcast_send),
        }[queued.queue]
        try:
            wait = run_step(
                partial(self._noting_deferrals, step, ports, message, context),
                Receive(queued.receives, age),
                count_bug=partial(count_bug, ports.table, queued.id, self.now),
                abandon=partial(self._noting_deferrals, abandon, ports, message),
                dead_letter=partial(self.dead_letters.append, message),
                describe_bug=describe_staged,
            ).wait
        except Killed:
            self._is_dead, wait = False, LEASE_TIME
        if wait is None:
            self.queued.remove(queued)
        else:
            queued.visible_at = self.now() + wait

    def _noting_deferrals(self, step, *arguments):
        try:
            step(*arguments)
        except Defer as deferral:
            self.deferrals.append(deferral)
            raise

    def _watched(self, ports):
        watched = {}
        for name in (it.name for it in fields(ports)):
            port = _ListQueue(self, name) if name in _FORMATS else getattr(ports, name)
            if name == "broadcaster":
                watched[name] = self._watched(replace(port, queue=_ListQueue(self, "broadcasts")))
            elif name == "pacing":
                watched[name] = self._watched(port)
            elif any(hasattr(port, effect) for effect in SIDE_EFFECTS):
                watched[name] = _Watched(self, port)
        return replace(ports, **watched)

    def call(self, method, name, *arguments, **options):
        if self._is_dead:  # A killed process runs no `finally`.
            raise Killed
        result = method(*arguments, **options)
        if name in SIDE_EFFECTS:
            self.effects.append(name)
            self.after_effect(name, arguments)
        return result


def _without_context(step):
    return lambda ports, message, _: step(ports, message)


class _ListQueue:
    def __init__(self, pipeline, name):
        self.send = partial(pipeline.enqueue, name)
        self.send_many = lambda messages: [self.send(message) for message in messages]
        self.depth = lambda: sum(message.queue == name for message in pipeline.queued)


class _Watched:
    def __init__(self, pipeline, port):
        self._pipeline, self.port = pipeline, port

    def __getattr__(self, name):
        return partial(self._pipeline.call, getattr(self.port, name), name)
