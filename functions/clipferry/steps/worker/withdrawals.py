"""Takes back what a message asked for before it was edited."""

from collections.abc import Sequence
from functools import partial

from clipferry.domain.jobs.job import Job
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
        elif not draft.wish.sharer_name:  # The message has gained words, which must not be deleted.
            update_record(table, job, Job.keeping_message)


def keep_message(context: UpdateContext) -> None:
    """For an edit that is otherwise ignored, and may have added words to a bare link."""
    for job in _jobs_of_message(context):
        update_record(context.worker.table, job, Job.keeping_message)


def _jobs_of_message(context: UpdateContext) -> list[Job]:
    """Telegram does not send an edit's old text, so the jobs are found in the user's profile."""
    here = (context.origin.chat_id, context.origin.message_id)
    listed = context.worker.table.get_many([(Job, it) for it in context.user.job_ids]).all(Job)
    return [it for it in listed if (it.origin.chat_id, it.origin.message_id) == here]
