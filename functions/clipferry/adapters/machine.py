"""This machine's clock and disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir, mkdtemp

from clipferry.adapters.full_disk import owning_full_disk


def now() -> datetime:
    return datetime.now(UTC)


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
