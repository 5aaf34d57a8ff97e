"""What the updater needs from the package index and the bucket."""

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path
from typing import Protocol

from clipferry.domain.releases import IndexWheel, RejectionReason


class BadRelease(Exception):
    """The release is unusable, and a retry would not help. `detail` is a fixed word for the log."""

    def __init__(self, fault: RejectionReason, detail: str) -> None:
        super().__init__(detail)
        self.fault, self.detail = fault, detail


class Index(Protocol):
    """The package index. A failure that may be temporary, even a wrong hash, raises Outage."""

    def wheels(self) -> Sequence[IndexWheel]: ...

    def install(self, wheel: IndexWheel, folder: Path) -> None:
        """Unpacks the wheel, with the yt-dlp-ejs that it pins. Raises BadRelease."""


class Bundles(Protocol):
    def put(self, folder: Path) -> str:
        """Returns the bundle's SHA-256, which names it."""

    def unpack(self, sha256: str, folder: Path) -> None:
        """Raises BadRelease if the bundle is missing or altered."""

    def prune(self, *, keep: Collection[str], stored_before: datetime) -> None: ...
