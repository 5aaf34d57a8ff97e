"""An operator who also reaches a Pipeline's queues, and jobs that have failed by our fault."""

from contextlib import contextmanager

from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.job_state import DUE
from clipferry.steps.downloader.downloads import abandon_download
from clipferry_ops.queues import QueueName
from tests.support.operator import operator_of
from tests.support.pipeline import Queued


@contextmanager
def on_call_for(bot, folder, new_queue):
    with operator_of(bot, folder) as operator:
        for queue in (QueueName.DOWNLOADS, QueueName.OUTBOUND):
            operator.resources[queue.logical_id] = new_queue()
        yield operator


def hand_to_bot(operator):
    """Moves what a command has queued to the pipeline's own queues."""
    bot, sqs = operator.bot, operator.bot.backend.aws.client("sqs")
    for queue in (QueueName.OUTBOUND, QueueName.DOWNLOADS):
        url, at = operator.resources[queue.logical_id], bot.now()
        while batch := sqs.receive_message(
            QueueUrl=url, MaxNumberOfMessages=10, MessageSystemAttributeNames=["All"]
        ).get("Messages"):
            for it in batch:
                group = it["Attributes"]["MessageGroupId"]
                bot.queued.append(Queued(queue.value, group, it["Body"], at, at))
                sqs.delete_message(QueueUrl=url, ReceiptHandle=it["ReceiptHandle"])


def crash_open_jobs(bot):
    """Every download that the chats have asked for is given up as crashed."""
    bot.run("updates", "outbound")
    bot.queued.clear()
    table = bot.worker.table
    jobs = [table.get(Job, it.id) for it in table.listed(DUE, limit=100)]
    for job in jobs:
        abandon_download(bot.downloader, job.download)
    bot.run()
    return jobs


def crash(bot, chat, url):
    chat.send(url)
    (job,) = crash_open_jobs(bot)
    return job
