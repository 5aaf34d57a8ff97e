"""Keeps the worker processes running, and knows whether any of them is able to work."""

import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from time import monotonic

from clipferry_ops.home.output import Output
from clipferry_ops.home.scratch import worker_folder
from clipferry_ops.home.states import STATE_EVENT, State
from clipferry_ops.home.stopping import GRACE_SECONDS, signals_held

_MAX_RESTART_SECONDS = 60
_COMMAND = (sys.executable, "-P", "-m", "clipferry_ops.home.worker")


class WorkerProcess:
    def __init__(self, environment: Mapping[str, str], output: Output) -> None:
        self._output, self._unread = output, b""
        self.state, self.reason = State.STARTING, ""
        self.started_at = self._heard_at = monotonic()
        self.has_ended = self.is_retired = False
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(worker_folder())
            self._process = cleanup.enter_context(
                subprocess.Popen(
                    _COMMAND,
                    env={**environment, "TMPDIR": str(folder)},
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C must not reach ffmpeg, and fail the job.
                )
            )
            self._cleanup = cleanup.pop_all()

    @property
    def is_stuck(self) -> bool:
        return monotonic() - self._heard_at > self.state.limit_seconds

    def fileno(self) -> int:
        assert self._process.stdout
        return self._process.stdout.fileno()

    def read(self) -> None:
        data = os.read(self.fileno(), 2**16)
        self.has_ended = not data
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # Only log events are known to be safe.
                event = json.loads(line)
                if event["message"] == STATE_EVENT:
                    self.state, self.reason = State(event["state"]), event.get("reason", "")
                    self._heard_at = monotonic()
                else:
                    self._output.pass_on(event)

    def retire(self) -> None:
        """It ends after its current poll or job."""
        assert self._process.stdin
        self.is_retired = True
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._process.pid, signal.SIGTERM)

    def close(self) -> int:
        """Ends it and any ffmpeg that it has left, removes its files, and returns its status."""
        # It is not reaped until after this, so its id cannot have passed to another process.
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._cleanup.close()
        return self._process.returncode


@dataclass
class _Place:
    worker: WorkerProcess | None = None
    start_at: float = 0
    pause_seconds: float = 0


class Pool:
    """Only the main thread changes it."""

    def __init__(self, size: int, output: Output) -> None:
        self._places = [_Place() for _ in range(size)]
        self._output = output
        self._environment: Mapping[str, str] = {}

    @property
    def is_able(self) -> bool:
        return any(it.state.is_able and not it.is_stuck for it in self._workers)

    @property
    def cut_off_reason(self) -> str | None:
        return next((it.reason for it in self._workers if it.state is State.CUT_OFF), None)

    @property
    def _workers(self) -> list[WorkerProcess]:
        return [worker for place in self._places if (worker := place.worker)]

    def tend(self, environment: Mapping[str, str], *, wait_seconds: float) -> None:
        """Replaces workers that have ended, are stuck or have old settings, and hears the rest."""
        if environment != self._environment:
            self._environment = environment
            for worker in self._workers:
                worker.retire()
        for place in self._places:
            if place.worker is None and monotonic() >= place.start_at:
                with signals_held():
                    place.worker = WorkerProcess(environment, self._output)
        self._listen(wait_seconds)
        for place in self._places:
            if place.worker and (place.worker.has_ended or place.worker.is_stuck):
                with signals_held():
                    self._vacate(place, place.worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        deadline = monotonic() + GRACE_SECONDS
        while monotonic() < deadline and not all(it.has_ended for it in self._workers):
            self._listen(max(deadline - monotonic(), 0))
        for worker in self._workers:
            worker.close()

    def _listen(self, seconds: float) -> None:
        running = [it for it in self._workers if not it.has_ended]
        for worker in select.select(running, [], [], seconds)[0]:
            worker.read()

    def _vacate(self, place: _Place, worker: WorkerProcess) -> None:
        place.worker, status = None, worker.close()
        if worker.is_retired and status == 0:
            return
        if monotonic() - worker.started_at > _MAX_RESTART_SECONDS:
            place.pause_seconds = 0
        place.pause_seconds = min(place.pause_seconds * 2 or 1, _MAX_RESTART_SECONDS)
        place.start_at = monotonic() + place.pause_seconds
        what = f"ended with status {status}" if worker.has_ended else "ran out of time"
        text = f"A worker {what}. Another starts in {place.pause_seconds:.0f} s."
        self._output.warn("worker_died", text)
