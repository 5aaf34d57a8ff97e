"""Starts and stops a real `clipferry home run` for the local stack, and tells how it stands."""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from clipferry.domain.routes.home import Homes
from clipferry_ops.playground import tether

NAME = "playground"
# The `clipferry` script need not be on PATH, nor beside the interpreter.
CLIPFERRY = (sys.executable, "-P", "-u", "-c", "from clipferry_ops.cli import app; app()")

HomeState = Literal["off", "starting", "online", "stopping", "failed"]


class NoStack(Exception):
    """The stack is yet to start, or is ending."""


@dataclass
class _Run:
    process: subprocess.Popen[bytes]
    started_at: datetime
    is_wanted: bool = True

    def stop(self) -> None:
        self.is_wanted = False
        if self.process.stdin:
            self.process.stdin.close()  # The tether answers this with SIGTERM.


class HomeSwitch:
    def __init__(self, data_dir: Path) -> None:
        self.log_path = data_dir / "logs" / "HomeDownloader.log"
        self._data_dir = data_dir
        self._source: str | None = None
        self._read_homes: Callable[[], Homes | None] = Homes
        self._run: _Run | None = None
        self._switching = threading.Lock()

    @contextmanager
    def connected(self, source: str, read_homes: Callable[[], Homes | None]) -> Iterator[None]:
        """The switch works inside this block, whose end waits for the home downloader's."""
        self._source, self._read_homes = source, read_homes
        try:
            yield
        finally:
            with self._switching:
                self._source = None
                if self._run:
                    self._run.stop()
                    self._run.process.wait()

    def switch_on(self) -> None:
        """Does nothing if it is on. If the last one is still stopping, it waits for that."""
        with self._switching:
            if self._source is None:
                raise NoStack
            if self._run:
                if self._run.is_wanted and self._run.process.poll() is None:
                    return
                self._run.stop()
                self._run.process.wait()
            self._run = self._start(self._source)

    def switch_off(self) -> None:
        with self._switching:
            if self._run:
                self._run.stop()

    def state(self) -> HomeState:
        if (run := self._run) is None:
            return "off"
        if run.process.poll() is not None:
            return "failed" if run.is_wanted else "off"
        if not run.is_wanted:
            return "stopping"
        online = (self._read_homes() or Homes()).online(datetime.now(UTC))
        # An earlier one that was killed stays in the record for a while, under the same name.
        is_ours = any(it.name == NAME and it.since >= run.started_at for it in online)
        return "online" if is_ours else "starting"

    def _start(self, source: str) -> _Run:
        command = [
            *(*CLIPFERRY, "home", "run", "--data-dir", str(self._data_dir)),
            *("--allow-source", source, "--name", NAME, "--parallel", "1"),
        ]
        started_at = datetime.now(UTC)
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-I", tether.__file__, *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the stack, which ends things in order.
            )
        return _Run(process, started_at)
