"""A broadcast on the operator's terminal: its preview, its progress and its result."""

import time
from dataclasses import replace
from datetime import datetime

import typer
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn

from clipferry.domain.broadcasts import Broadcast, DeliveryStatus, Phase
from clipferry.domain.chat.updates import Origin
from clipferry.domain.views.broadcasts import BroadcastProgress
from clipferry_ops.broadcasts import BroadcastStore
from clipferry_ops.commands.base import Report
from clipferry_ops.errors import CommandFailed
from clipferry_ops.records import on_failure
from clipferry_ops.terminal import progress_bar

EXIT_FAILURES, EXIT_CANCELLED, EXIT_INTERRUPTED = 3, 4, 130

_COUNTED_PER_SECOND = 10_000  # Each look counts every outcome, and each count is paid for.
_MAX_POLL_SECONDS = 60
_SUMMARY_LENGTH = 30


def show_preview(
    content: Origin | str,
    progress: BroadcastProgress,
    start_at: datetime | None,
    *,
    repeats: int,
    running: int,
) -> None:
    lines = [
        content if isinstance(content, str) else _summary(content),
        "",
        f"Chats: {progress.pending:,}. It will take about {progress.time_left}.",
        f"It starts at {_moment(start_at)}." if start_at else "It starts at once.",
        unreachable_note(progress.broadcast),
    ]
    if repeats:
        lines.append(f"Repeated ids, which get it once: {repeats:,}.")
    if running:
        lines.append(f"Broadcasts already running, which go first: {running}.")
    typer.echo("\n".join(lines), err=True)


def unreachable_note(broadcast: Broadcast) -> str:
    count = f"Allowed users who cannot be reached: {broadcast.unreachable or 0:,}."
    return f"{count} `clipferry admin list` says why." if broadcast.unreachable else count


def listing(broadcasts: list[Broadcast]) -> Report:
    return Report(
        [_facts(it) for it in broadcasts],
        headings=("id", "phase", "chats", "starts", "message"),
        rows=[
            (
                it.id,
                it.phase.value,
                f"{it.recipients:,}",
                _moment(it.start_at or it.created_at),
                _summary(it.source or it.text),
            )
            for it in broadcasts
        ],
        notes=[] if broadcasts else ["There are no broadcasts."],
    )


def status_report(progress: BroadcastProgress) -> Report:
    broadcast = progress.broadcast
    counts = {it.value: progress.counts.get(it, 0) for it in DeliveryStatus}
    counts["pending"] = progress.pending
    rows = [("broadcast", broadcast.id), ("phase", broadcast.phase.value)]
    if broadcast.start_at:
        rows.append(("starts", _moment(broadcast.start_at)))
    rows += [(name, f"{count:,}") for name, count in counts.items()]
    if broadcast.unreachable:
        rows.append(("allowed, but not reachable", f"{broadcast.unreachable:,}"))
    seconds_left = None
    if broadcast.is_active:
        seconds_left = int(progress.time_left.total_seconds())
        rows.append(("time left", str(progress.time_left)))
    return Report(
        _facts(broadcast) | counts | {"seconds_left": seconds_left},
        rows=rows,
        notes=["Telegram cannot find the message to copy."] if broadcast.is_source_gone else [],
    )


def watch(store: BroadcastStore, broadcast: Broadcast) -> Report:
    """Until it is done or cancelled. Only then is the exit code 0, 3 or 4."""
    if broadcast.phase is Phase.DRAFT:
        raise CommandFailed(f"Broadcast {broadcast.id} has not been confirmed.")
    goes_on = f"Broadcast {broadcast.id} is not affected: see `clipferry broadcast status`."
    try:
        with on_failure(goes_on):
            progress = _follow(store, broadcast)
    except KeyboardInterrupt:
        typer.echo(f"Stopped watching. {goes_on}", err=True)
        raise typer.Exit(EXIT_INTERRUPTED) from None
    if progress.broadcast.phase is Phase.CANCELLED:
        return replace(status_report(progress), exit_code=EXIT_CANCELLED)
    has_failed = progress.counts[DeliveryStatus.FAILED] or not progress.counts[DeliveryStatus.SENT]
    return replace(status_report(progress), exit_code=EXIT_FAILURES if has_failed else 0)


def _follow(store: BroadcastStore, broadcast: Broadcast) -> BroadcastProgress:
    with progress_bar(BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")) as bar:
        task, shown = bar.add_task("", total=broadcast.recipients), ""
        while (progress := store.progress(store.get(broadcast.id))).broadcast.is_active:
            tried, state = sum(progress.counts.values()), _state(progress)
            bar.update(task, completed=tried, total=tried + progress.pending, description=state)
            line = f"{tried:,}/{tried + progress.pending:,} {state}"
            if bar.disable and line != shown:  # A log gets a line for each change.
                typer.echo(shown := line, err=True)
            time.sleep(min(max(tried / _COUNTED_PER_SECOND, 1), _MAX_POLL_SECONDS))
    return progress


def _state(progress: BroadcastProgress) -> str:
    broadcast = progress.broadcast
    if broadcast.phase is Phase.SCHEDULED and broadcast.start_at:
        return f"starts at {_moment(broadcast.start_at)}"
    if broadcast.phase is Phase.PAUSED:
        return "paused"
    return f"{progress.time_left} left" if progress.pending else "ends at the scheduler's next run"


def _facts(broadcast: Broadcast) -> dict[str, object]:
    return {
        "id": broadcast.id,
        "phase": broadcast.phase.value,
        "recipients": broadcast.recipients,
        "unreachable": broadcast.unreachable,
        "created_at": broadcast.created_at.isoformat(),
        "start_at": broadcast.start_at.isoformat() if broadcast.start_at else None,
    }


def _summary(content: Origin | str) -> str:
    if isinstance(content, Origin):
        return f"A copy of {content.chat_id}:{content.message_id}"
    line = " ".join(content.split())
    return line if len(line) <= _SUMMARY_LENGTH else line[: _SUMMARY_LENGTH - 1] + "…"


def _moment(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"
