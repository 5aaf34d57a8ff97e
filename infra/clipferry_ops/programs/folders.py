"""Where installed programs live, and how a folder of them is filled exactly once."""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
# Written last, so a folder without it is the remains of an interrupted install. Filling another
# folder and renaming it would not do: conda writes the final path into what it installs.
COMPLETE_MARKER = ".complete"


def tools_folder() -> Path:
    if (CHECKOUT / "infra" / "clipferry_ops").is_dir():
        return CHECKOUT / ".tools"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clipferry"


def is_complete(prefix: Path) -> bool:
    return (prefix / COMPLETE_MARKER).exists()


def fill_once(prefix: Path, install: Callable[[Path, Path], None]) -> None:
    """Call `install(prefix, downloads)` on two empty folders, unless an earlier call finished.

    Of several callers at once, one installs and the others wait for it.
    """
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_name(f"{prefix.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The kernel frees it if we are killed.
        if is_complete(prefix):
            return
        downloads = prefix.with_name(f"{prefix.name}.downloads")
        for folder in (prefix, downloads):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        install(prefix, downloads)
        shutil.rmtree(downloads)
        (prefix / COMPLETE_MARKER).touch()
