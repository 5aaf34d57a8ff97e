"""The limit on a chat's open jobs, and each job's lane: its FIFO group in the downloads queue."""

from collections import Counter
from collections.abc import Iterable

from clipferry.domain.jobs.job import Job

MAX_OPEN_JOBS = 20
PRIVATE_LANES = 3


def choose_lane(job: Job, open_jobs: Iterable[Job]) -> str:
    origin = job.origin
    if origin.inline_id:
        return job.id
    if not origin.is_private:
        return f"{origin.chat_id}:{origin.user_id}"
    load = Counter(job.lane for job in open_jobs if job.needs_download)
    lanes = (f"{origin.chat_id}:{number}" for number in range(PRIVATE_LANES))
    return min(lanes, key=lambda lane: load[lane])
