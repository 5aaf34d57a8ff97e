"""What happened in one run, as seen at the ports. The checks read it; the bot never does."""

from collections import defaultdict
from typing import Any, NamedTuple

from clipferry.domain.broadcasts import DeliveryOutcome
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Receipt
from clipferry.domain.leases import Entry
from clipferry.domain.media.caches import BlobEntry, LinkEntry
from clipferry.steps.ports.chat import FileUpload
from tests.simulation.world.kernel import EPOCH_SECONDS

PACED_CALLS = {f"Telegram.{it}" for it in ("send_text", "edit_text", "copy", "accept_media")}


class Showing(NamedTuple):
    """A message was sent or edited."""

    seconds: float
    origin: Any
    message_id: int
    piece: str | None
    """The label of its file's bytes."""
    is_new: bool
    task: Any


class Work(NamedTuple):
    seconds: float
    task: Any
    session: Any = None


class Fault(NamedTuple):
    kind: str
    task: Any
    message: Any


class Ledger:
    def __init__(self, world):
        self._world, self._kernel = world, world.kernel
        self.showings, self.faults = [], []
        self.in_doubt = set()
        """New messages that a fault kept us from recording: the one window for a duplicate."""
        self.hit, self.frozen = set(), set()
        """The tasks that met a fault."""
        self.jobs = defaultdict(list)
        """Every stored version, by id."""
        self.job_seconds = defaultdict(list)
        """When each of those was stored."""
        self.first_refusal_seconds = {}
        """By link, when a refusal was first stored for it."""
        self.resolves, self.fetches, self.uploads = (defaultdict(list) for _ in range(3))
        self.calls = defaultdict(list)
        """When each task made its calls."""
        self.paced_calls, self.floods = [], []
        self.blob_holders, self._entries = set(), {}
        self.trespasses = []
        """The entries that were written while another held their lease."""
        self.stored = {}
        """The label of each key's bytes, even if they have vanished."""
        self._unrecorded = defaultdict(list)
        world.kernel.watchers.append(self._watch)

    def note_shown(self, origin, shown, is_new):
        task, piece = self._kernel.task, self.piece_in(shown)
        showing = Showing(self._kernel.seconds, origin, shown.id, piece, is_new, task)
        self.showings.append(showing)
        if is_new:
            self._unrecorded[task].append(showing)
            if task in self.frozen:  # Its successor could not know that it would still send.
                self.in_doubt.add(showing)

    def note_fault(self, kind, task=None, message=None):
        self.faults.append(Fault(kind, task, message or (task and task.message)))
        if task is not None:
            self.hit.add(task)
            self.in_doubt.update(self._unrecorded[task])
            if kind in ("freeze", "home_asleep"):
                self.frozen.add(task)

    def piece_in(self, shown):
        return shown.file and self._world.telegram.files[shown.file.file_id].label

    def count(self, kind):
        return sum(it.kind == kind for it in self.faults)

    def faults_of(self, job_id):
        return [it for it in self.faults if getattr(it.message, "job_id", None) == job_id]

    def faults_in(self, chat_id):
        return [it for it in self.faults if getattr(it.message, "chat_id", None) == chat_id]

    def _watch(self, call):
        name, arguments, has_happened = call
        task, seconds = self._kernel.task, self._kernel.seconds
        if not has_happened:
            self.calls[task].append(seconds)
            if name == "SiteSession.finish_resolve":
                work = Work(seconds, task, arguments[0].session)
                self.resolves[self.jobs[task.message.job_id][0].url].append(work)
            elif name in PACED_CALLS:
                self.paced_calls.append((arguments[0].chat_id, Work(seconds, task)))
        elif name == "Table.save":
            record = arguments[0]
            if type(record) in (Job, Receipt, DeliveryOutcome):
                self._unrecorded.pop(task, None)
            if type(record) is Job:
                self.jobs[record.id].append(record)
                self.job_seconds[record.id].append(seconds)
            elif isinstance(record, Entry):
                self._note_entry(record, task.main)
        elif name == "Blobs.put":
            self.stored |= {key: it.label for key, it in self._world.blobs.contents.items()}
        elif name == "SiteSession.finish_fetch":
            request, index = arguments
            self.fetches[request.url, index].append(Work(seconds, task, request.session))
        elif name == "Telegram.accept_media" and isinstance(arguments[1][0], FileUpload):
            labels = tuple(it.path.content.label for it in arguments[1])
            self.uploads[labels].append(Work(seconds, task))

    def _note_entry(self, entry, task):
        name = (entry.KIND, entry.id)
        holder, before = self._entries.get(name, (task, entry))
        if holder is not task and before.is_leased(self._kernel.now()):
            if getattr(entry, "waiter_ids", ()) > getattr(before, "waiter_ids", ()):
                self._entries[name] = (holder, entry)  # A waiter may only add its id.
                if entry.but(waiter_ids=before.waiter_ids, revision=before.revision) == before:
                    return
            self.trespasses.append(name)
        self._entries[name] = (task, entry)
        if type(entry) is LinkEntry:
            for refusal in (it.refusal for it in entry.results(self._kernel.now()) if it.refusal):
                url = self.jobs[task.message.job_id][0].url
                self.first_refusal_seconds.setdefault(url, refusal.at.timestamp() - EPOCH_SECONDS)
        if type(entry) is BlobEntry:
            self.blob_holders.add(task)
