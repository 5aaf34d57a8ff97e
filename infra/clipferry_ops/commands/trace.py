"""`clipferry trace`: one request's story, from the logs of every function."""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import one_line, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.logs import Line

_REFERENCE = re.compile(r"\(?(?:ref:?\s*)?([0-9a-f]{6,32})\)?\.?")  # Also as pasted from a chat.
_CORRELATION_ID = re.compile(r"\w{1,40}", re.ASCII)  # It goes into a filter pattern.
# What each line has. --json keeps them.
_ROUTINE = {"timestamp", "level", "message", "service", "handler", "chat", "message_id"}
_ROUTINE |= {"correlation_id", "xray_trace_id"}


@on_stack
def trace(
    connection: "Connection",
    reference: Annotated[str, typer.Argument(help="From the bot's message: (ref 1a2b3c4d).")],
    days: Annotated[int, typer.Option(min=1, max=90, help="How far back to look.")] = 3,
) -> Report:
    """Show every log line of one request, in order."""
    from clipferry_ops.logs import MAX_LINES, Search

    if (typed := _REFERENCE.fullmatch(reference.strip().lower())) is None:
        raise CommandFailed("A reference is 6 to 32 of 0-9 and a-f, such as 1a2b3c4d.")
    since = datetime.now(UTC) - timedelta(days=days)
    with waiting("Searching the logs"):
        named = Search("job_id", [typed[1]], since).run(connection)
        job_ids = sorted({line.fields["job_id"] for line in named})
        if not job_ids:
            raise CommandFailed(
                f"The logs of the last {days} days name no job {typed[1]}. Try more --days."
            )
        if len(job_ids) > 1:
            raise CommandFailed(f"Several jobs begin so. Pass one of: {', '.join(job_ids[:10])}")
        ids = {str(line.fields.get("correlation_id", "")) for line in named}
        ids = set(filter(_CORRELATION_ID.fullmatch, ids))
        lines = Search("correlation_id", ids, since).run(connection) or named

    is_whole = max(len(named), len(lines)) < MAX_LINES
    fields = [{**line.fields, "function": line.function} for line in lines]
    notes = [f"Job {job_ids[0]}, times in UTC", *map(_told, lines)]
    return Report(
        {"job_id": job_ids[0], "is_whole": is_whole, "lines": fields},
        notes=notes if is_whole else [*notes, f"There are more than these {MAX_LINES:,} lines."],
        exit_code=0 if is_whole else EXIT_TROUBLE,
    )


def _told(line: "Line") -> str:
    at = f"{line.at.astimezone(UTC):%m-%d %H:%M:%S.%f}"[:-3]
    details = [
        f"{name}={str(value)[:8] if name == 'job_id' else value}"
        for name, value in line.fields.items()
        if name not in _ROUTINE
    ]
    event = " ".join([str(line.fields.get("message", "")), *details])
    return one_line(f"{at}  {line.function:<10}  {event}")
