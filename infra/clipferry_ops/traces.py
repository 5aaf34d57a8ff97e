"""All that is known of one request: its job, or else its tally, and its log lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore.exceptions import ClientError

from clipferry.adapters.formats import Corrupt, NewerFormat
from clipferry.adapters.machine import now
from clipferry.domain.jobs.job import Job
from clipferry.domain.jobs.tallies import Tally, site_name
from clipferry.domain.media.time_ranges import write_clip
from clipferry.domain.views.statuses import explanation
from clipferry.domain.views.wording import words_for
from clipferry.steps.ports.errors import Outage
from clipferry_ops.connection import Connection, aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.failures import shown_link
from clipferry_ops.jobs import find_record, only_id, reference_in
from clipferry_ops.logs import MAX_LINES, Line, Search
from clipferry_ops.records import table_errors_explained
from clipferry_ops.terminal import moment, one_line, size

_DEFAULT_DAYS = 3
_TIME_BEFORE_JOB = timedelta(days=1)  # The update may have waited in its queue.
_CORRELATION_ID = re.compile(r"\w{1,40}", re.ASCII)  # It goes into a filter pattern.
# What each line has. --json keeps them.
_ROUTINE = {"timestamp", "level", "message", "service", "handler", "chat", "message_id"}
_ROUTINE |= {"correlation_id", "xray_trace_id"}


@dataclass
class Trace:
    job_id: str = ""
    job: Job | None = None
    tally: Tally | None = None
    """It is looked up only if the job is gone, which it outlasts."""
    lines: list[Line] = field(default_factory=list)
    is_cut: bool = False
    errors: list[str] = field(default_factory=list)
    """On-call may be allowed to read only the table or only the logs, and then gets that part."""

    @property
    def facts(self) -> dict[str, str]:
        if self.job:
            return _job_facts(self.job)
        return _tally_facts(self.tally) if self.tally else {}

    @property
    def job_data(self) -> dict[str, Any] | None:
        if (job := self.job) is None:
            return None
        return {
            "reference": job.reference,
            "link": shown_link(job.url),
            "site": site_name(job.url),
            "chat_id": job.origin.chat_id,
            "user_id": job.origin.user_id,
            "options": job.wish.model_dump(mode="json", exclude={"sharer_name"}),
            "stage": job.stage,
            "is_delivered": job.is_sent,
            "reason": job.failure,
            "round": job.round,
            "attempts": job.attempts,
            "asked_at": job.asked_at.isoformat(),
            "changed_at": job.changed_at.isoformat(),
        }


def read_trace(connection: Connection, text: str, *, days: int | None) -> Trace:
    reference, trace = reference_in(text), Trace()
    with _noting_failure(trace, "The table"):
        trace.job = find_record(connection, Job, reference)
        trace.tally = None if trace.job else find_record(connection, Tally, reference)
    since = now() - timedelta(days=days or _DEFAULT_DAYS)
    if record := trace.job or trace.tally:
        trace.job_id = record.id
        asked_at = record.asked_at if isinstance(record, Job) else record.created_at
        since = since if days else min(since, asked_at - _TIME_BEFORE_JOB)
    with _noting_failure(trace, "The logs"):
        _read_logs(connection, trace, trace.job_id or reference, since)
    if not trace.job_id:
        raise CommandFailed(
            " ".join(trace.errors)
            or f"The table and the logs of the last {days or _DEFAULT_DAYS} days name no job "
            f"{reference}. Try more --days."
        )
    return trace


def line_text(line: Line) -> str:
    at = f"{line.at.astimezone(UTC):%m-%d %H:%M:%S.%f}"[:-3]
    details = [
        f"{name}={str(value)[:8] if name == 'job_id' else value}"
        for name, value in line.fields.items()
        if name not in _ROUTINE
    ]
    event = " ".join([str(line.fields.get("message", "")), *details])
    return one_line(f"{at}  {line.function:<10}  {event}")


def _read_logs(connection: Connection, trace: Trace, start: str, since: datetime) -> None:
    named = Search("job_id", [start], since).run(connection)
    trace.job_id = only_id({line.fields["job_id"] for line in named}) or trace.job_id
    ids = {str(line.fields.get("correlation_id", "")) for line in named}
    ids = set(filter(_CORRELATION_ID.fullmatch, ids))
    trace.lines = (Search("correlation_id", ids, since).run(connection) if ids else []) or named
    trace.is_cut = max(len(named), len(trace.lines)) >= MAX_LINES


@contextmanager
def _noting_failure(trace: Trace, source: str) -> Iterator[None]:
    try:
        yield
    except (ClientError, Outage, Corrupt, NewerFormat) as error:
        try:
            with aws_errors_explained(), table_errors_explained():
                raise error
        except CommandFailed as explained:
            trace.errors.append(f"{source} could not be read. {explained}")


def _job_facts(job: Job) -> dict[str, str]:
    origin, wish = job.origin, job.wish
    kind = "inline" if origin.inline_id else "private" if origin.is_private else "group"
    options = (
        wish.form,
        wish.clip and write_clip(wish.clip),
        f"{wish.side_pixels or wish.settings.quality}p",
        wish.language,
        wish.is_commanded and "by a command",
        wish.is_verbose and "verbose",
        wish.is_spoiler and "spoiler",
    )
    stage = (
        job.stage,
        job.is_sent and "delivered",
        job.is_withdrawn and "withdrawn",
        job.is_held and job.needs_download and "held by the pause",
        job.retry_at and job.needs_download and f"next attempt at {moment(job.retry_at)}",
    )
    facts = {
        "link": shown_link(job.url),
        "chat": f"{origin.chat_id} ({kind}), user {origin.user_id}",
        "options": ", ".join(it for it in options if isinstance(it, str) and it),
        "stage": ", ".join(it for it in stage if isinstance(it, str)),
    }
    if reason := job.failure:
        facts["reason"] = f"{reason} ({reason.type}): {explanation(reason, words_for('en'))}"
    return facts | {
        "attempts": f"{job.attempts} to download, in round {job.round}",
        "asked": moment(job.asked_at),
        "ended" if job.is_done else "changed": moment(job.changed_at),
    }


def _tally_facts(tally: Tally) -> dict[str, str]:
    counts = tally.counts
    outcome = "failed" if counts.failed else "not delivered"
    return {
        "site": tally.site,
        "chat": f"{tally.chat_id}, user {tally.user_id}",
        "outcome": f"delivered, {size(counts.delivered_bytes)}" if counts.delivered else outcome,
        "asked": moment(tally.created_at),
        "ended": moment(tally.ended_at),
    }
