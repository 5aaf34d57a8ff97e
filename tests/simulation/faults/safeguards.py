"""The bot's safeguards, each as the edit that removes it, and a seed that must then fail.

Should the code change under an edit, applying it fails and says which.
"""

from collections.abc import Callable
from contextlib import contextmanager
from inspect import getsource, unwrap
from textwrap import dedent
from types import CodeType
from typing import NamedTuple

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.jobs.job import Job
from clipferry.steps.downloader import downloads
from clipferry.steps.scheduler import tasks
from clipferry.steps.sender import broadcasts, deliveries, outbound, pacing
from clipferry.steps.shared import leases
from clipferry.steps.worker import admission, buttons, inline
from tests.simulation.world.table import Table


class Safeguard(NamedTuple):
    name: str
    seed: int
    function: Callable
    old: str
    new: str

    @contextmanager
    def removed(self):
        """Swaps the function's code, so that it changes under every name that it has."""
        function = unwrap(self.function)
        source, original = dedent(getsource(function)), function.__code__
        assert source.count(self.old) == 1, f"{function.__qualname__} lacks one {self.old!r}"
        module = compile(source.replace(self.old, self.new), original.co_filename, "exec")
        function.__code__ = next(
            it
            for it in module.co_consts
            if isinstance(it, CodeType) and it.co_name == original.co_name
        )
        try:
            yield
        finally:
            function.__code__ = original


def _condition(kind, seed):
    old = "if record.revision != "
    new = f"if record.KIND != {kind!r} and record.revision != "
    return Safeguard(f"conditional write of {kind}", seed, Table.save, old, new)


def _lease(kind, seed):
    old, new = "if entry.is_leased(", f"if entry.KIND != {kind!r} and entry.is_leased("
    return Safeguard(f"lease on {kind}", seed, leases.claim, old, new)


def _guard(name, seed, function, condition):
    """A condition that holds something back never does."""
    return Safeguard(name, seed, function, f"if {condition}:", "if False:")


def _line(name, seed, function, statement):
    return Safeguard(name, seed, function, statement, "pass")


SAFEGUARDS = [
    _condition("job", 1),
    _condition("link", 1),
    _condition("blob", 1),
    _condition("upload", 7),
    _condition("peer", 32),
    _lease("link", 1),
    _lease("blob", 1),
    _lease("upload", 6),
    _line(
        "lease renewal",
        104,
        leases.Claim.renew,
        "self._write(lambda entry: entry.leased(lease, self._now()))",
    ),
    Safeguard(
        "only a lease's holder writes",
        6513,
        leases.Claim._write,
        "entry.is_held_by(self._turn.id)",
        "True",
    ),
    Safeguard("a lease runs out", 104, leases._lease, "turn.lease_time", "turn.lease_time * 1000"),
    _guard(
        "no second resolve while a blob is leased",
        20,
        downloads._find_answer,
        "blob and blob.is_leased(now)",
    ),
    # Re-emits
    Safeguard(
        "worker re-emits a stored job",
        7,
        admission.accept_jobs,
        "for job in jobs:  #",
        "for job in new.values():  #",
    ),
    Safeguard(
        "worker re-emits after a press",
        62,
        buttons._on_job,
        "scene.worker.advance(job)",
        "toast or scene.worker.advance(job)",
    ),
    _line("worker re-emits an inline job", 35, inline.start_inline_link, "worker.advance(job)"),
    Safeguard(
        "downloader re-emits",
        115,
        downloads.download,
        "job is None or job.is_done",
        "job is None or not job.needs_download",
    ),
    _line(
        "sender asks again for a lost blob",
        10,
        outbound._show_job,
        "sender.downloads.send(job.download)",
    ),
    _line("sweep re-emits", 35, tasks._sweep, "scheduler.outbound.send(job.show)"),
    # Records of what was sent
    _line(
        "a reply's receipt",
        2,
        outbound._send_once,
        "add_if_absent(sender.table, Receipt.of(reply.id, sender.now()))",
    ),
    Safeguard(
        "a recipient's outcome",
        653,
        broadcasts.send_broadcast,
        " or found.get(Outcome, message.key)",
        "",
    ),
    Safeguard(
        "a status message's record", 1, outbound._show_status, "status=status", "status=job.status"
    ),
    Safeguard("a charge counts once", 62, ChatProfile.charged, " if it not in charged", ""),
    # Transitions
    Safeguard(
        "Cancel is too late once delivering",
        116,
        Job.cancelled,
        "self.stage is Stage.READY",
        "self.needs_delivery",
    ),
    _guard("a stopped job is not fetched", 1557, Job.fetching, "not self.needs_download"),
    Safeguard("a Retry counts once", 42, Job.retried, "round_ == self.round + 1 and ", ""),
    Safeguard("an old round cannot end a new one", 86, Job.done, "round_ == self.round", "True"),
    _guard(
        "the first attempt fixes the way", 3647, Job.delivering, "self.stage is Stage.DELIVERING"
    ),
    _line(
        "waiting costs no attempt",
        1,
        downloads._Attempt.run,
        "change(table, self.job, Job.fetch_put_off)",
    ),
    Safeguard(
        "a lost blob is not reused",
        37,
        Job.can_use,
        "lost is None or result.media.stored_at > lost",
        "True",
    ),
    Safeguard(
        "a dead file_id is uploaded again",
        20,
        deliveries._Delivery.run,
        "rejected=rejection.sent",
        "rejected=()",
    ),
    # Order, pace and tidiness
    _guard(
        "a group's known link keeps to its lane",
        1564,
        admission._decide,
        "not job.origin.is_private",
    ),
    _guard("a slot before each call", 8, pacing.Pacer.slot, "cost"),
    _line(
        "a 429 is recorded",
        402,
        pacing.Pacer.slot,
        "self._change(str(chat_id), lambda it: it.closed(until))",
    ),
    _guard(
        "a long wait holds no sender",
        9,
        pacing.Pacer.check,
        "wait_seconds > MAX_CHAT_SLEEP_SECONDS",
    ),
    _guard("a reaction is cleared", 1, outbound._close, "job.has_reaction"),
    Safeguard(
        "a reaction follows its job's record",
        552,
        admission.accept_jobs,
        "    jobs = [\n",
        "    if any(it.has_reaction for it in new.values()):\n"
        "        scene.worker.responder.react(scene.origin)\n    jobs = [\n",
    ),
    Safeguard(
        "a first reply is never skipped",
        5284,
        outbound._show_job,
        "job.progress and job.status:",
        "job.progress:",
    ),
]
