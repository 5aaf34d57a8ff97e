"""`clipferry broadcast`: one message to many chats."""

from collections.abc import Iterable
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands import inputs
from clipferry_ops.commands.base import Report, on_stack
from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import waiting

if TYPE_CHECKING:
    from clipferry_ops.broadcasts import BroadcastStore
    from clipferry_ops.connection import Connection

app = typer.Typer(no_args_is_help=True, help="Send one message to many chats, and follow it.")

Id = Annotated[str, typer.Argument(metavar="ID", help="As `send` and `list` print it.")]
_WAITS = (
    "Show its progress until it ends. Exits 3 if a send failed or nobody got it, 4 if it is "
    "cancelled, and 130 on Ctrl-C, which does not stop it."
)


@app.command()
@on_stack
def send(
    connection: "Connection",
    text: Annotated[str | None, typer.Argument(help="Sent as plain text. - is stdin.")] = None,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="A file with the text.")] = None,
    copy: Annotated[
        str | None, typer.Option(metavar="CHAT:MESSAGE", help="Copy this message instead.")
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Plain ids, CSV with a header, or JSON, as `admin import --help` describes. "
            "Default: all known chats.",
        ),
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="WHEN", help="+2h30m, or '2027-01-31 18:00' in UTC.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask to confirm.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help=_WAITS)] = False,
) -> Report:
    """Preview a broadcast, and start it once confirmed."""
    from clipferry.domain.broadcasts import Control
    from clipferry_ops.commands import broadcast_inputs, broadcast_views
    from clipferry_ops.records import on_failure

    if to == inputs.STDIN and inputs.STDIN in (text, file):
        raise CommandFailed("The text and the list cannot both come from stdin.")
    content = broadcast_inputs.content(text, file, copy)
    start_at = None if at is None else broadcast_inputs.start(at)
    chat_ids, repeats = (None, 0) if to is None else broadcast_inputs.recipients(to)

    store = _store(connection)
    with waiting("Counting the chats"):
        preview = store.preview(chat_ids)
    if not preview.pending:
        raise CommandFailed(
            "The bot knows no chats that take broadcasts. --to takes a list. "
            + broadcast_views.unreachable_note(preview.broadcast)
        )
    running = store.count_running()
    broadcast_views.show_preview(content, preview, start_at, repeats=repeats, running=running)
    if not yes:
        _confirm()

    draft = store.draft(content, start_at, chat_ids)
    # Before it starts: after an error or Ctrl-C, sending it again could reach everyone twice.
    typer.echo(f"Its id is {draft.id}.", err=True)
    check = f"`clipferry broadcast status {draft.id}`"
    with on_failure(f"First check with {check} that it is a draft."):
        broadcast = store.control(draft, Control.CONFIRM)
    if wait:
        return broadcast_views.watch(store, broadcast)
    return broadcast_views.status_report(store.progress(broadcast))


@app.command("list")
@on_stack
def list_(
    connection: "Connection",
    ended: Annotated[int, typer.Option(min=0, max=1000, help="How many ended ones to show.")] = 20,
) -> Report:
    """Show the unfinished broadcasts, and the latest that ended."""
    from clipferry_ops.commands.broadcast_views import listing

    return listing(_store(connection).latest(ended=ended))


@app.command()
@on_stack
def status(
    connection: "Connection",
    which: Id,
    watch: Annotated[bool, typer.Option("--watch", help=_WAITS)] = False,
) -> Report:
    """Show its counts and the time left."""
    from clipferry_ops.commands import broadcast_views

    store = _store(connection)
    if watch:
        return broadcast_views.watch(store, store.get(which))
    return broadcast_views.status_report(store.progress(store.get(which)))


@app.command()
@on_stack
def pause(connection: "Connection", which: Id) -> Report:
    """Hold a running broadcast."""
    return _control(connection, which, "pause", wanted="paused")


@app.command()
@on_stack
def resume(connection: "Connection", which: Id) -> Report:
    """Go on with those who have not had it."""
    return _control(connection, which, "resume", wanted="running")


@app.command()
@on_stack
def cancel(connection: "Connection", which: Id) -> Report:
    """End it for good. What was sent stays."""
    return _control(connection, which, "cancel", wanted="cancelled")


@app.command()
@on_stack
def report(
    connection: "Connection",
    which: Id,
    output: Annotated[
        str, typer.Option(metavar="PATH", help="The file to write. - is stdout.")
    ] = inputs.STDIN,
) -> Report:
    """Give each recipient's status, and the reason where it was not sent, as CSV."""
    store = _store(connection)
    lines = store.report(store.get(which))
    if output == inputs.STDIN:
        return Report(None, stream=lines)
    count = _write(lines, output) - 1
    return Report({"path": output, "recipients": count}, notes=[f"Rows in {output}: {count:,}."])


def _store(connection: "Connection") -> "BroadcastStore":
    from clipferry_ops.broadcasts import BroadcastStore

    return BroadcastStore(connection)


def _confirm() -> None:
    if not inputs.is_terminal():
        raise CommandFailed("Nothing was sent: there is no terminal to confirm on. Pass --yes.")
    if not typer.confirm("Send it?", err=True):
        raise CommandFailed("Nothing was sent.")


def _control(connection: "Connection", which: str, verb: str, *, wanted: str) -> Report:
    """A repeat succeeds. Whatever leaves it in another phase than was asked for does not."""
    from clipferry.domain.broadcasts import Control
    from clipferry_ops.commands.broadcast_views import status_report

    store = _store(connection)
    broadcast = store.control(store.get(which), Control[verb.upper()])
    if broadcast.phase != wanted:
        raise CommandFailed(f"Cannot {verb} broadcast {broadcast.id}: it is {broadcast.phase}.")
    return status_report(store.progress(broadcast))


def _write(lines: Iterable[str], path: str) -> int:
    """Reads them all first, so that an error from AWS leaves an earlier report as it was."""
    count = 0
    try:
        with TemporaryFile("w+") as whole:
            for line in lines:
                whole.write(line)
                count += 1
            whole.seek(0)
            with Path(path).expanduser().open("w") as file:
                copyfileobj(whole, file)
    except OSError as error:
        raise CommandFailed(f"Cannot write {path!r}: {error.strerror}.") from None
    return count
