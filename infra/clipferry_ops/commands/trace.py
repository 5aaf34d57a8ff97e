"""`clipferry trace`: one request's job, and its lines in the logs of every function."""

from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.terminal import one_line, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection


@on_stack
def trace(
    connection: "Connection",
    reference: Annotated[str, typer.Argument(help="From the bot's message: (ref 1a2b3c4d).")],
    days: Annotated[
        int | None,
        typer.Option(
            min=1, max=90, help="How far back to search the logs. Default: the job's age, or 3."
        ),
    ] = None,
) -> Report:
    """Show a job, and then every log line of its request, in order.

    Those are the lines of the updates that name the job, so the message's other
    links appear too. It scans the table, and filters each function's log twice.
    """
    from clipferry_ops.logs import MAX_LINES
    from clipferry_ops.traces import line_text, read_trace

    with waiting("Searching the table and the logs"):
        found = read_trace(connection, reference, days=days)
    gone = "" if found.job or found.errors else ", which is no longer stored"
    notes = [f"Job {found.job_id}{gone}, times in UTC"]
    if facts := found.facts:
        notes += [one_line(f"{name:<10}{value}") for name, value in facts.items()] + [""]
    notes += [*map(line_text, found.lines), *found.errors]
    if not (found.lines or found.errors):
        notes.append("The logs have no line about it. They may have expired, or be a little late.")
    if found.is_cut:
        notes.append(f"There are more than these {MAX_LINES:,} lines.")
    is_whole = not (found.is_cut or found.errors)
    return Report(
        {
            "job_id": found.job_id,
            "job": found.job_data,
            "tally": found.tally and found.tally.model_dump(mode="json"),
            "is_whole": is_whole,
            "errors": found.errors,
            "lines": [{**line.fields, "function": line.function} for line in found.lines],
        },
        notes=notes,
        exit_code=0 if is_whole else EXIT_TROUBLE,
    )
