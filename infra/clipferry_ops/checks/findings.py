"""What a check reports, and how one that cannot run is kept from hiding the others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from clipferry_ops.connection import aws_errors_explained
from clipferry_ops.errors import CommandFailed


class Level(StrEnum):
    OK = "ok"
    WARN = "warn"  # The bot works, but lacks something.
    FAIL = "fail"
    UNKNOWN = "unknown"  # The check could not be made, which is no pass.


@dataclass(frozen=True)
class Finding:
    level: Level
    check: str
    text: str
    fix: str | None = None


def ok(check: str, text: str) -> Finding:
    return Finding(Level.OK, check, text)


def warn(check: str, text: str, fix: str) -> Finding:
    return Finding(Level.WARN, check, text, fix)


def fail(check: str, text: str, fix: str) -> Finding:
    return Finding(Level.FAIL, check, text, fix)


def attempted(check: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Takes a generator, whose work has not begun yet."""
    try:
        with aws_errors_explained():
            yield from findings
    except CommandFailed as error:
        yield Finding(Level.UNKNOWN, check, str(error), "Mend that, and run doctor again.")
