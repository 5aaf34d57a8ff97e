"""Who used the bot, and how much. No index lists jobs by day, so this scans the table."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from pydantic import BaseModel, TypeAdapter

from clipferry.adapters.formats import Corrupt, NewerFormat, decode
from clipferry.adapters.machine import now
from clipferry.domain.chat.access import DailyTotals
from clipferry.domain.jobs.job import Job
from clipferry_ops.connection import Connection
from clipferry_ops.records import open_table


class ChatUsage(BaseModel):
    chat_id: int
    links: int = 0
    delivered: int = 0
    failed: int = 0
    delivered_bytes: int = 0
    """Also of known videos, which cost no upload."""

    def count(self, job: Job) -> None:
        self.links += 1
        if job.media and job.is_sent:
            self.delivered += 1
            self.delivered_bytes += sum(file.size_bytes for file in job.media.files)
        elif job.failure is not None:
            self.failed += 1


class Usage(BaseModel):
    chats: list[ChatUsage]
    """The busiest first."""
    uploaded_bytes: dict[str, int]
    """By day, oldest first."""
    unreadable_jobs: int


def read_usage(connection: Connection, *, days: int) -> Usage:
    """The days are in UTC, and today is the last of them."""
    today = now().replace(hour=0, minute=0, second=0, microsecond=0)
    starts = [today - timedelta(days=back) for back in reversed(range(days))]
    chats: dict[int, ChatUsage] = {}
    unreadable = 0
    for job in _jobs(connection):
        if job is None:
            unreadable += 1
        elif job.created_at >= starts[0]:
            chat_id = job.origin.chat_id
            chats.setdefault(chat_id, ChatUsage(chat_id=chat_id)).count(job)
    return Usage(
        chats=sorted(chats.values(), key=lambda it: (-it.links, it.chat_id)),
        uploaded_bytes=_uploaded_bytes(connection, starts),
        unreadable_jobs=unreadable,
    )


def _jobs(connection: Connection) -> Iterator[Job | None]:
    job_format, paginator = TypeAdapter(Job), connection.client("dynamodb").get_paginator("scan")
    for page in paginator.paginate(
        TableName=connection.resource("Table"),
        FilterExpression="begins_with(pk, :kind)",
        ExpressionAttributeValues={":kind": {"S": f"{Job.KIND}#"}},
    ):
        for item in page["Items"]:
            try:
                yield decode(job_format, item["body"]["S"])
            except (Corrupt, NewerFormat, KeyError):
                yield None


def _uploaded_bytes(connection: Connection, starts: list[datetime]) -> dict[str, int]:
    ids = [DailyTotals.of(start).id for start in starts]
    found = open_table(connection, now).get_many([(DailyTotals, it) for it in ids]).all(DailyTotals)
    return dict.fromkeys(ids, 0) | {day.id: day.bytes_uploaded for day in found}
