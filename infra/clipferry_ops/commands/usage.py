"""`clipferry usage`: links, bytes and dollars, by chat, user and site."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import aligned, size, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.usage import Row, Usage

DEFAULT_DAYS = 31
MAX_DAYS = 62  # As MAX_REPORT_DAYS, whose module is too slow to import for --help.


@on_stack
def usage(
    connection: "Connection",
    days: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_DAYS, help=f"In UTC, with today. Default: {DEFAULT_DAYS}."),
    ] = None,
    month: Annotated[
        str | None,
        typer.Option("--month", metavar="MONTH", help="A calendar month: this, last, or 2030-01."),
    ] = None,
    top: Annotated[
        int, typer.Option(min=1, help="How many chats, users and sites. --json has them all.")
    ] = 20,
) -> Report:
    """Count a month's links and bytes by chat, user and site, and estimate the bill.

    A link counts once, by how it last ended. `failed` includes refused and
    cancelled links, and `bytes` includes known videos, which cost no upload. What
    /forget has erased is not counted. It scans the whole table twice, and AWS
    bills the reads.
    """
    from clipferry_ops.usage import read_usage

    start, end = _period(days, month)
    with waiting("Scanning the table"):
        found = read_usage(connection, start, end)
    return Report(
        found.data, notes=_lines(found, top), exit_code=EXIT_TROUBLE if found.unreadable_jobs else 0
    )


def _period(days: int | None, month: str | None) -> tuple[datetime, datetime]:
    from clipferry.adapters.machine import now
    from clipferry.domain.jobs.tallies import first_day, midnight
    from clipferry_ops.times import read_month

    at = now()
    tonight = midnight(at) + timedelta(days=1)
    if month is None:
        return first_day(days or DEFAULT_DAYS, at), tonight
    if days:
        raise CommandFailed("Pass --days or --month, not both.")
    start, end = read_month(month, at)
    if start > at:
        raise CommandFailed(f"{start:%Y-%m} has not begun.")
    if start < first_day(MAX_DAYS, at):
        raise CommandFailed(f"Usage is kept for {MAX_DAYS} days, so {start:%Y-%m} is not whole.")
    return start, min(end, tonight)


def _lines(found: "Usage", top: int) -> list[str]:
    from clipferry_ops.usage import METHOD

    lines = [f"From {found.start:%Y-%m-%d} to {found.end - timedelta.resolution:%Y-%m-%d}, UTC", ""]
    for name, group in found.groups.items():
        rows = [(str(key or "forgotten"), *_cells(row)) for key, row in [*group.items()][:top]]
        headings = (name.removesuffix("s"), "links", "delivered", "failed", "bytes", "cost")
        lines += [*aligned(headings, rows), ""] if rows else []
    chats, users, sites = map(len, found.groups.values())
    links, dollars = found.total.counts["links"], found.dollars
    lines.append(f"Chats: {chats:,}. Links: {links:,}. Users: {users:,}. Sites: {sites:,}.")
    lines.append(
        f"Uploaded, which a known video is not: {size(sum(found.uploaded_bytes.values()))}"
    )
    lines += [f"  {day}  {size(it)}" for day, it in found.uploaded_bytes.items() if it]
    lines += [
        "",
        f"Estimated cost: ${dollars['total']:,.2f}, of which links ${dollars['links']:,.2f}, "
        f"their metrics ${dollars['metrics']:,.2f} and the idle stack ${dollars['standing']:,.2f}.",
        f"With AWS's lasting free tier: ${dollars['with_free_tier']:,.2f}.",
        METHOD,
    ]
    if found.incomplete_before:
        lines.append(
            f"No link is on record before {found.incomplete_before:%Y-%m-%d}. If the stack then "
            "ran a release that kept no tallies, its links have expired uncounted."
        )
    if found.unreadable_jobs:
        lines.append(f"Jobs left out as unreadable: {found.unreadable_jobs:,}.")
    return lines


def _cells(row: "Row") -> list[str]:
    *counts, size_bytes = row.data.values()
    return [*(f"{it:,}" for it in counts), size(size_bytes), f"${row.dollars:,.4f}"]
