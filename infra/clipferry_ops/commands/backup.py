"""`clipferry backup` and `clipferry restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import EXIT_TROUBLE, Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import moment, one_line, progress_bar, waiting

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

_LABELS = {
    "people": "users and groups",
    "admin_ids": "admins",
    "site_rules": "site rules",
    "barred_videos": "barred videos",
    "secrets": "stack secrets",
}


@on_stack
def backup(
    connection: "Connection",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")],
    with_secrets: Annotated[
        bool,
        typer.Option(
            "--with-secrets",
            help="Also the bot's token, and the sites' proxies, cookies and extractor arguments.",
        ),
    ] = False,
) -> Report:
    """Save people, their settings, site rules and barred videos to a file.

    It replaces only an earlier backup of the same stack. Jobs, caches and figures stay behind.
    """
    from clipferry_ops.backups.saving import gather, write_backup

    if str(file) == inputs.STDIN:
        raise CommandFailed("Give a file's name.")
    with waiting("Reading"):
        saved, missing = gather(connection, with_secrets=with_secrets)
    write_backup(file, saved)
    counts = {name: len(getattr(saved, name) or ()) for name in _LABELS}
    notes = [f"Saved to {file}."]
    if with_secrets:
        notes.append("It holds secrets, unencrypted. Keep it as you would the bot's token.")
    if sites := ", ".join(saved.sites_without_secrets):
        notes.append(f"The secrets of {sites} are left out. --with-secrets includes them.")
    if missing:
        notes.append(f"Left out, being damaged or from a newer release: {', '.join(missing)}.")
    return Report(
        counts | {"has_secrets": with_secrets, "unreadable": missing},
        rows=_rows(counts),
        notes=notes,
        exit_code=EXIT_TROUBLE if missing else 0,
    )


@on_stack
def restore(
    connection: "Connection",
    file: Annotated[str, typer.Argument(metavar="FILE", help="From `backup`; - is stdin.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> Report:
    """Bring a backup into this stack. It checks the whole file first, and is safe to repeat.

    The backup's decisions and settings win. Nothing is deleted, and stored secrets stay unless the
    backup has that site's.
    """
    from rich.progress import BarColumn, MofNCompleteColumn

    from clipferry_ops.backups.file import MAX_FILE_MB, read_backup
    from clipferry_ops.backups.restoring import Restore
    from clipferry_ops.records import on_failure

    with on_failure("Nothing was changed."), waiting("Checking"):
        saved = read_backup(inputs.file_text(file, what="backup", max_mb=MAX_FILE_MB))
        plan = Restore(connection, saved)
    changes, advice = plan.changes, [*map(one_line, plan.advice())]
    data = {"changed": changes, "readmitted": plan.readmitted, "advice": advice}
    shown = ", ".join(plan.readmitted[:10]) + (" and more" if plan.readmitted[10:] else "")
    warnings = [f"It allows again some who are removed here: {shown}."] if shown else []
    if not any(changes.values()):
        return Report(data, notes=["The stack has all that the backup holds.", *advice])
    if not yes:
        counts = ", ".join(f"{label} {count}" for label, count in _rows(changes) if count != "0")
        what = f"The backup of {moment(saved.made_at)} changes the stack {connection.name}"
        inputs.confirm(" ".join([f"{what}: {counts}.", *warnings]))
    with (
        on_failure("It is safe to run restore again."),
        progress_bar("Restoring", BarColumn(), MofNCompleteColumn()) as bar,
    ):
        task = bar.add_task("", total=len(plan.people))
        plan.run(lambda count: bar.advance(task, count))
    return Report(data, rows=_rows(changes), notes=["Restored.", *warnings, *advice])


def _rows(counts: dict[str, int]) -> list[tuple[str, str]]:
    return [(_LABELS[name], f"{count:,}") for name, count in counts.items()]
