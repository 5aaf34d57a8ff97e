"""`clipferry dlq`: the messages that were set aside."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.commands.inputs import confirm
from clipferry_ops.errors import CommandFailed
from clipferry_ops.queues import Depth, QueueName
from clipferry_ops.terminal import aligned, moment, progress_bar, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.dead_letters import Letter

app = typer.Typer(no_args_is_help=True, help="Count, read, redrive or drop dead letters.")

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
    rows = [
        (letter.id, moment(letter.at), it["kind"], letter.group, it["reference"] or "")
        for letter, it in zip(letters, facts, strict=True)
    ]
    notes = aligned(("id", "set aside", "kind", "group", "reference"), rows) if rows else []
    if not (letters or total):
        notes.append(f"The {queue} queue has no dead letters.")
    if total > len(letters):
        notes.append(
            f"{len(letters)} of about {total:,}. Past --limit, or hidden: a FIFO queue shows "
            "a chat's later messages only once its earlier ones are gone."
        )
    return Report({"total": max(total, len(letters)), "messages": facts}, notes=notes)


@app.command()
@on_stack
def redrive(
    connection: "Connection",
    queue: Queue,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most to move.")] = 1000,
) -> Report:
    """Send dead letters back, and reopen the jobs that they ended. Deploy the fix first.

    A job that crashed or stalled begins again, and an unfinished one gets its
    next step. The letter of a job or a broadcast that has ended otherwise is
    dropped as obsolete. An interrupted run loses nothing, but what it held stays
    hidden for two minutes.
    """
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


@app.command()
@on_stack
def drop(
    connection: "Connection",
    queue: Queue,
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="From `dlq show`. Its first 6 characters will do."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Drop all of the queue's dead letters. It asks first.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --all, do not ask.")] = False,
) -> Report:
    """Discard dead letters for good, so that the alarm can fire for the next one.

    --json has their bodies. An id is looked for among the first 1,000 letters
    that are in sight.
    """
    from clipferry_ops.dead_letters import DeadLetters

    if bool(ids) == everything:
        raise CommandFailed(f"Pass either ids from `clipferry dlq show {queue}`, or --all.")
    store = DeadLetters(connection, queue)
    total = store.count()
    if everything and total and not yes:
        confirm(f"This discards the {total:,} dead letters of {queue} for good.")
    with waiting("Dropping"):
        # No more than were agreed to, since a later one is news.
        dropped = store.drop(ids) if ids else list(store.drop_first(total))
    left = max(total - len(dropped), 0)
    return Report(
        {"dropped": len(dropped), "left": left, "messages": [*map(_facts, dropped)]},
        notes=[f"Dropped {len(dropped):,}. Left: about {left:,}."],
        exit_code=EXIT_TROUBLE if everything and left else 0,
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
