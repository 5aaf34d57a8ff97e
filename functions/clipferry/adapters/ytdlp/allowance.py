"""What a session's child has used, and whether it may go on.

The function keeps this count, because an extractor may catch any error raised inside the child.
There is one count for the whole link, so no item, mirror or fresh resolve starts with a new one.
"""

from dataclasses import dataclass

from clipferry.adapters.ytdlp.messages import Traffic
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import MAX_SESSION_BYTES, MIB

# Beside its files an item brings headers, playlists and a cover.
MARGIN_SHARE = 0.05
MARGIN_BYTES = MIB


@dataclass(frozen=True)
class LeastSpeed:
    bytes_per_second: float
    grace_seconds: float
    """How far the bytes may fall behind that speed."""

    def lag_after(self, lag_seconds: float, *, seconds: float, size_bytes: int) -> float:
        """Bytes make up for lost time, but are never saved up: a fast start buys no slow end."""
        lag_seconds = max(0, lag_seconds + seconds - size_bytes / self.bytes_per_second)
        if lag_seconds > self.grace_seconds:
            raise VideoUnavailable(Reason.SITE_TOO_SLOW)
        return lag_seconds


@dataclass(frozen=True, kw_only=True)
class SessionLimits:
    resolve_seconds: float = 150
    """A cold YouTube resolve takes a Raspberry Pi a minute, and 1 Mbit/s half a minute more."""
    resolve_requests: int = 200
    """A page of 50 streams takes about 70, and may be resolved twice."""
    resolve_bytes: int = 64 * MIB
    answer_speed: LeastSpeed = LeastSpeed(bytes_per_second=50, grace_seconds=30)
    """It counts only waits that ended with a byte. So it ends a drip, and leaves a silent site or
    proxy to the socket's timeout, which tells them apart and is retried."""
    download_speed: LeastSpeed = LeastSpeed(bytes_per_second=16_000, grace_seconds=90)
    """It counts all of the downloads' time. The speed is an eighth of a 1 Mbit/s line, and the
    grace outlasts a stall with its retries, or a small file that takes a minute."""
    download_requests: int = 1000
    """One more is allowed for every `bytes_per_request` that have come."""
    bytes_per_request: int = 1000
    """With its headers, even a fragment of silence is larger."""
    fragments: int = 50_000
    """In one stream. A day of two-second fragments is 43,200."""
    cpu_seconds: float = 10
    """For a resolve, or between two blocks of a download. QuickJS's time is not in it."""
    memory_bytes: int = MAX_SESSION_BYTES
    """Beyond what the child starts with. A downloader with little memory allows less."""


@dataclass
class _Usage:
    seconds: float = 0
    requests: int = 0
    size_bytes: int = 0


class Allowance:
    def __init__(self, limits: SessionLimits) -> None:
        self.limits = limits
        self._resolves = _Usage()
        self._downloads = _Usage()
        self._max_download_bytes = 0.0
        self._answer_lag_seconds = self._download_lag_seconds = 0.0

    @property
    def bytes_received(self) -> int:
        return self._resolves.size_bytes + self._downloads.size_bytes

    def begin_item(self, max_bytes: int) -> None:
        """All of the item's renditions and retries share these bytes."""
        with_margin = max_bytes * (1 + MARGIN_SHARE) + MARGIN_BYTES
        self._max_download_bytes = self._downloads.size_bytes + with_margin

    def spend(self, seconds: float, traffic: Traffic, *, is_resolving: bool) -> None:
        """Raises VideoUnavailable if the child must end."""
        usage = self._resolves if is_resolving else self._downloads
        usage.seconds += seconds
        usage.requests += traffic.requests
        usage.size_bytes += traffic.size_bytes
        self._answer_lag_seconds = self.limits.answer_speed.lag_after(
            self._answer_lag_seconds, seconds=traffic.waited_seconds, size_bytes=traffic.size_bytes
        )
        if is_resolving:
            self._check_resolves()
            return
        self._download_lag_seconds = self.limits.download_speed.lag_after(
            self._download_lag_seconds, seconds=seconds, size_bytes=traffic.size_bytes
        )
        self._check_downloads()

    def _check_resolves(self) -> None:
        usage, limits = self._resolves, self.limits
        if usage.requests > limits.resolve_requests or usage.size_bytes > limits.resolve_bytes:
            raise VideoUnavailable(Reason.TOO_COMPLEX)
        if usage.seconds > limits.resolve_seconds:
            raise VideoUnavailable(Reason.SITE_TOO_SLOW)

    def _check_downloads(self) -> None:
        usage, limits = self._downloads, self.limits
        if usage.size_bytes > self._max_download_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        if usage.requests > limits.download_requests + usage.size_bytes / limits.bytes_per_request:
            raise VideoUnavailable(Reason.TOO_COMPLEX)
