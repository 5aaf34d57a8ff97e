"""What reaches the operator's terminal. Titles, logs and messages must not be able to steer it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

# Control characters but the line feed; what reorders or breaks a line; halves of a character.
_UNSAFE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """For a stranger's text, whose second line could pass for one of ours."""
    return text.replace("\n", r"\n")


def moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def size(size_bytes: int) -> str:
    from rich.filesize import decimal

    return decimal(size_bytes)


def percent(share: float | None) -> str:
    """Rounds down, so that 100% means all."""
    return "-" if share is None else f"{int(round(share * 100, 6))}%"


def aligned(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A table that never folds a cell, so that a link or an id can be copied whole."""
    cells = [[printable(one_line(it)) for it in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def progress_bar(*columns: "str | ProgressColumn") -> "Progress":
    """Draws on stderr, if someone is watching it, and leaves nothing behind."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def waiting(what: str) -> Iterator[None]:
    from rich.progress import SpinnerColumn, TimeElapsedColumn

    with progress_bar(SpinnerColumn(), what, TimeElapsedColumn()) as bar:
        bar.add_task(what, total=None)
        yield
