"""What happened in one run, as seen at the ports. The checks read it; the bot never does."""

from collections import defaultdict
from typing import Any, NamedTuple

from clipferry.domain.broadcasts import DeliveryOutcome
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Receipt
from clipferry.domain.leases import Entry
from clipferry.domain.media.caches import BlobEntry
from clipferry.steps.ports.chat import FileUpload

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
            if kind == "freeze":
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
            if name == "SiteSession.resolve":
                self.resolves[self.jobs[task.message.job_id][0].url].append(Work(seconds, task))
            elif name in PACED_CALLS:
                self.paced_calls.append((arguments[0].chat_id, Work(seconds, task)))
        elif name == "Table.save":
            record = arguments[0]
            if type(record) in (Job, Receipt, DeliveryOutcome):
                self._unrecorded.pop(task, None)
            if type(record) is Job:
                self.jobs[record.id].append(record)
            elif isinstance(record, Entry):
                self._note_entry(record, task if task.owner is None else task.owner)
        elif name == "Blobs.put":
            self.stored |= {key: it.label for key, it in self._world.blobs.contents.items()}
        elif name == "SiteSession.finish_fetch":
            self.fetches[arguments].append(Work(seconds, task))
        elif name == "Telegram.accept_media" and isinstance(arguments[1][0], FileUpload):
            labels = tuple(it.path.content.label for it in arguments[1])
            self.uploads[labels].append(Work(seconds, task))

    def _note_entry(self, entry, task):
        name = (entry.KIND, entry.id)
        holder, before = self._entries.get(name, (task, entry))
        if holder is not task and before.is_leased(self._kernel.now()):
            self.trespasses.append(name)
        self._entries[name] = (task, entry)
        if type(entry) is BlobEntry:
            self.blob_holders.add(task)
