"""A run in words: one line for each call that changes something, each act and each fault."""

from clipferry.domain.chat.buttons import Text
from clipferry.domain.chat.updates import Origin
from clipferry.domain.jobs.job import Job
from clipferry.domain.leases import Entry
from clipferry.domain.records import Record
from clipferry.domain.routes.site_state import SiteState
from clipferry.domain.values import Queued
from tests.simulation.faults.story import place_of
from tests.simulation.world.sites import SiteRequest

_READS = {"Table.get", "Table.get_many", "Table.listed", "Table.count", "Queue.depth"}


class Trace:
    def __init__(self, world, write):
        self._kernel, self._write = world.kernel, write
        self._numbers, self._calls = {}, {}
        world.kernel.watchers.append(self._watch)
        world.sites.on_refusal = lambda it: self.tell(f"SITE {it.refusal}: {_brief(it)}")

    def tell(self, line):
        task, who = self._kernel.task, ""
        if task is not None:
            who = f"{task.name}#{self._numbers.setdefault(task, len(self._numbers))}"
        if line.startswith("FAULT") and (call := self._calls.get(task)):
            line += f", {'after' if call.has_happened else 'at'} {_describe(call)}"
        self._write(f"{self._kernel.seconds:9.3f} {who:14} {line}")

    def _watch(self, call):
        self._calls[self._kernel.task] = call
        if call.has_happened and call.name not in _READS and self._kernel.task.name != "presence":
            self.tell(_describe(call))


def _describe(call):
    return " ".join([call.name, *filter(None, map(_brief, call.arguments))])


def _brief(value):
    match value:
        case Job():
            status = value.status and value.status.message_id
            return (
                f"job {value.reference} {value.stage} failure={value.failure} round={value.round} "
                f"attempts={value.attempts} status={status} sent={value.parcels_sent}"
            )
        case SiteState():
            slots, waiters, slowdown = (
                value.traffic.slots,
                value.traffic.waiters,
                value.traffic.slowdown,
            )
            return (
                f"site {value.id} slots={len(slots)} waiters={len(waiters)} slowed={bool(slowdown)}"
            )
        case Entry():
            return f"{value.KIND} {value.id[:8]} {'leased' if value.lease else 'free'}"
        case Record():
            return f"{value.KIND} {value.id[:12]}"
        case Queued():
            return f"{type(value).__name__} {getattr(value, 'job_id', '')[:8]}"
        case Origin():
            return place_of(value)
        case Text():
            return repr(value.words[:40])
        case int():
            return str(value)
        case [first, *_] if hasattr(first, "file_id") or hasattr(first, "thumbnail"):
            return f"{len(value)} by {type(first).__name__}"
        case SiteRequest():
            return f"{value.url} over {value.route}"
    return str(value) if hasattr(value, "total_seconds") else None
