"""What a session's child has used, and whether it may go on.

The function keeps this count, because an extractor may catch any error raised inside the child.
"""

from clipferry.adapters.ytdlp.messages import Traffic
from clipferry.domain.failures import Reason, VideoUnavailable

# Beside its files an item brings headers, playlists and a cover.
MARGIN_SHARE = 0.05
MARGIN_BYTES = 1024 * 1024


class Allowance:
    def __init__(self) -> None:
        self.bytes_received = 0
        self._max_bytes: float | None = None

    def begin_item(self, max_bytes: int) -> None:
        """All of the item's renditions and retries share these bytes."""
        self._max_bytes = self.bytes_received + max_bytes * (1 + MARGIN_SHARE) + MARGIN_BYTES

    def spend(self, traffic: Traffic) -> None:
        """Raises VideoUnavailable if the child must end."""
        self.bytes_received += traffic.size_bytes
        if self._max_bytes is not None and self.bytes_received > self._max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
