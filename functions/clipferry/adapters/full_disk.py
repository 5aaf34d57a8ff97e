"""Tells a full disk, which is our fault, from a failure of the site or the file."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clipferry.domain.failures import Reason, VideoUnavailable

FULL_DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT)
MIN_FREE_BYTES = 16 * 1024 * 1024  # A failed write may be deleted before anybody looks.


def is_from_full_disk(error: BaseException | None) -> bool:
    """yt-dlp raises errors of its own while it handles the one that matters."""
    while error:
        if isinstance(error, OSError) and error.errno in FULL_DISK_ERRNOS:
            return True
        error = error.__context__
    return False


@contextmanager
def owning_full_disk(folder: Path) -> Iterator[None]:
    """Makes CRASHED of a write that found no room, and of any refusal while there is none.

    The second is for what passes over a failed write, as YouTube's solver does, and fails later.
    """
    try:
        yield
    except OSError as error:
        if is_from_full_disk(error):
            raise VideoUnavailable(Reason.CRASHED) from error
        raise
    except VideoUnavailable as failure:
        if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
            raise VideoUnavailable(Reason.CRASHED) from failure
        raise
