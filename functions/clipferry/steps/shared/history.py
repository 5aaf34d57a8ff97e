"""Erases what a user has asked for, which is the table's part of /forget."""

from itertools import takewhile

from clipferry.domain.chat.chat_profiles import ChatProfile
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import ENDED
from clipferry.domain.jobs.tallies import Tally
from clipferry.domain.records import history_of
from clipferry.domain.values import UserId
from clipferry.steps.ports.platform import Listed, Table
from clipferry.steps.shared.records import all_listed, update_record


def erase_history(table: Table, user_id: UserId) -> None:
    """An unfinished job goes on, since the user is still owed its result."""
    if profile := table.get(ChatProfile, str(user_id)):
        for job in table.get_many([(Job, it) for it in profile.job_ids]).all(Job):
            if not job.is_done and job.origin.user_id == user_id:
                update_record(table, job, Job.forgotten)
    # The scheduler moves a job from the first list to the second, so read them in this order.
    start = f"{user_id}:"
    listed = all_listed(table, ENDED, after=start)
    ended = list(takewhile(lambda it: it.position.startswith(start), listed))
    history = list(all_listed(table, history_of(user_id)))
    # The scheduler may be writing these tallies now. If it is later still, it finds the job gone.
    tallies = [Listed(Tally.KIND, it.id, "") for it in ended]
    table.delete([*{(it.kind, it.id): it for it in (*ended, *history, *tallies)}.values()])
