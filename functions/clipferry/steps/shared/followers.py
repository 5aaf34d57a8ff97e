"""Keeps a cached answer in a group behind its user's earlier link, without a downloader."""

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import Outbound
from clipferry.steps.ports.platform import Queue, Table
from clipferry.steps.shared.records import update_record


def waits_for_leader(table: Table, outbound: Queue[Outbound], job: Job) -> bool:
    """If so, the downloader shows the job once it has finished with the leader."""
    if job.is_done or job.needs_download or job.leader_id is None:
        return False
    if (leader := table.get(Job, job.leader_id)) is None:
        return False
    leader = update_record(table, leader, lambda it: it.followed_by(job.id))
    if not leader.needs_download:  # Its downloader may not have queued these yet.
        for show in leader.shows:
            outbound.send(show)
    return leader.needs_download
