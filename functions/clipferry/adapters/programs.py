"""Tells a program that cannot start, which is our fault, from one that has refused its input."""

import errno
import os
import shutil
import subprocess
from collections.abc import Sequence

from clipferry.domain.failures import ProgramError, Reason, VideoUnavailable
from clipferry.steps.shared.events import log_warning

MAX_MESSAGE_BYTES = 2000
CHECK_SECONDS = 30  # A check takes a twentieth of a second of a whole core.


def find_program(program: str) -> str:
    if executable := shutil.which(program):
        return executable
    is_there = shutil.which(program, mode=os.F_OK)
    message = os.strerror(errno.EACCES) if is_there else "It is not on PATH"
    raise cannot_start(ProgramError(program=program, message=message))


def check_program(program: str, arguments: Sequence[str], *, prints: bytes) -> None:
    """Gives it a small task of our own, so that no link can be the cause of a failure."""
    command = [find_program(program), *arguments]
    try:
        done = subprocess.run(
            command, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=CHECK_SECONDS
        )
    except OSError as error:
        raise cannot_run(program, error) from None
    except subprocess.TimeoutExpired:
        message = f"It gave no answer in {CHECK_SECONDS} seconds"
        raise cannot_start(ProgramError(program=program, message=message)) from None
    if done.returncode != 0 or prints not in done.stdout:
        raise cannot_start(program_error(program, done.returncode, done.stderr))


def program_error(program: str, exit_status: int, stderr: bytes) -> ProgramError:
    message = stderr[-MAX_MESSAGE_BYTES:].decode(errors="replace").strip()
    return ProgramError(program=program, exit_status=exit_status, message=message)


def cannot_run(program: str, error: OSError) -> VideoUnavailable:
    """The system would not run the file, as when it is built for another processor."""
    return cannot_start(ProgramError(program=program, message=error.strerror or ""))


def cannot_start(error: ProgramError) -> VideoUnavailable:
    log_warning("program_failed", program=error.program, exit_status=error.exit_status)
    return VideoUnavailable(Reason.PROGRAM_FAILED, program_error=error)
