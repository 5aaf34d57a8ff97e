"""This machine's memory and processor, and one downloader's share of them."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clipferry.domain.media.capacity import LEAST_MEMORY_BYTES, Capacity

WORKERS_VARIABLE = "CLIPFERRY_WORKERS"
"""How many downloaders share this machine's memory, at home."""

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def own_capacity() -> Capacity:
    """What one downloader may use: its function's size on Lambda, or its share of a machine."""
    cores = os.cpu_count() or 1
    if memory_mb := os.environ.get("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"):
        function = Capacity.of_lambda(int(memory_mb))
        # Even a small function is shown two cores. Past one core's share the count is a fair guide,
        # and on a local stack it is the machine's.
        return replace(function, cores=cores) if function.cores > 1 else function
    memory_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # With no limit, the file is missing or says "max".
        memory_bytes = min(memory_bytes, int(_CONTAINER_LIMIT.read_text()))
    share_bytes = memory_bytes // int(os.environ.get(WORKERS_VARIABLE, 1))
    return Capacity(max(share_bytes, LEAST_MEMORY_BYTES), cores=cores)
