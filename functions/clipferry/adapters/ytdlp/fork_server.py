"""The function's handle on the process that keeps yt-dlp warm and forks it for each session."""

import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from clipferry.adapters.programs import cannot_run, cannot_start
from clipferry.adapters.ytdlp.messages import FINISH_WARM_UP
from clipferry.domain.failures import ProgramError

PROGRAM = "yt-dlp"
ANSWER_TIMEOUT_SECONDS = 60  # The warm-up takes a few seconds of a whole core.

_PING = b"?"
_EXIT_SECONDS = 1  # Python may close its socket before it has exited.
# Lambda's Python finds its own libraries through LD_LIBRARY_PATH.
_PASSED_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE")


class ForkServer:
    """Safe to share between threads. The process ends when this one does, however that happens."""

    def __init__(self, allowed_sources: Sequence[str], release: Path | None = None) -> None:
        """A release is a folder whose yt-dlp is used instead of the layer's."""
        self._release = release
        self._allowed_sources = tuple(allowed_sources)
        self._lock = Lock()
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # The first question starts it again, and reports the failure.
            self._start()

    def wait_until_ready(self) -> None:
        """Until it can fork. What only web pages need may still be cold."""
        self._ask(_PING, [])

    def warm_up(self) -> None:
        self._ask(FINISH_WARM_UP, [])

    def fork(self, *, channel: socket.socket, lifeline: socket.socket) -> None:
        """Starts a child that talks on the channel, and lives until the lifeline is shut."""
        self._ask(_PING, [channel.fileno(), lifeline.fileno()])

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _ask(self, question: bytes, descriptors: list[int]) -> None:
        with self._lock:
            if self._is_answered(question, descriptors):
                return
            self._stop()
            try:
                self._start()
            except OSError as error:
                raise cannot_run(PROGRAM, error) from None
            if not self._is_answered(question, descriptors):
                # Its standard error is ours, so any traceback is in the log.
                status = self._stop(grace_seconds=_EXIT_SECONDS)
                raise cannot_start(ProgramError(program=PROGRAM, exit_status=status))

    def _is_answered(self, question: bytes, descriptors: list[int]) -> bool:
        try:
            if descriptors:
                socket.send_fds(self._control, [question], descriptors)
            else:
                self._control.sendall(question)
            # macOS can lose a descriptor that its sender closes before it has been received.
            return self._await_answer()
        except OSError:
            return False

    def _await_answer(self) -> bool:
        # Second by second: Lambda freezes an idle instance, and one long timeout would run on.
        for _ in range(ANSWER_TIMEOUT_SECONDS):
            with suppress(TimeoutError):
                return bool(self._control.recv(1))
        return False

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        self._control.settimeout(1)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.child", *self._allowed_sources],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=bare_environment(self._release),
                # It must outlive a kill of our whole process group, to end its children.
                start_new_session=True,
            )

    def _stop(self, *, grace_seconds: float = 0) -> int | None:
        """Returns the exit status, if there was a process."""
        self._control.close()
        if self._process is None:
            return None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace_seconds)
        self._process.kill()
        return self._process.wait()


def bare_environment(release: Path | None) -> dict[str, str]:
    folders = [str(release), *sys.path] if release else sys.path
    return {
        **{name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ},
        # Lambda's runtime adds the layers to sys.path; a new interpreter would not see them.
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in folders),
        "PYTHONUTF8": "1",
        "HOME": os.devnull,
        "YTDLP_NO_PLUGINS": "1",
        # Without it macOS aborts a forked child that touches a system framework.
        "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
    }
