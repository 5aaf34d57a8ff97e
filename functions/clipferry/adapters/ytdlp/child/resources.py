"""Ends a child that takes too much processor time or memory.

It dies of a signal, since an extractor could catch an exception, and a regular expression keeps
every other thread from running. The server tells the function which signal it was.
"""

import os
import resource
import signal
import sys
import time
from contextlib import suppress
from functools import cache
from threading import Thread

OVER_LIMIT_SIGNAL = signal.SIGPROF  # Unlike RLIMIT_CPU's, it dumps no core.
MEMORY_INTERVAL_SECONDS = 0.05

_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def limit_cpu(seconds: float) -> None:
    """The time runs from now, and replaces any that was left."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


@cache  # A second resolve must not start the count again.
def limit_memory(more_bytes: int) -> None:
    """A thread watches the memory, because macOS does not enforce the kernel's limits on it."""
    max_bytes = _peak_bytes() + more_bytes
    Thread(target=_watch_memory, args=(max_bytes,), daemon=True).start()
    # This stops one huge allocation, which the thread would see too late, and QuickJS inherits it.
    # It is higher since it also counts what is only reserved, such as the threads' stacks.
    # The thread does not count QuickJS, which so has over 256 MiB even in the smallest function.
    # It takes 181 MB on YouTube's player.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (2 * max_bytes, 2 * max_bytes))


def _watch_memory(max_bytes: int) -> None:
    while _peak_bytes() <= max_bytes:
        time.sleep(MEMORY_INTERVAL_SECONDS)
    os.kill(os.getpid(), OVER_LIMIT_SIGNAL)


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT_BYTES
