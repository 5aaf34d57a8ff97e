"""`clipferry dlq`: the messages that were set aside."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.queues import Depth, QueueName
from clipferry_ops.terminal import moment, progress_bar, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.dead_letters import Letter

app = typer.Typer(no_args_is_help=True, help="Count, read or redrive dead letters.")

Queue = Annotated[QueueName, typer.Argument(case_sensitive=False, show_default=False)]


@app.command("list")
@on_stack
def list_(connection: "Connection") -> Report:
    """Count each queue's dead letters."""
    sqs = connection.client("sqs")
    counts = {
        queue.value: Depth.read(sqs, connection.resource(queue.dead_letters_id)).total
        for queue in QueueName
    }
    rows = [(name, f"{count:,}") for name, count in counts.items()]
    return Report(counts, rows, headings=("queue", "dead letters"))


@app.command()
@on_stack
def show(
    connection: "Connection",
    queue: Queue,
    limit: Annotated[int, typer.Option(min=1, max=200, help="The most to show.")] = 20,
) -> Report:
    """Read a queue's dead letters, and leave them there. --json has their bodies."""
    from clipferry_ops.dead_letters import DeadLetters

    store = DeadLetters(connection, queue)
    with waiting("Reading"):
        total, letters = store.count(), store.peek(limit)
    facts = [_facts(letter) for letter in letters]
    notes = [] if letters or total else [f"The {queue} queue has no dead letters."]
    if total > len(letters):
        notes.append(
            f"{len(letters)} of about {total:,}. Past --limit, or hidden: a FIFO queue shows "
            "a chat's later messages only once its earlier ones are gone."
        )
    return Report(
        {"total": max(total, len(letters)), "messages": facts},
        headings=("set aside", "kind", "group", "reference"),
        rows=[
            (moment(letter.at), it["kind"], letter.group, it["reference"] or "")
            for letter, it in zip(letters, facts, strict=True)
        ],
        notes=notes,
    )


@app.command()
@on_stack
def redrive(
    connection: "Connection",
    queue: Queue,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most to move.")] = 1000,
) -> Report:
    """Send dead letters back, and reopen the jobs that they ended. Deploy the fix first."""
    from clipferry_ops.dead_letters import DeadLetters, RedriveResult

    store = DeadLetters(connection, queue)
    total = store.count()
    wanted = min(total, limit)  # No more than were there, or one that dies again would circle.
    with progress_bar() as bar:
        results = Counter(bar.track(store.redrive(wanted), wanted, description="Redriving"))
    counts = {it.value: results[it] for it in RedriveResult} | {"left": total - results.total()}
    advice = {
        "obsolete": "Obsolete ones were dropped: their job or broadcast has ended.",
        "unreadable": "Unreadable ones were sent as they are, and may be set aside again.",
        "left": "Some are left: past --limit, or held by another reader. Run it again.",
    }
    return Report(
        counts,
        [(name, f"{count:,}") for name, count in counts.items()],
        notes=[text for name, text in advice.items() if counts[name]],
        exit_code=EXIT_TROUBLE if counts["left"] or counts["unreadable"] else 0,
    )


def _facts(letter: "Letter") -> dict[str, Any]:
    message = letter.message
    return {
        "id": letter.id,
        "at": letter.at.isoformat(),
        "kind": getattr(message, "kind", "dispatch") if message else "unreadable",
        "group": letter.group,
        "reference": getattr(message, "job_id", "")[:8] or None,
        "body": letter.body,
    }
