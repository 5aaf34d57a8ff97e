"""Finds the pinned ffmpeg, ffprobe and qjs, and installs them when they are missing."""

import sys
from functools import partial
from pathlib import Path

from clipferry_ops.programs.folders import fill_once, is_complete, tools_folder
from clipferry_ops.programs.pins import LAMBDA_PLATFORM, SPECS, fingerprint, host_platform


class ProgramsUnavailable(Exception):
    """The programs could not be installed. The message is meant for the operator."""


def installed_programs(platform: str | None = None) -> Path | None:
    """Return the folder that holds the three programs, if they are installed."""
    prefix = _prefix(platform or host_platform())
    return prefix / "bin" if is_complete(prefix) else None


def ensure_programs(platform: str | None = None) -> Path:
    """Return the folder that holds the three programs, installing them first if need be.

    `platform` is conda's name for one. The layer build asks for Lambda's, whatever the host is.
    """
    platform = platform or host_platform()
    if found := installed_programs(platform):
        return found
    prefix = _prefix(platform)
    try:
        fill_once(prefix, partial(_install, platform))
    except Exception as error:  # rattler's errors share no narrower base.
        raise ProgramsUnavailable(
            f"Could not install ffmpeg and QuickJS from conda-forge into {prefix}: {error}"
        ) from error
    return prefix / "bin"


def _install(platform: str, prefix: Path, downloads: Path) -> None:
    from clipferry_ops.programs import conda  # Slow to import, and needed only once.

    print(f"Installing ffmpeg and QuickJS from conda-forge into {prefix}", file=sys.stderr)
    if platform == LAMBDA_PLATFORM:
        conda.install_locked(prefix, downloads)
    else:
        conda.install_solved(SPECS, prefix, downloads)


def _prefix(platform: str) -> Path:
    return tools_folder() / f"programs-{platform}-{fingerprint()}"
