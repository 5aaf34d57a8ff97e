"""A home downloader's log: short lines for people, or with `--json` one object a line."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from threading import Lock

from clipferry_ops.terminal import one_line, printable

_STDOUT = 1
_FOR_MACHINES = frozenset(
    ("level", "message", "timestamp", "service", "handler", "message_id", "receives", "chat")
) | {"correlation_id", "stack"}


class Output:
    """Any thread may write to it."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._status: str | None = None
        self._lock = Lock()

    def say(self, event: str, text: str, *, level: str = "INFO") -> None:
        timestamp = datetime.now(UTC).isoformat(" ", "milliseconds").replace(".", ",")
        timestamp = timestamp.replace("+00:00", "+0000")  # As the workers' logger writes it.
        self._write({"level": level, "message": event, "timestamp": timestamp, "text": text}, text)

    def warn(self, event: str, text: str) -> None:
        self.say(event, text, level="WARNING")

    def status(self, event: str, text: str, *, level: str = "WARNING") -> None:
        """Says it only if the status has changed, so that a night's outage is one line."""
        if event != self._status:
            self._status = event
            self.say(event, text, level=level)

    def pass_on(self, event: Mapping[str, object]) -> None:
        """Takes a worker's log event, whose fields are ids, numbers and fixed words."""
        fields = (f"{name}={value}" for name, value in event.items() if name not in _FOR_MACHINES)
        self._write(event, " ".join([str(event.get("message")), *fields]))

    def _write(self, event: Mapping[str, object], text: str) -> None:
        line = f"{datetime.now().astimezone():%H:%M:%S} {printable(one_line(text))}"
        # The work goes on even if the terminal has been closed. `print` would keep the line in its
        # buffer, and fail again at the exit.
        with self._lock, suppress(OSError), open(_STDOUT, "wb", closefd=False) as stdout:
            stdout.write(f"{json.dumps(event) if self._as_json else line}\n".encode())
