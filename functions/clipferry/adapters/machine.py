"""This machine's clock, disk, memory and processor."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir, mkdtemp

from clipferry.adapters.full_disk import owning_full_disk
from clipferry.domain.media.capacity import LEAST_MEMORY_BYTES, Capacity

WORKERS_VARIABLE = "CLIPFERRY_WORKERS"
"""How many downloaders share this machine's memory, at home."""

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def now() -> datetime:
    return datetime.now(UTC)


def capacity() -> Capacity:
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


@contextmanager
def scratch() -> Iterator[Path]:
    """An instance does one job at a time, so whatever is here was left by one that was killed."""
    root = Path(gettempdir(), "clipferry")
    rmtree(root, ignore_errors=True)
    root.mkdir(exist_ok=True)
    try:
        yield Path(mkdtemp(dir=root))
    finally:
        rmtree(root, ignore_errors=True)


@contextmanager
def download_scratch() -> Iterator[Path]:
    """With no room even for the folder, the attempt fails as it would on a later write."""
    with ExitStack() as stack:
        with owning_full_disk(Path(gettempdir())):
            folder = stack.enter_context(scratch())
        yield folder
