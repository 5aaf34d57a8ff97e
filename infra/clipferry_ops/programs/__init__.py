"""Finds the pinned ffmpeg, ffprobe and qjs, and installs them when they are missing."""

import fcntl
import os
import shutil
import sys
from pathlib import Path

from clipferry_ops.programs.pins import LAMBDA_PLATFORM, fingerprint, host_platform

CHECKOUT = Path(__file__).resolve().parents[3]
# Written last, so a folder without it is the remains of an interrupted install.
COMPLETE_MARKER = ".complete"


class ProgramsUnavailable(Exception):
    """The programs could not be installed. The message is meant for the operator."""


def installed_programs(platform: str | None = None) -> Path | None:
    """Return the folder that holds the three programs, if they are installed."""
    prefix = _prefix(platform or host_platform())
    return prefix / "bin" if (prefix / COMPLETE_MARKER).exists() else None


def ensure_programs(platform: str | None = None) -> Path:
    """Return the folder that holds the three programs, installing them first if need be.

    Of several callers at once, one installs and the others wait for it. `platform` is conda's
    name for one; the layer build asks for Lambda's, whatever the host is.
    """
    platform = platform or host_platform()
    if found := installed_programs(platform):
        return found
    prefix = _prefix(platform)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "programs.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # The kernel frees it if we are killed.
            if not installed_programs(platform):
                _install(prefix, platform)
    except Exception as error:  # rattler's errors share no narrower base.
        raise ProgramsUnavailable(
            f"Could not install ffmpeg and QuickJS from conda-forge into {prefix}: {error}"
        ) from error
    return prefix / "bin"


def _install(prefix: Path, platform: str) -> None:
    from clipferry_ops.programs import conda  # Slow to import, and needed only once.

    print(f"Installing ffmpeg and QuickJS from conda-forge into {prefix}", file=sys.stderr)
    downloads = prefix.with_name(f"{prefix.name}.downloads")
    for folder in (prefix, downloads):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    if platform == LAMBDA_PLATFORM:
        conda.install_locked(prefix, downloads)
    else:
        conda.install_solved(prefix, downloads)
    shutil.rmtree(downloads)
    (prefix / COMPLETE_MARKER).touch()


def _prefix(platform: str) -> Path:
    return _tools_folder() / f"programs-{platform}-{fingerprint()}"


def _tools_folder() -> Path:
    if (CHECKOUT / "infra" / "clipferry_ops").is_dir():
        return CHECKOUT / ".tools"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clipferry"
