"""Plays the Lambda service for one function: keeps its instances warm, and invokes them."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

from clipferry_ops.local.errors import InvocationFailed

START_SECONDS = 120  # The first start also compiles bytecode, perhaps on a busy machine.


@dataclass(frozen=True)
class FunctionSpec:
    logical_id: str
    arn: str
    handler: str
    environment: Mapping[str, str]
    timeout_seconds: int
    max_instances: int


@dataclass(frozen=True)
class _Instance:
    pid: int
    connection: Connection


class LocalFunction:
    """Its processes live while its `with` block runs. Any thread may invoke it."""

    def __init__(self, spec: FunctionSpec, data_dir: Path) -> None:
        self.spec = spec
        self.log_path = data_dir / "logs" / f"{spec.logical_id}.log"
        self._pids_dir = data_dir / "run" / spec.logical_id
        self._scratch_dir = data_dir / "scratch" / spec.logical_id
        self._idle: list[_Instance] = []  # The most recently used comes last.
        self._instance_count = 0
        self._is_closed = False
        self._changed = threading.Condition()

    def __enter__(self) -> Self:
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        for folder in (self._pids_dir, self._scratch_dir):
            shutil.rmtree(folder, ignore_errors=True)  # Left by a stack that was killed.
            folder.mkdir(parents=True)
        self._start_forker()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._control.close()
            self._forker.terminate()  # It does not watch its socket while it imports.
            for instance in self._idle:
                instance.connection.close()
            self._changed.notify_all()
        self._forker.wait()

    def invoke(self, event: Any, *, on_new_instance: bool = False) -> Any:
        """Returns the handler's result, or raises InvocationFailed. Waits for a free instance."""
        request_id = str(uuid.uuid4())
        invocation = {
            "event": event,
            "request_id": request_id,
            "arn": self.spec.arn,
            "timeout_seconds": self.spec.timeout_seconds,
        }
        try:
            instance = self._hand_over(json.dumps(invocation).encode(), on_new_instance)
            reply = json.loads(self._read(instance, self.spec.timeout_seconds))
            with self._changed:
                self._idle.append(instance)
                self._changed.notify()
            if "error" in reply:
                raise InvocationFailed(f"raised {reply['error']}")
        except InvocationFailed as failure:
            self._log(f"Invocation {request_id} {failure}")
            raise
        return reply["result"]

    def _hand_over(self, invocation: bytes, on_new_instance: bool) -> _Instance:
        """Passes over instances that were killed while idle: they never saw the event."""
        while True:
            idle = self._reserve(on_new_instance)
            instance = idle or self._start_instance()
            with suppress(OSError):  # The read tells us.
                instance.connection.send_bytes(invocation)
            try:
                self._read(instance, self.spec.timeout_seconds)
            except InvocationFailed:
                if idle is None:
                    raise
            else:
                return instance

    def _reserve(self, on_new_instance: bool) -> _Instance | None:
        """An idle instance, or None for the right to start one."""
        with self._changed:
            while not self._is_closed:
                has_room = self._instance_count < self.spec.max_instances
                if self._idle and not (on_new_instance and has_room):
                    return self._idle.pop()
                if has_room:
                    self._instance_count += 1
                    return None
                self._changed.wait()
        raise InvocationFailed("was stopped")

    def _start_instance(self) -> _Instance:
        ours, theirs = socket.socketpair()
        connection = Connection(ours.detach())
        with suppress(EOFError, OSError):
            with theirs, self._changed:
                if not self._is_closed and self._forker.poll() is not None:
                    self._control.close()
                    self._start_forker()
                socket.send_fds(self._control, [b"+"], [theirs.fileno()])
            if connection.poll(START_SECONDS):
                return _Instance(int(connection.recv_bytes()), connection)
        self._forget(connection)
        raise InvocationFailed("could not start")

    def _read(self, instance: _Instance, timeout_seconds: int) -> bytes:
        """The instance's next message. If none comes, the instance is ended."""
        try:
            if instance.connection.poll(timeout_seconds):
                return instance.connection.recv_bytes()
            os.killpg(instance.pid, signal.SIGKILL)
            failure = f"timed out after {timeout_seconds} s"
        except (EOFError, OSError):
            failure = "crashed"
        self._forget(instance.connection)
        raise InvocationFailed(failure)

    def _forget(self, connection: Connection) -> None:
        connection.close()
        with self._changed:
            self._instance_count -= 1
            self._changed.notify()

    def _start_forker(self) -> None:
        self._control, theirs = socket.socketpair()
        arguments = (self.spec.handler, str(theirs.fileno()), self._pids_dir, self._scratch_dir)
        with theirs, self.log_path.open("ab") as log:
            self._forker = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "clipferry_ops.local.forker", *arguments],
                env={**self.spec.environment, "TMPDIR": str(self._scratch_dir)},
                cwd=self._scratch_dir,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the stack, which ends things in order.
            )

    def _log(self, line: str) -> None:
        with self._changed:
            if not self._is_closed:  # Stopping fails every invocation, and may remove the log.
                with self.log_path.open("a") as log:
                    print(line, file=log)
