"""The `clipferry` command. Each subcommand imports its own work, so that `--help` is quick."""

from typing import Annotated

import typer

from clipferry_ops.commands import (
    admin,
    backup,
    broadcast,
    cache,
    dlq,
    doctor,
    dry_run,
    failures,
    home,
    local,
    setup,
    site,
    status,
    trace,
    usage,
    ytdlp,
)
from clipferry_ops.commands.root import RootGroup

_SET_UP = "Set up and move"
_DIAGNOSE = "Find what is wrong"
_MEND = "Mend"
_PEOPLE = "People"
_SITES = "Sites and videos"

app = typer.Typer(
    cls=RootGroup,
    no_args_is_help=True,
    context_settings={"help_option_names": ["--help", "-h"]},
    pretty_exceptions_enable=False,  # They can show local variables, such as the bot's token.
)
app.command(rich_help_panel=_SET_UP)(setup.setup)
app.command(rich_help_panel=_SET_UP)(doctor.doctor)
app.command(rich_help_panel=_SET_UP)(backup.backup)
app.command(rich_help_panel=_SET_UP)(backup.restore)
app.command(rich_help_panel=_SET_UP)(local.local)

app.command(rich_help_panel=_DIAGNOSE)(status.status)
app.command(rich_help_panel=_DIAGNOSE)(failures.failures)
app.command(rich_help_panel=_DIAGNOSE)(trace.trace)
app.command("try", rich_help_panel=_DIAGNOSE)(dry_run.try_)

app.command(rich_help_panel=_MEND)(status.pause)
app.command(rich_help_panel=_MEND)(status.resume)
app.command(rich_help_panel=_MEND)(failures.retry)
app.add_typer(dlq.app, name="dlq", rich_help_panel=_MEND)

app.command(rich_help_panel=_PEOPLE)(usage.usage)
app.add_typer(admin.app, name="admin", rich_help_panel=_PEOPLE)
app.add_typer(broadcast.app, name="broadcast", rich_help_panel=_PEOPLE)

app.add_typer(site.app, name="site", rich_help_panel=_SITES)
app.add_typer(home.app, name="home", rich_help_panel=_SITES)
app.add_typer(ytdlp.app, name="ytdlp", rich_help_panel=_SITES)
app.add_typer(cache.app, name="cache", rich_help_panel=_SITES)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"clipferry {version('clipferry')}")
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Send a Telegram bot a link, get the video back."""
