"""`clipferry ytdlp`: which release the downloaders run."""

from typing import TYPE_CHECKING, Annotated

import typer

from clipferry_ops.commands.base import Report, on_stack

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection
    from clipferry_ops.releases import ReleaseStore

app = typer.Typer(no_args_is_help=True, help="See, pin or roll back the yt-dlp release.")

_NEXT_RUN = "The updater follows within five minutes. `clipferry ytdlp status` shows the result."


@app.command()
@on_stack
def status(connection: "Connection") -> Report:
    """Show the release in use, the one before it, the pin and the rejections."""
    return _report(_store(connection))


@app.command()
@on_stack
def pin(
    connection: "Connection", version: Annotated[str, typer.Argument(help="Such as 2026.12.12.")]
) -> Report:
    """Hold one version, even a rejected one, provided that it passes the smoke test.

    A version that is no newer than the layer's means the layer's copy. This
    command does not ask the index: if the version is not there, the updater
    logs updater_failed with the reason pin_not_on_index.
    """
    store = _store(connection)
    store.move(lambda it: it.pin(version.strip().removeprefix("v")))
    return _report(store, _NEXT_RUN)


@app.command()
@on_stack
def unpin(connection: "Connection") -> Report:
    """Follow the channel again."""
    store = _store(connection)
    store.move(lambda it: it.unpin())
    return _report(store, _NEXT_RUN)


@app.command()
@on_stack
def rollback(connection: "Connection") -> Report:
    """Reject the release in use, lift any pin, and return to the one before."""
    store = _store(connection)
    store.rollback()
    return _report(store, "Downloaders change over between jobs, in about a minute.")


def _store(connection: "Connection") -> "ReleaseStore":
    from clipferry_ops.releases import ReleaseStore

    return ReleaseStore(connection)


def _report(store: "ReleaseStore", *notes: str) -> Report:
    pointer = store.pointer
    facts = {
        "channel": store.channel.value,
        "current": store.in_use(),
        "previous": pointer.previous.version if pointer.previous else None,
        "pinned": pointer.pinned,
    }
    rejected = {it.version: it.fault.value for it in pointer.rejected}
    rows = [(name, value or "none") for name, value in facts.items()]
    rows += [("rejected", f"{version} ({fault})") for version, fault in rejected.items()]
    return Report({**facts, "rejected": rejected}, rows, notes=notes)
