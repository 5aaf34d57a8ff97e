"""What happened in one run, as seen at the ports. The checks read it; the bot never does."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from clipferry.domain.broadcasts import DeliveryOutcome
from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.chat.chat_profiles import AccessStatus, ChatProfile
from clipferry.domain.chat.shares import Usage
from clipferry.domain.chat.updates import InlineChoice, MessageUpdate, Press
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Receipt, ShowJob
from clipferry.domain.leases import Entry
from clipferry.domain.media.caches import BlobEntry, LinkEntry
from clipferry.steps.ports.chat import FileUpload
from tests.simulation.world.kernel import EPOCH_SECONDS

PACED_CALLS = {f"Telegram.{it}" for it in ("send_text", "edit_text", "copy", "accept_media")}
LIMITS = (Reason.TOO_MANY_JOBS, Reason.QUOTA, Reason.SHARE_SPENT, Reason.BUDGET)


def day_of(seconds):
    return datetime.fromtimestamp(EPOCH_SECONDS + seconds, UTC).date()


class Showing(NamedTuple):
    """A message was sent or edited."""

    seconds: float
    origin: Any
    message_id: int
    piece: str | None
    """The label of its file's bytes."""
    is_new: bool
    task: Any
    words: str

    @property
    def job_id(self):
        return getattr(self.task.message, "job_id", None)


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
        self.struck = set()
        """Those of them that met one besides an outage."""
        self.jobs = defaultdict(list)
        """Every stored version, by id."""
        self.job_seconds = defaultdict(list)
        """When each of those was stored."""
        self.creators, self.first_show_seconds = {}, {}
        """By job, the task that first stored it, and when it was first queued for the sender."""
        self.counts = defaultdict(list)
        """By kind and id, the time and each version of the records that count toward a limit."""
        self.removal = None
        self.uploaded, self.stored_bytes = [], Counter()
        """The time and size of each upload, and by session what it tried to store."""
        self.first_refusal_seconds = {}
        """By link, when a refusal was first stored for it."""
        self.resolves, self.fetches, self.uploads = (defaultdict(list) for _ in range(3))
        self.calls = defaultdict(list)
        """When each task made its calls."""
        self.paced_calls, self.floods = [], []
        self.link_holders, self.blob_holders, self._entries = set(), set(), {}
        self.trespasses = []
        """The entries that were written while another held their lease."""
        self.stored = {}
        """The label of each key's bytes, even if they have vanished."""
        self._unrecorded = defaultdict(list)
        self._outages_met, self._sessions = set(), {}
        world.kernel.watchers.append(self._watch)

    def note_shown(self, origin, shown, is_new):
        task, piece = self._kernel.task, self.piece_in(shown)
        showing = Showing(
            self._kernel.seconds, origin, shown.id, piece, is_new, task, shown.text.words
        )
        self.showings.append(showing)
        if is_new:
            self._unrecorded[task].append(showing)
            if task in self.frozen:  # Its successor could not know that it would still send.
                self.in_doubt.add(showing)

    def note_fault(self, kind, task=None, message=None):
        self.faults.append(Fault(kind, task, message or (task and task.message)))
        if task is not None:
            self._note_hit(task)
            self.struck.add(task)
            if kind in ("freeze", "home_asleep"):
                self.frozen.add(task)

    def note_outage(self, kind, task):
        """However long it lasts, it is one fault for a job's attempt and one for its delivery, so
        it cannot account for either's being given up. Returns whether this is news."""
        self._note_hit(task)
        message = task.message
        is_at_work = task in self.link_holders or task.name == "outbound"
        subject = getattr(message, "job_id", None) or id(message)
        if is_news := (key := (kind, subject, task.name, is_at_work)) not in self._outages_met:
            self._outages_met.add(key)
            self.faults.append(Fault(kind, task if is_at_work else None, message))
        return is_news

    def _note_hit(self, task):
        self.hit.add(task)
        self.in_doubt.update(self._unrecorded[task])

    def tasks(self, *names):
        return [it for it in self.calls if it.name in names]

    def busy_seconds(self, tasks, count, first_seconds, last_seconds):
        """For how much of that time at least so many of the tasks ran."""
        spans = (
            (max(it.began_seconds, first_seconds), min(it.ended_seconds, last_seconds))
            for it in tasks
        )
        edges = sorted(edge for a, b in spans if a < b for edge in ((a, 1), (b, -1)))
        total = running = 0
        for (seconds, change), (next_seconds, _) in pairwise(edges):
            running += change
            total += (next_seconds - seconds) * (running >= count)
        return total

    def full_seconds(self, request, until_seconds):
        """For how long every worker or every sender was taken, as a small stack has two of each."""
        limits = self._world.deployment.sources
        return sum(
            self.busy_seconds(
                self.tasks(it), limits[it].concurrency, request.seconds, until_seconds
            )
            for it in ("updates", "outbound")
        )

    def count_at(self, kind, key, seconds):
        versions = self.counts.get((kind, key), ())
        return next((it for at, it in reversed(versions) if at <= seconds), None)

    def faults_of_update(self, origin):
        updates = (
            it for it in self.faults if isinstance(it.message, MessageUpdate | InlineChoice | Press)
        )
        return [it for it in updates if it.message.origin.post == origin.post]

    def piece_in(self, shown):
        return shown.file and self._world.telegram.files[shown.file.file_id].label

    def count(self, kind):
        return sum(it.kind == kind for it in self.faults)

    def faults_of(self, job_id):
        return [it for it in self.faults if getattr(it.message, "job_id", None) == job_id]

    def has_lost_message(self, job_id):
        """A known link in a group has no message until its leader's download has ended."""
        job_ids = (job_id, *(it.leader_id for it in self.jobs.get(job_id, ())[:1] if it.leader_id))
        return any(it.kind == "lost_message" for each in job_ids for it in self.faults_of(each))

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
                self._sessions[task] = work.session
            elif name == "Blobs.put":
                self.stored_bytes[self._sessions[task]] += arguments[1].content.size_bytes
            elif name in PACED_CALLS:
                self.paced_calls.append((arguments[0].chat_id, Work(seconds, task)))
        elif name == "Table.save":
            record = arguments[0]
            if type(record) in (Job, Receipt, DeliveryOutcome):
                self._unrecorded.pop(task, None)
            if type(record) is Job:
                self.jobs[record.id].append(record)
                self.job_seconds[record.id].append(seconds)
                self.creators.setdefault(record.id, task)
                if record.failure is Reason.CRASHED:  # Its last attempt may have left no refusal.
                    self.first_refusal_seconds.setdefault(record.url, seconds)
            elif type(record) in (ChatProfile, DailyTotals, Usage):
                self.counts[type(record), record.id].append((seconds, record))
                if getattr(record, "standing", None) is AccessStatus.REMOVED:
                    self.removal = self.removal or Work(seconds, task)
            elif isinstance(record, Entry):
                self._note_entry(record, task.main)
        elif name == "Queue.send" and type(arguments[0]) is ShowJob:
            self.first_show_seconds.setdefault(arguments[0].job_id, seconds)
        elif name == "Blobs.put":
            self.stored |= {key: it.label for key, it in self._world.blobs.contents.items()}
        elif name == "SiteSession.finish_fetch":
            request, index = arguments
            self.fetches[request.url, index].append(Work(seconds, task, request.session))
        elif name == "Telegram.accept_media" and isinstance(arguments[1][0], FileUpload):
            labels = tuple(it.path.content.label for it in arguments[1])
            self.uploads[labels].append(Work(seconds, task))
            self.uploaded += [(seconds, it.path.content.size_bytes) for it in arguments[1]]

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
            if entry.lease:
                self.link_holders.add(task)
            for refusal in (it.refusal for it in entry.results(self._kernel.now()) if it.refusal):
                url = self.jobs[task.message.job_id][0].url
                self.first_refusal_seconds.setdefault(url, refusal.at.timestamp() - EPOCH_SECONDS)
        if type(entry) is BlobEntry:
            self.blob_holders.add(task)
