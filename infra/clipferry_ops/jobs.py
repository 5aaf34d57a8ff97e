"""Finds a job by the reference that the bot gave its user."""

import re
from collections.abc import Collection

from clipferry.adapters.machine import now
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.queue_messages import RECORD_LIFETIME
from clipferry.steps.ports.platform import R
from clipferry_ops.connection import Connection
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import open_table, scan

_ID = r"(?P<id>[0-9a-f]{6,32})"
_ALONE = re.compile(rf"\W*(?:(?:ref|reference|job|job_id)[^\w/]*)?{_ID}\W*")
_IN_MESSAGE = re.compile(rf"\(ref\s+{_ID}\)")
_WHOLE_ID_CHARS = 32
_MAX_IDS_NAMED = 10


def read_reference(text: str) -> str | None:
    """Takes `1A2B3C4D`, `ref: 1a2b3c4d`, or the bot's whole message. None for any other text."""
    text = text.lower()
    if alone := _ALONE.fullmatch(text):
        return alone["id"]
    found = sorted(set(_IN_MESSAGE.findall(text)))
    if len(found) > 1:
        raise CommandFailed(f"That holds several references. Pass one of: {', '.join(found)}")
    return found[0] if found else None


def reference_in(text: str) -> str:
    if (reference := read_reference(text)) is None:
        raise CommandFailed("A reference is 6 to 32 of 0-9 and a-f, such as 1a2b3c4d.")
    return reference


def find_job(connection: Connection, text: str) -> Job:
    """Raises CommandFailed unless the text is a reference that names exactly one stored job."""
    reference = reference_in(text)
    if job := find_record(connection, Job, reference):
        return job
    raise CommandFailed(
        f"There is no job {reference}. A job is kept for {RECORD_LIFETIME.days} days, "
        "or until its user sends /forget."
    )


def find_record(connection: Connection, kind: type[R], reference: str) -> R | None:
    """No index lists jobs by the start of their id, so anything but a whole id takes a scan."""
    if len(reference) == _WHOLE_ID_CHARS:
        return open_table(connection, now).get(kind, reference)
    found = {it.id: it for it in scan(connection, kind) if it and it.id.startswith(reference)}
    return found.get(only_id(found) or "")


def only_id(job_ids: Collection[str]) -> str | None:
    if len(job_ids) > 1:
        named = ", ".join(sorted(job_ids)[:_MAX_IDS_NAMED])
        raise CommandFailed(f"Several jobs begin so. Pass one of: {named}")
    return next(iter(job_ids), None)
