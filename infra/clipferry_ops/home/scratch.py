"""A temporary folder for each worker, which not even a power cut leaves behind for good."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir, mkdtemp

_PREFIX = "clipferry-home-"
_SECONDS_TO_LOCK = 60  # A younger folder may be one that another supervisor has only just made.


@contextmanager
def worker_folder() -> Iterator[Path]:
    folder = Path(mkdtemp(prefix=_PREFIX))
    with _removed_after(folder):
        yield folder


def remove_abandoned_folders() -> None:
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or has just gone.
            found = folder.lstat()
            if found.st_uid == os.getuid() and time.time() - found.st_mtime > _SECONDS_TO_LOCK:
                with _removed_after(folder):
                    pass


@contextmanager
def _removed_after(folder: Path) -> Iterator[None]:
    """Locks the folder meanwhile. The kernel frees the lock if we are killed."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield
        finally:
            rmtree(folder, ignore_errors=True)
    finally:
        os.close(descriptor)
