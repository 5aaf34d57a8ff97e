"""The operator's bounds on one link."""

from dataclasses import dataclass

from clipferry.domain.failures import Reason
from clipferry.domain.orders import Variant
from clipferry.domain.posts import Item


@dataclass(frozen=True)
class Limits:
    max_upload_bytes: int
    max_download_bytes: int
    max_duration_seconds: int

    def refusal(self, item: Item, variant: Variant) -> Reason | None:
        """What can be told from the site's word alone, before a byte is fetched."""
        length, clip = item.duration_seconds, variant.clip
        if item.failure or length is None:
            return item.failure
        if clip:
            if clip.start_seconds > length + 1:  # Sites round their lengths.
                return Reason.CLIP_PAST_END
            length = min(clip.end_seconds, length) - clip.start_seconds
        return Reason.TOO_LONG if length > self.max_duration_seconds else None
