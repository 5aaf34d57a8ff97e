"""What holds for every command, wherever it stands in the tree."""

from collections.abc import Iterator
from typing import Any

from typer.core import TyperGroup, TyperOption


class RootGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer's help shows a flag as taking a <bool>, even its own --help.
        for option in _options(self, ctx):
            if option.is_flag:
                option.metavar = ""
        return super().parse_args(ctx, args)


def _options(command: Any, ctx: Any) -> Iterator[TyperOption]:
    yield from (it for it in command.get_params(ctx) if isinstance(it, TyperOption))
    for subcommand in getattr(command, "commands", {}).values():
        yield from _options(subcommand, ctx)
