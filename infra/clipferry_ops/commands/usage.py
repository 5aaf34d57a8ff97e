"""`clipferry usage`: links and bytes, by chat."""

from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.terminal import size, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

MAX_DAYS = 15  # A job's record lasts no longer.


@on_stack
def usage(
    connection: "Connection",
    days: Annotated[int, typer.Option(min=1, max=MAX_DAYS, help="In UTC, with today.")] = 7,
    top: Annotated[int, typer.Option(min=1, help="How many chats. --json has them all.")] = 20,
) -> Report:
    """Count links and bytes by chat. It scans the whole table, and AWS bills the reads."""
    from clipferry_ops.usage import read_usage

    with waiting("Scanning the table"):
        found = read_usage(connection, days=days)
    chats = found.chats
    summary = f"Chats: {len(chats):,}. Links: {sum(it.links for it in chats):,}."
    notes = ["", summary, "Uploaded, which a known video is not:"]
    notes += [f"  {day}  {size(size_bytes)}" for day, size_bytes in found.uploaded_bytes.items()]
    if found.unreadable_jobs:
        notes.append(f"Jobs left out as unreadable: {found.unreadable_jobs:,}.")
    return Report(
        found.model_dump(mode="json"),
        headings=("chat", "links", "delivered", "failed", "bytes"),
        rows=[
            (
                str(it.chat_id),
                *(f"{count:,}" for count in (it.links, it.delivered, it.failed)),
                size(it.delivered_bytes),
            )
            for it in chats[:top]
        ],
        notes=notes,
        exit_code=EXIT_TROUBLE if found.unreadable_jobs else 0,
    )
