"""`make bench`: runs the scenarios, one after another, into one report."""

import os
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from bench.report import Options, Section
from clipferry_ops.programs import ensure_programs


class Scenario(StrEnum):
    """Each is a module of this name, with a `run`."""

    REQUESTS = "requests"
    PEER = "peer"
    CROWDS = "crowds"
    VIRAL_VIRTUAL = "viral-virtual"
    STRUGGLING_SITE = "struggling-site"
    HOSTILE_USER = "hostile-user"
    INGRESS = "ingress"
    GROWTH = "growth"
    COST = "cost"
    MEMORY = "memory"
    FLOODED_GROUP = "flooded-group"
    FLOODED_GROUP_VIRTUAL = "flooded-group-virtual"
    BROADCAST = "broadcast"
    BROADCAST_ON_MOTO = "broadcast-on-moto"
    SOAK = "soak"


def main(
    only: Annotated[list[Scenario] | None, typer.Option(help="Can be repeated.")] = None,
    rounds: Annotated[int, typer.Option(min=2, max=1000, help="Requests of each kind.")] = 30,
    seed: Annotated[int, typer.Option(help="For the scenarios in virtual time.")] = 0,
) -> None:
    os.environ["PATH"] = f"{ensure_programs()}{os.pathsep}{os.environ['PATH']}"
    console = Console(width=120, markup=False, highlight=False)
    for scenario in only or Scenario:
        run = import_module(f"bench.{scenario.name.lower()}").run
        with TemporaryDirectory() as folder:
            _show(console, run(Options(Path(folder), rounds, seed)))


def _show(console: Console, section: Section) -> None:
    table = Table(*section.columns)
    for row in section.rows:
        table.add_row(*row)
    console.print(section.title, style="bold")
    console.print(table, section.note)


typer.run(main)
