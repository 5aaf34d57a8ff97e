"""One function's parent process: imports the handler once, and forks each instance from itself.

It clears up after every instance, and ends them all when its socket to the stack closes,
which happens however the stack ends.
"""

import ctypes
import gc
import os
import pkgutil
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from clipferry_ops.local import runtime

_PR_SET_CHILD_SUBREAPER = 36


class Forker:
    def __init__(
        self, handler: runtime.Handler, stack: socket.socket, pids_dir: Path, scratch_dir: Path
    ) -> None:
        self._handler = handler
        self._stack = stack
        self._pids_dir = pids_dir
        self._scratch_dir = scratch_dir
        self._instances: set[int] = set()
        self._signals, self._signal_writer = socket.socketpair()

    def serve(self) -> None:
        if sys.platform == "linux":
            # Orphans come to us, not to init, so none escapes by leaving its process group.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno())
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)  # The loop below reads them from the socket.
        gc.freeze()  # A collection would touch, and so copy, the pages that instances share.
        try:
            while self._serve_one():
                pass
        finally:
            for pid in list(self._instances):
                self._bury(pid)

    def _serve_one(self) -> bool:
        readable, _, _ = select.select([self._stack, self._signals], [], [])
        if self._signals in readable:
            if signal.SIGTERM in self._signals.recv(4096):
                return False
            for pid in list(self._instances):
                if os.waitpid(pid, os.WNOHANG)[0]:
                    self._bury(pid)
            return True
        _, descriptors, _, _ = socket.recv_fds(self._stack, 1, 1)
        if not descriptors:
            return False
        if (pid := os.fork()) == 0:
            self._become_instance(descriptors[0])
        self._instances.add(pid)
        os.close(descriptors[0])
        return True

    def _become_instance(self, descriptor: int) -> NoReturn:
        try:
            os.setsid()
            os.set_inheritable(descriptor, False)
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGCHLD, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            for inherited in (self._stack, self._signals, self._signal_writer):
                inherited.close()
            pid = str(os.getpid())
            scratch = self._scratch_dir / pid
            scratch.mkdir(exist_ok=True)
            os.environ.update(
                TMPDIR=str(scratch), HOME=str(scratch), AWS_LAMBDA_LOG_STREAM_NAME=pid
            )
            tempfile.tempdir = None
            (self._pids_dir / pid).touch()
            runtime.serve(self._handler, Connection(descriptor))
        except BaseException:  # noqa: BLE001 - Nothing may unwind into the parent's loop.
            traceback.print_exc()
        finally:
            os._exit(1)

    def _bury(self, pid: int) -> None:
        """Ends an instance and all that it started, and removes its files."""
        self._instances.remove(pid)
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
            os.killpg(pid, signal.SIGKILL)
        _end_child(pid)
        while orphans := _children() - self._instances:  # Ending one orphans its own children.
            for orphan in orphans:
                _end_child(orphan)
        shutil.rmtree(self._scratch_dir / str(pid), ignore_errors=True)
        (self._pids_dir / str(pid)).unlink(missing_ok=True)


def _end_child(pid: int) -> None:
    with suppress(ChildProcessError):
        if not os.waitpid(pid, os.WNOHANG)[0]:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def _children() -> set[int]:
    """Empty on macOS, which has no /proc and hands us no orphans."""
    children = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # It ended as we looked.
            parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.add(int(process.name))
    return children


def main(handler_name: str, descriptor: str, pids_dir: str, scratch_dir: str) -> None:
    handler = pkgutil.resolve_name(":".join(handler_name.rsplit(".", 1)))
    stack = socket.socket(fileno=int(descriptor))
    Forker(handler, stack, Path(pids_dir), Path(scratch_dir)).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # The stack is waiting, and taking the interpreter apart is slow.
