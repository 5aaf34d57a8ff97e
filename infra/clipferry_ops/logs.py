"""Finds the functions' JSON lines: in CloudWatch Logs, or in a local stack's files."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from clipferry_ops.connection import Connection, LocalConnection
from clipferry_ops.errors import CommandFailed

MAX_LINES = 5000

_VALUES_PER_FILTER = 15  # A filter pattern holds 1,024 characters.


@dataclass(frozen=True)
class Line:
    at: datetime
    function: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Search:
    """For lines whose field begins with one of the values, which are letters, digits and `_`."""

    field: str
    starts: Collection[str]
    since: datetime
    function: str | None = None

    def run(self, connection: Connection) -> list[Line]:
        """Oldest first. It stops looking at MAX_LINES."""
        if isinstance(connection, LocalConnection):
            texts = self._local(connection)
        else:
            texts = self._deployed(connection)
        lines = (line for function, text in texts if (line := self._match(function, text)))
        return sorted(islice(lines, MAX_LINES), key=lambda line: line.at)

    def _match(self, function: str, text: str) -> Line | None:
        if not any(start in text for start in self.starts):
            return None
        try:
            fields = json.loads(text)
            line = Line(datetime.fromisoformat(fields["timestamp"]), function, fields)
            is_wanted = fields[self.field].startswith(tuple(self.starts)) and line.at >= self.since
        except (ValueError, KeyError, TypeError, AttributeError):
            return None  # Metrics, and the runtime's own lines.
        return line if is_wanted else None

    def _local(self, connection: LocalConnection) -> Iterator[tuple[str, str]]:
        for path in sorted((connection.data_dir / "logs").glob("*Function.log")):
            function = path.stem.removesuffix("Function").lower()
            if self.function in (None, function):
                with path.open(encoding="utf-8", errors="replace") as log:
                    yield from ((function, text) for text in log)

    def _deployed(self, connection: Connection) -> Iterator[tuple[str, str]]:
        groups = {
            logical_id.removesuffix("Logs").lower(): name
            for logical_id, name in connection.resources.items()
            if logical_id.endswith("Logs")
        }
        if not groups:
            raise CommandFailed(f"The stack {connection.name} has no logs. Is it clipferry's?")
        paginator = connection.client("logs").get_paginator("filter_log_events")
        clauses = [f'$.{self.field} = "{start}*"' for start in sorted(self.starts)]
        for function, group in groups.items():
            if self.function not in (None, function):
                continue
            for first in range(0, len(clauses), _VALUES_PER_FILTER):
                any_of = " || ".join(clauses[first : first + _VALUES_PER_FILTER])
                pages = paginator.paginate(
                    logGroupName=group,
                    startTime=int(self.since.timestamp() * 1000),
                    filterPattern=f"{{ {any_of} }}",
                )
                yield from ((function, it["message"]) for page in pages for it in page["events"])
