"""What every operator's command shares: the choice of stack, `--json`, and how it fails."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, NoReturn

import typer

from clipferry_ops.errors import CommandFailed
from clipferry_ops.terminal import printable

if TYPE_CHECKING:
    from clipferry_ops.connection import Connection

DEFAULT_STACK_NAME = "clipferry"  # As in samconfig.toml.
EXIT_FAILED = 1
EXIT_TROUBLE = 3  # The command ran, and what it found or left is not well.

_which_stack = partial(typer.Option, rich_help_panel="Which stack")
StackOption = Annotated[str | None, _which_stack(metavar="NAME", help="Default: clipferry.")]
RegionOption = Annotated[str | None, _which_stack(metavar="NAME", help="Default: the profile's.")]
ProfileOption = Annotated[str | None, _which_stack(metavar="NAME", help="An AWS profile.")]
LocalOption = Annotated[bool, _which_stack("--local", help="A running `clipferry local`.")]
DataDirOption = Annotated[
    Path | None, _which_stack(help="The local stack that was given this folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


@dataclass(frozen=True)
class Report:
    """A command's result: `data` for `--json`, the rest for people."""

    data: object
    rows: Sequence[Sequence[str]] = ()
    headings: Sequence[str] = ()
    notes: Sequence[str] = ()
    exit_code: int = 0
    stream: Iterable[str] | None = None
    """Output with a format of its own, which may be too long to hold."""


@dataclass(frozen=True)
class _SharedOptions:
    stack: StackOption = None
    region: RegionOption = None
    profile: ProfileOption = None
    local: LocalOption = False
    data_dir: DataDirOption = None
    as_json: JsonOption = False

    def connect(self) -> "Connection":
        from clipferry_ops.connection import connect_to_aws, connect_to_local

        if not (self.local or self.data_dir):
            name = DEFAULT_STACK_NAME if self.stack is None else self.stack
            return connect_to_aws(name, region=self.region, profile=self.profile)
        if self.stack or self.region or self.profile:
            raise CommandFailed("A local stack takes no --stack, --region or --profile.")
        return connect_to_local(self.data_dir)


def on_stack(command: Callable[Concatenate["Connection", ...], Report]) -> Callable[..., None]:
    """Adds the shared options, hands the command its connection, and prints its report."""
    shared = inspect.signature(_SharedOptions).parameters
    _connection, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**arguments: Any) -> None:
        from clipferry_ops.connection import aws_errors_explained
        from clipferry_ops.records import table_errors_explained

        options = _SharedOptions(**{name: arguments.pop(name) for name in shared})
        try:
            with aws_errors_explained(), table_errors_explained():
                report = command(options.connect(), **arguments)
                if report.stream is not None:
                    if options.as_json:
                        raise CommandFailed("This output is not JSON. With --json, pass --output.")
                    sys.stdout.writelines(report.stream)
        except CommandFailed as error:
            fail(" ".join(str(error).split()))
        if options.as_json:
            typer.echo(json.dumps(report.data, indent=2))
        else:
            _print(report)
        raise typer.Exit(report.exit_code)

    parameters = [*own, *shared.values()]  # Typer finds a command's options in these two places.
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def fail(message: str) -> NoReturn:
    typer.echo(f"clipferry: {printable(message)}", err=True)
    raise typer.Exit(EXIT_FAILED)


def _print(report: Report) -> None:
    from rich.console import Console
    from rich.table import Table

    if report.rows:
        table = Table(*report.headings, box=None, pad_edge=False, show_header=bool(report.headings))
        for row in report.rows:
            table.add_row(*map(printable, row))
        for column in table.columns:
            column.overflow = "fold"
        Console(markup=False, emoji=False, highlight=False).print(table)
    for note in report.notes:
        typer.echo(printable(note))
