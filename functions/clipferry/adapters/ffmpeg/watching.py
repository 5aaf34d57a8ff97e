"""Watches a program while its output is read: its time, its memory and its complaints."""

import os
import time
from contextlib import suppress
from io import RawIOBase
from mmap import PAGESIZE
from pathlib import Path
from selectors import EVENT_READ, PollSelector
from subprocess import Popen, TimeoutExpired
from typing import Any

from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.programs import MAX_MESSAGE_BYTES, program_error
from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.domain.media.capacity import MIB

MEMORY_INTERVAL_SECONDS = 0.01  # A decoder fills 10 to 20 MB in this time.

_READ_BYTES = 64 * 1024


class WatchedProcess(RawIOBase):
    """Its standard output. Reading pulls the leash, whether or not the program prints anything.

    A program that passes its share of the memory is stopped, before the kernel would kill the whole
    function. RLIMIT_DATA would not do: a decoder that is refused memory drops frames and goes on.
    """

    def __init__(self, process: Popen[bytes], program: str, leash: Leash) -> None:
        assert process.stdout is not None
        assert process.stderr is not None
        self._process, self._program, self._leash = process, program, leash
        self._stdout, self._stderr = process.stdout, process.stderr
        self._selector = PollSelector()
        self._selector.register(self._stdout, EVENT_READ)
        self._selector.register(self._stderr, EVENT_READ)
        self._complaints = b""
        self._next_look = 0.0
        self.has_printed = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._has_output():
            pass
        size_bytes = os.readv(self._stdout.fileno(), [buffer])
        self.has_printed |= size_bytes > 0
        return size_bytes

    def wait(self) -> ProgramError:
        """Closes the output, and tells how the program has ended."""
        self._selector.unregister(self._stdout)
        self._stdout.close()
        while self._selector.get_map():
            self._has_output()
        while True:
            with suppress(TimeoutExpired):
                status = self._process.wait(self._look())
                return program_error(self._program, status, self._complaints)

    def _has_output(self) -> bool:
        """Waits a moment for it. A damaged file can bring endless errors, so their end is kept."""
        ready = [key.fileobj for key, _ in self._selector.select(self._look())]
        if self._stderr in ready:
            if more := os.read(self._stderr.fileno(), _READ_BYTES):
                self._complaints = (self._complaints + more)[-MAX_MESSAGE_BYTES:]
            else:
                self._selector.unregister(self._stderr)
        return self._stdout in ready

    def _look(self) -> float:
        """Raises if the program must end. Returns the seconds until the next look."""
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + MEMORY_INTERVAL_SECONDS
            if _anonymous_bytes(self._process.pid) > self._leash.memory_bytes:
                message = f"It was stopped at {self._leash.memory_bytes // MIB} MiB of memory"
                error = ProgramError(program=self._program, message=message)
                raise VideoUnavailable(Reason.LOW_MEMORY, program_error=error)
        return min(self._leash.pull(), MEMORY_INTERVAL_SECONDS)


def _anonymous_bytes(pid: int) -> int:
    """It is 0 on macOS, which has no /proc, and which swaps where Lambda would kill."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
    except OSError:
        return 0
    return (resident - shared) * PAGESIZE
