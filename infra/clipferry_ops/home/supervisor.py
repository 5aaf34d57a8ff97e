"""`clipferry home run`: starts the heartbeat and the workers, and ends them in order."""

import os
import secrets
import shutil
import time
from collections.abc import Sequence
from logging import NullHandler
from pathlib import Path
from typing import NoReturn

from clipferry.adapters.capacity import WORKERS_VARIABLE
from clipferry.domain.failures import VideoUnavailable
from clipferry.steps.shared.events import log
from clipferry_ops.connection import aws_errors_explained
from clipferry_ops.errors import CommandFailed
from clipferry_ops.home.access import Access, brief_clients
from clipferry_ops.home.heartbeat import Heartbeat
from clipferry_ops.home.output import Output
from clipferry_ops.home.pool import Pool
from clipferry_ops.home.program_check import check_programs
from clipferry_ops.home.scratch import remove_abandoned_folders
from clipferry_ops.home.settings import HomeSettings
from clipferry_ops.home.states import AWS_TIMEOUT_SECONDS
from clipferry_ops.home.stopping import GRACE_SECONDS, ignore_signals
from clipferry_ops.programs import ProgramsUnavailable, ensure_programs, installed_programs
from clipferry_ops.programs.pins import PROGRAMS
from clipferry_ops.terminal import one_line, printable

_TICK_SECONDS = 0.5


def supervise(
    access: Access, output: Output, *, name: str, parallel: int, sources: Sequence[str]
) -> NoReturn:
    """Runs until a signal's Interrupted unwinds it, or the stack cannot be used."""
    log.addHandler(NullHandler())  # Or logging would print a failed check's bare event to stderr.
    access.adopt()
    with aws_errors_explained():
        ssm, dynamodb = brief_clients("ssm", "dynamodb")
    remove_abandoned_folders()
    pool = Pool(parallel, output)
    heartbeat = Heartbeat(access, name, pool, output, ssm=ssm, dynamodb=dynamodb)
    heartbeat.start()
    try:
        while _settings(heartbeat) is None:  # Until then there may be no network to install from.
            time.sleep(0.05)
        own = _own_variables(access, sources, _program_dirs(output))
        own[WORKERS_VARIABLE] = str(parallel)
        require_programs(own["PATH"])
        while True:
            settings = _settings(heartbeat)
            assert settings
            pool.tend({**os.environ, **settings.variables, **own}, wait_seconds=_TICK_SECONDS)
    except OSError as error:
        raise CommandFailed(f"Cannot start a worker: {error.strerror}.") from None
    finally:
        ignore_signals()
        deadline = time.monotonic() + GRACE_SECONDS
        heartbeat.stop()
        pool.close()
        heartbeat.join(max(deadline - time.monotonic(), 0))


def _settings(heartbeat: Heartbeat) -> HomeSettings | None:
    if heartbeat.failure:
        raise heartbeat.failure
    return heartbeat.settings


def require_programs(path: str) -> None:
    """Raises CommandFailed if one is broken. The workers' PATH becomes this process's too."""
    os.environ["PATH"] = path
    try:
        check_programs()
    except VideoUnavailable as failure:
        if (error := failure.program_error) is None:
            raise CommandFailed("The disk for temporary files is full.") from None
        place = shutil.which(error.program) or error.program
        cause = error.message or f"It ended with exit status {error.exit_status}"
        raise CommandFailed(f"{place} does not work: {printable(one_line(cause))}") from None


def _own_variables(
    access: Access, sources: Sequence[str], program_dirs: Sequence[Path]
) -> dict[str, str]:
    """What a worker's environment takes from this machine, and not from the stack."""
    return {
        "PATH": os.pathsep.join([*map(str, program_dirs), os.environ.get("PATH", os.defpath)]),
        "ALLOWED_SOURCES": ",".join(sources),
        "AWS_TIMEOUT_SECONDS": str(AWS_TIMEOUT_SECONDS),
        "STACK_NAME": access.stack,
        "CHAT_HASH_KEY": secrets.token_hex(),  # The stack's own key stays in the stack.
        "POWERTOOLS_SERVICE_NAME": "home",
        "POWERTOOLS_DEV": "false",  # It would spread an event over several lines.
        "PYDANTIC_DISABLE_PLUGINS": "__all__",
        "TRACES": "off",
    }


def _program_dirs(output: Output) -> list[Path]:
    """The machine's own programs save a download, but only with qjs, which YouTube needs."""
    if not installed_programs() and all(map(shutil.which, PROGRAMS)):
        return []
    try:
        return [ensure_programs()]
    except ProgramsUnavailable as error:
        if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
            raise CommandFailed(f"Put ffmpeg, ffprobe and qjs on PATH. {error}") from None
        output.warn("qjs_missing", f"YouTube may fail until qjs is on PATH. {error}")
        return []
