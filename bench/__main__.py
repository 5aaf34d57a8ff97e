"""`make bench`: how long a user waits on a warm local stack, and what that takes."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from rich.console import Console
from rich.table import Table

from bench.memory import peak_megabytes
from bench.rig import Rig, Sample, percentile, running_rig
from clipferry_ops.programs import ensure_programs

WARM_UP_ROUNDS = 3


def main(rounds: int = typer.Option(30, min=2, max=1000, help="Requests of each kind.")) -> None:
    os.environ["PATH"] = f"{ensure_programs()}{os.pathsep}{os.environ['PATH']}"
    with TemporaryDirectory() as folder, running_rig(Path(folder)) as rig:
        _measure(rig, WARM_UP_ROUNDS)
        results = _measure(rig, rounds)
        film = Path(folder, "film.mp4")
        sizes = (50, 500) if sys.platform == "linux" else ()
        peaks = {size: peak_megabytes(film, megabytes=size, folder=Path(folder)) for size in sizes}

    table = Table(
        "request", "target", "p50", "p95", "in moto", "Telegram calls", "AWS calls", "site requests"
    )
    for (name, target_seconds), samples in results.items():
        seconds = [sample.seconds for sample in samples]
        verdict = "met" if percentile(seconds, 95) <= target_seconds else "MISSED"
        table.add_row(
            name,
            f"{target_seconds} s, {verdict}",
            f"{percentile(seconds, 50):.3f} s",
            f"{percentile(seconds, 95):.3f} s",
            f"{percentile([sample.moto_seconds for sample in samples], 50):.3f} s",
            str(max(sample.telegram_calls for sample in samples)),
            str(max(sample.aws_calls for sample in samples)),
            str(max(sample.site_requests for sample in samples)),
        )
    console = Console(width=120)
    console.print(table)
    for size, peak in peaks.items():
        console.print(f"The downloader's peak memory for a {size} MB file: {peak:.0f} MB")


def _measure(rig: Rig, rounds: int) -> dict[tuple[str, float], list[Sample]]:
    links = [rig.new_video() for _ in range(rounds)]
    return {
        ("a command", 0.3): [rig.ask_for_help() for _ in range(rounds)],
        ("a new 5 MB link", 1.5): [rig.ask_for_video(link) for link in links],
        ("a known link", 0.3): [rig.ask_for_video(link) for link in links],
    }


typer.run(main)
