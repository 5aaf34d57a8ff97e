"""What a chat has going, and so where its next link goes."""

from collections import Counter
from collections.abc import Iterable

from clipferry.domain.jobs import Job
from clipferry.domain.records import Record
from clipferry.domain.updates import Origin
from clipferry.domain.values import JobId

MAX_OPEN_JOBS = 20
PRIVATE_LANES = 3


class ChatJobs(Record):
    """The jobs that were open when the chat last sent a link.

    Only the worker writes it, dropping the finished ones as it goes. So no job has to remember to
    give its place back, and no crash can leak one.
    """

    KIND = "chat"
    IS_CACHE = True

    job_ids: tuple[JobId, ...] = ()


def choose_lane(origin: Origin, open_jobs: Iterable[Job]) -> str:
    if not origin.is_private:
        return f"{origin.chat_id}:{origin.user_id}"
    load = Counter(job.lane for job in open_jobs if job.needs_download)
    lanes = (f"{origin.chat_id}:{number}" for number in range(PRIVATE_LANES))
    return min(lanes, key=lambda lane: load[lane])
