"""What a scenario is given, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles


@dataclass(frozen=True)
class Options:
    folder: Path
    """Empty, and the scenario's own."""
    rounds: int
    seed: int


@dataclass(frozen=True)
class Section:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def percentile(values: Sequence[float], percent: int) -> float:
    return quantiles(values, n=100, method="inclusive")[percent - 1]


def verdict(target: str, is_met: bool) -> str:
    return f"{target}, {'met' if is_met else 'MISSED'}"


def spread(seconds: Sequence[float]) -> list[str]:
    return [f"{percentile(seconds, percent):.3f} s" for percent in (50, 95, 99)]
