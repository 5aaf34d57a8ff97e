"""Queues a job's next steps from the operator's machine."""

from clipferry.adapters.aws.queues import SqsQueue
from clipferry.domain.jobs.job import Job
from clipferry_ops.connection import Connection
from clipferry_ops.queues import QueueName


class JobQueues:
    def __init__(self, connection: Connection) -> None:
        sqs = connection.client("sqs")
        self._outbound = SqsQueue(connection.resource(QueueName.OUTBOUND.logical_id), sqs)
        self._downloads = SqsQueue(connection.resource(QueueName.DOWNLOADS.logical_id), sqs)

    def advance(self, job: Job) -> None:
        """As in Worker.advance, the status goes first, and a group's download has none."""
        if not job.needs_download or job.origin.is_private or job.status:
            self._outbound.send(job.show)
        if job.needs_download:
            self._downloads.send(job.download)
