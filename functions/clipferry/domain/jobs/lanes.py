"""The limits on open jobs, and each job's lane: its FIFO group in the downloads queue.

A lane runs one job at a time, and a user has only a few lanes for all chats. So the queue itself
keeps a user from holding the downloaders, and their other links wait there at no cost.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from itertools import takewhile

from clipferry.domain.chat.updates import MAX_EDIT_AGE
from clipferry.domain.failures import Reason
from clipferry.domain.jobs.job import Job
from clipferry.domain.values import JobId

MAX_OPEN_JOBS = 20  # Of one user in one chat.
MAX_OPEN_JOBS_IN_ALL = 100  # Of one group, or of one user over all chats.
MAX_LANES = 3


def lanes_for(downloaders: int) -> int:
    """How many lanes each user has. At least one downloader is left for everybody else."""
    return min(MAX_LANES, downloaders - 1)


def is_chat_full(job: Job, others: Iterable[Job]) -> bool:
    in_chat = (it for it in others if it.is_open and it.origin.chat_id == job.origin.chat_id)
    return sum(1 for _ in in_chat) >= MAX_OPEN_JOBS_IN_ALL


def has_room(job: Job, others: Collection[Job]) -> bool:
    own = _open_of_user(job, others)
    is_user_full = len(own) >= MAX_OPEN_JOBS_IN_ALL or len(_in_chat(job, own)) >= MAX_OPEN_JOBS
    return not is_user_full and not is_chat_full(job, others)


def worth_listing(job_ids: Sequence[JobId], jobs: Collection[Job], now: datetime) -> set[JobId]:
    """The open jobs, the latest that wait for an answer, which may open them again, and the latest
    failures whose message an edit of the link would withdraw.

    A job is listed just before it is stored, perhaps by an update in another chat. So an id with no
    job stays until a later job has ended.
    """
    asking = [it.id for it in jobs if not it.is_open and not it.is_done]
    stored, ended = {it.id for it in jobs}, {it.id for it in jobs if it.is_done}
    latest = takewhile(lambda it: it not in ended, reversed(job_ids))
    coming = (it for it in latest if it not in stored)
    told = [it.id for it in jobs if it.failure and it.status and now - it.created_at < MAX_EDIT_AGE]
    open_ids = (it.id for it in jobs if it.is_open)
    return {*open_ids, *asking[-MAX_OPEN_JOBS:], *told[-MAX_OPEN_JOBS:], *coming}


def choose_lane(job: Job, others: Collection[Job], lanes: int = MAX_LANES) -> str:
    """`others` are the user's and the chat's latest jobs, oldest first."""
    if previous := _previous_in_group(job, others):
        return previous.lane
    load = Counter(it.lane for it in others if it.needs_download)
    # The message of a job that was cancelled during a wait holds its lane until that wait ends.
    doubtful = {it.lane for it in others if it.failure is Reason.CANCELLED}
    names = (f"{job.origin.user_id}:{number}" for number in range(lanes))
    return min(names, key=lambda lane: (load[lane], lane in doubtful))


def leader_of(job: Job, others: Collection[Job]) -> JobId | None:
    """The job that one with a cached answer must not overtake."""
    previous = _previous_in_group(job, others)
    return (previous.leader_id or previous.id) if previous else None


def _previous_in_group(job: Job, others: Iterable[Job]) -> Job | None:
    """A group has no status messages, so there each user's videos keep their order."""
    earlier = [] if job.origin.is_private else _in_chat(job, _open_of_user(job, others))
    return earlier[-1] if earlier else None


def _open_of_user(job: Job, others: Iterable[Job]) -> list[Job]:
    return [it for it in others if it.is_open and it.origin.user_id == job.origin.user_id]


def _in_chat(job: Job, others: Iterable[Job]) -> list[Job]:
    return [it for it in others if it.origin.chat_id == job.origin.chat_id]
