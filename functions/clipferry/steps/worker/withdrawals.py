"""Takes back what a message asked for before it was edited, and the hint that it got."""

from collections.abc import Sequence
from functools import partial

from clipferry.domain.chat.buttons import Text
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Receipt, Removal, Reply
from clipferry.steps.shared.records import update_record
from clipferry.steps.worker.context import UpdateContext


def withdraw_others(context: UpdateContext, wanted: Sequence[Job] = ()) -> None:
    """Withdraws the message's jobs that are not among those that its new text asks for."""
    table, drafts = context.worker.table, {it.id: it for it in wanted}
    for job in _jobs_of_message(context):
        if (draft := drafts.get(job.id)) is None:
            rule = partial(Job.withdrawn, edit_id=context.update.id)
            if update_record(table, job, rule).is_withdrawn:
                context.worker.outbound.send(job.show)
        else:
            update_record(table, job, partial(Job.reworded, wish=draft.wish))


def give_hint(context: UpdateContext, hint: Text | str) -> None:
    """A message has one hint or question at a time, which an edit of it can change."""
    if context.origin.copy_of is None:  # A channel's post has had its hint in the channel.
        context.worker.outbound.send(_hint(context, hint))


def withdraw_hint(context: UpdateContext, *, only_if_sent: bool = False) -> None:
    worker, reply_id = context.worker, _hint(context, "").id
    if not only_if_sent or worker.table.get(Receipt, reply_id):
        worker.outbound.send(Removal(origin=context.origin, message_ids=(), reply_id=reply_id))


def keep_message(context: UpdateContext) -> None:
    """For an edit that is otherwise ignored, and may have added words to a bare link."""
    for job in _jobs_of_message(context):
        update_record(context.worker.table, job, Job.keeping_message)


def _jobs_of_message(context: UpdateContext) -> list[Job]:
    """Telegram does not send an edit's old text, so the jobs are found in the user's profile."""
    here = (context.origin.chat_id, context.origin.message_id)
    listed = context.worker.table.get_many([(Job, it) for it in context.user.job_ids]).all(Job)
    return [it for it in listed if (it.origin.chat_id, it.origin.message_id) == here]


def _hint(context: UpdateContext, text: Text | str) -> Reply:
    return Reply.to(context.origin, text, purpose="hint").but(supersedes=True)
