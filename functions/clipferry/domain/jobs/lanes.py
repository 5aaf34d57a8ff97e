"""How much a chat may have going, and where its next link goes."""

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
