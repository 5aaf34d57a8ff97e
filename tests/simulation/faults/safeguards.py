"""The bot's safeguards, each as the edit of a syntax tree that removes it.

If the code changes so that an edit's selector matches no node or several, the edit fails and says
which. An edit spells out no name from the bot's code but a stored field's, which never changes.

The list does not cover the conditional writes of pace, day, receipt, outcome and broadcast records,
or the ping that holds senders back in an outage of Telegram. Races that need several faults in one
turn are staged in `test_late_functions.py`.
"""

import ast
from collections.abc import Callable
from typing import NamedTuple

from clipferry.domain.broadcasts import DeliveryOutcome
from clipferry.domain.chat.access import AccessPolicy
from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.chat.pacing import Pace
from clipferry.domain.chat.shares import Share, Usage
from clipferry.domain.jobs import lanes, reuse
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Receipt
from clipferry.domain.jobs.retries import least_delay
from clipferry.domain.jobs.shared_attempts import attempts_for
from clipferry.domain.jobs.stages import Stage
from clipferry.domain.leases import Entry
from clipferry.domain.media.caches import BlobEntry, LinkEntry, UploadEntry
from clipferry.domain.routes.home import Handover
from clipferry.domain.routes.site_state import SiteState
from clipferry.domain.routes.traffic import Traffic
from clipferry.domain.views.statuses import limit_notice
from clipferry.steps.downloader import attempts, bucket, downloads, progress, routing, slots, usage
from clipferry.steps.downloader.site_records import SiteRecords
from clipferry.steps.ports.chat import Messenger, Responder
from clipferry.steps.ports.errors import Conflict, FileIdRejected, JobStopped
from clipferry.steps.ports.platform import MessageContext, RecordBatch
from clipferry.steps.scheduler import tasks
from clipferry.steps.sender import broadcasts, deliveries, outbound, pacing, replies
from clipferry.steps.shared import dispositions, leases
from clipferry.steps.shared.chat_profiles import cancel_jobs
from clipferry.steps.shared.followers import waits_for_leader
from clipferry.steps.shared.records import add_if_absent
from clipferry.steps.worker import admin, admission, buttons, inline
from clipferry.steps.worker.context import UpdateContext
from clipferry.steps.worker.dependencies import Worker
from tests.simulation.faults.syntax import (
    FunctionTree,
    caught,
    condition,
    guard_of,
    inside,
    node,
    parameter,
    stored_field,
    use_of,
)
from tests.simulation.world.table import Table


class Safeguard(NamedTuple):
    name: str
    function: Callable
    edit: Callable[[FunctionTree], None]

    def removed(self):
        """A context in which the bot runs without this safeguard."""
        tree = FunctionTree(self.function)
        self.edit(tree)
        return tree.installed()


def _replace(selector, source):
    return lambda tree: tree.replace(tree.one(selector), source)


def _always(selector):
    return _replace(selector, "True")


def _never(selector):
    return _replace(selector, "False")


def _drop_statement(*parts):
    return _replace(node(ast.Expr, *parts), "pass")


def _exempt(tree, check, record, kind):
    """Makes the check false wherever the expression `record` is of this kind."""
    tree.replace(check, f"type({record}).__name__ != {kind.__name__!r} and ({ast.unparse(check)})")


def _conditional_write(kind):
    def edit(tree):
        _exempt(tree, tree.one(guard_of(Conflict)), tree.parameter_name(1), kind)

    return Safeguard(f"conditional write of {kind.KIND}", Table.save, edit)


def _lease_on(kind):
    def edit(tree):
        call = tree.one(node(ast.Call, Entry.is_leased))
        _exempt(tree, call, ast.unparse(call.func.value), kind)

    return Safeguard(f"lease on {kind.KIND}", leases.claim, edit)


def _lengthen_the_lease(tree):
    span = tree.one(use_of(MessageContext.lease_time))
    tree.replace(span, f"{ast.unparse(span)} * 1000")


def _advance_only_new_jobs(tree):
    # The check for a reaction goes through just the new jobs.
    new_jobs = tree.one(inside(guard_of(Responder.react), node(ast.comprehension))).iter
    tree.replace(tree.one(node(ast.For, Worker.advance)).iter, ast.unparse(new_jobs))


def _advance_only_without_a_toast(tree):
    call, toast = tree.one(node(ast.Call, Worker.advance)), tree.root.body[-1].value
    tree.replace(call, f"({ast.unparse(toast)}) or {ast.unparse(call)}")


def _return_once_downloaded(tree):
    is_done = tree.one(use_of(Job.is_done))
    tree.replace(is_done, f"not {ast.unparse(is_done.value)}.{Job.needs_download.fget.__name__}")


def _cancel_while_delivering(tree):
    needs_delivery = f"{tree.parameter_name(0)}.{Job.needs_delivery.fget.__name__}"
    tree.replace(tree.one(node(ast.Compare, Stage.READY)), needs_delivery)


def _give_each_job_a_lane(tree):
    tree.replace(tree.root.body[-1].value, f"{tree.parameter_name(0)}.id")


def _follow_any_member(tree):
    busy = f"it.id for it in {tree.parameter_name(1)} if it.{Job.needs_download.fget.__name__}"
    last = tree.root.body[-1].value
    tree.replace(last, f"({ast.unparse(last)}) or next(({busy}), None)")


def _count_waits_as_bugs(tree):
    handler = tree.one(node(ast.ExceptHandler, least_delay))
    tries = f"{tree.parameter_name(1)}.{dispositions.Receive._fields[0]}"
    last = handler.body[-1]
    dead = f"{tree.parameter_name(4)}()\n    return {dispositions.Disposition.__name__}()"
    tree.replace(last, f"if {tries} > 50:\n    {dead}\n{ast.unparse(last)}")


def _react_before_storing(tree):
    reacting = tree.one(node(ast.If, Responder.react))
    storing = tree.one(node(ast.stmt, add_if_absent))
    tree.replace(storing, f"{ast.unparse(reacting)}\n{ast.unparse(storing)}")


SAFEGUARDS = [
    *map(
        _conditional_write, (Job, LinkEntry, BlobEntry, UploadEntry, ChatProfile, SiteState, Usage)
    ),
    *map(_lease_on, (LinkEntry, BlobEntry, UploadEntry)),
    Safeguard("lease renewal", leases.Claim.renew, _drop_statement(Entry.leased)),
    Safeguard(
        "only a lease's holder writes",
        leases.Claim._write,
        _always(node(ast.Call, Entry.is_held_by)),
    ),
    Safeguard("a lease runs out", leases.new_lease, _lengthen_the_lease),
    Safeguard(
        "no second resolve while a blob is leased",
        downloads._find_answer,
        _never(condition(Entry.is_leased)),
    ),
    # Re-emits
    Safeguard("worker re-emits a stored job", admission.accept_jobs, _advance_only_new_jobs),
    Safeguard("worker re-emits after a press", buttons._on_job, _advance_only_without_a_toast),
    Safeguard(
        "worker re-emits an inline job", inline.start_inline_link, _drop_statement(Worker.advance)
    ),
    Safeguard("downloader re-emits", downloads.download, _return_once_downloaded),
    Safeguard(
        "sender asks again for a lost blob", outbound._show_job, _drop_statement(Job.download)
    ),
    Safeguard("sweep re-emits", tasks._revive, _drop_statement(Job.download)),
    # Records of what was sent
    Safeguard("a reply's receipt", replies._send_once, _drop_statement(Receipt)),
    Safeguard(
        "a recipient's outcome",
        broadcasts.send_broadcast,
        _replace(node(ast.Call, RecordBatch.get, DeliveryOutcome), "None"),
    ),
    Safeguard(
        "a status message's record",
        outbound._show_status,
        _replace(node(ast.Call, Job.showing), "lambda unchanged: unchanged"),
    ),
    Safeguard("a charge counts once", ChatProfile.charged, _always(node(ast.Compare, ast.NotIn))),
    # Transitions
    Safeguard("Cancel is too late once delivering", Job.cancelled, _cancel_while_delivering),
    Safeguard("a stopped job is not fetched", Job.fetching, _never(condition(Job.needs_download))),
    Safeguard("a Retry counts once", Job.retried, _always(node(ast.Compare, parameter(1)))),
    Safeguard(
        "an old round cannot end a new one", Job.done, _always(node(ast.Compare, parameter(1)))
    ),
    Safeguard(
        "the first attempt fixes the way", Job.delivering, _never(condition(Stage.DELIVERING))
    ),
    Safeguard(
        "waiting costs no attempt", attempts.Attempt.run, _drop_statement(Job.fetch_deferred)
    ),
    Safeguard(
        "a lost blob is not reused",
        reuse.can_use,
        _always(node(ast.Compare, stored_field("stored_at"))),
    ),
    Safeguard(
        "a dead file_id is uploaded again",
        deliveries._Delivery.run,
        _replace(node(ast.Attribute, caught(FileIdRejected)), "()"),
    ),
    # Routes and sites
    Safeguard("a link's attempts are shared", attempts_for, _never(condition(parameter(1)))),
    Safeguard(
        "a site's slots are counted", Traffic.asked, _always(node(ast.Compare, parameter(3)))
    ),
    Safeguard("a site's slot is renewed", slots.SiteSlots._renew, _drop_statement(Traffic.renewed)),
    Safeguard("Retry-After pauses the site", Traffic.slowed, _replace(parameter(1), "timedelta()")),
    Safeguard(
        "a home downloader keeps to its sites",
        routing.SiteRouter._is_off_limits,
        _never(node(ast.Compare, ast.NotIn)),
    ),
    Safeguard(
        "a job notices that its home is gone",
        downloads._Turn.wait,
        _always(use_of(SiteRecords.is_home_online.func)),
    ),
    Safeguard(
        "a handover is repeated", downloads._Turn.wait, _never(condition(Handover.needs_reminder))
    ),
    # A fair share
    Safeguard("a user has few lanes", lanes.choose_lane, _give_each_job_a_lane),
    Safeguard("a downloader is left for others", lanes.lanes_for, _replace(node(ast.BinOp), "3")),
    Safeguard("a known link follows only its own user", lanes.leader_of, _follow_any_member),
    Safeguard(
        "a leader shows its followers", Job.shows.fget, _replace(stored_field("follower_ids"), "()")
    ),
    Safeguard(
        "a job is listed before it is stored",
        lanes.worth_listing,
        _replace(node(ast.Call, parameter(0)), "()"),
    ),
    Safeguard(
        "a stopped job frees its downloader",
        progress.ProgressReporter._look,
        _never(guard_of(JobStopped)),
    ),
    Safeguard("/remove cancels jobs", admin._decide, _replace(node(ast.Call, cancel_jobs), "()")),
    Safeguard("/remove re-emits", admin._decide, _drop_statement(Worker.advance)),
    Safeguard(
        "a link that meets /remove is dropped",
        admission.accept_jobs,
        _never(condition(UpdateContext.is_served)),
    ),
    # Limits
    Safeguard("a limit on open jobs", admission._decide, _never(condition(lanes.has_room))),
    Safeguard(
        "a daily limit on links",
        ChatProfile.charged,
        _replace(node(ast.Slice, parameter(2)), "slice(None)"),
    ),
    Safeguard(
        "a daily budget", admission._spent_allowance, _never(condition(AccessPolicy.is_spent))
    ),
    Safeguard(
        "an attempt is charged", attempts.Attempt._download, _drop_statement(usage.UsageMeter.save)
    ),
    Safeguard(
        "no attempt on a spent share", downloads._Turn.wait, _never(condition(Share.is_spent))
    ),
    Safeguard(
        "an overdrawn share stops its attempts",
        usage.UsageMeter.check,
        _never(condition(Share.is_overdrawn)),
    ),
    Safeguard(
        "a group hears of a limit once",
        limit_notice,
        _always(condition(stored_field("is_commanded"))),
    ),
    Safeguard("a group hears of a spent share", downloads._show, _never(condition(limit_notice))),
    Safeguard(
        "a refusal is told in one place", admission.accept_jobs, _never(stored_field("status"))
    ),
    Safeguard(
        "a refused link is not charged",
        admission.accept_jobs,
        _always(node(ast.Compare, ast.NotIn)),
    ),
    # Outages
    Safeguard("a wait is no bug", dispositions.run_step, _count_waits_as_bugs),
    Safeguard("a job waits for a week", Job.overdue, _always(node(ast.Compare, parameter(1)))),
    Safeguard(
        "no fetch while the bucket is down",
        downloads._Turn.wait,
        _drop_statement(bucket.wait_for_bucket),
    ),
    Safeguard(
        "the sweep keeps the links' order", tasks._sweep, _replace(stored_field("created_at"), "0")
    ),
    # Order, pace and tidiness
    Safeguard(
        "a group's known link follows its user's earlier one",
        Worker.advance,
        _never(node(ast.Call, waits_for_leader)),
    ),
    Safeguard("a slot before each call", pacing.Pacer.slot, _never(condition(parameter(2)))),
    Safeguard("a 429 is recorded", pacing.Pacer.slot, _drop_statement(Pace.closed, parameter(1))),
    Safeguard("a long wait holds no sender", pacing.Pacer.check, _never(guard_of(pacing.NoSlot))),
    Safeguard("a reaction is cleared", outbound._close, _never(guard_of(Messenger.clear_reaction))),
    Safeguard("a reaction follows its job's record", admission.accept_jobs, _react_before_storing),
    Safeguard(
        "a first reply is never skipped",
        outbound._show_job,
        _always(inside(condition(Stage.FETCHING), stored_field("status"))),
    ),
]
