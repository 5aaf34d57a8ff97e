"""The operator's bounds on one link."""

from dataclasses import dataclass

from clipferry.domain.failures import Reason
from clipferry.domain.media.posts import Item, Post
from clipferry.domain.media.specs import Variant

MAX_PICTURE_BYTES = 50_000_000  # What Telegram's own server takes of a file, as /file sends it.


@dataclass(frozen=True)
class DownloadLimits:
    max_upload_bytes: int
    max_download_bytes: int
    max_duration_seconds: int

    def refusal(self, item: Item, variant: Variant) -> Reason | None:
        """The reason to refuse an item from the site's metadata alone, before any download."""
        length, clip = item.duration_seconds, variant.clip
        if item.failure or length is None:
            return item.failure
        if clip and clip.start_seconds > length + 1:  # Sites round their lengths.
            return Reason.CLIP_PAST_END
        return Reason.TOO_LONG if _seconds(item, variant) > self.max_duration_seconds else None

    def seconds_to_fetch(self, post: Post, variant: Variant) -> float:
        """The total duration of the items that will be fetched, by the site's metadata."""
        return sum(_seconds(it, variant) for it in post.items if not self.refusal(it, variant))


def _seconds(item: Item, variant: Variant) -> float:
    if item.subtitle_language:  # The length of a video costs its subtitles nothing.
        return 0
    length, clip = item.duration_seconds or 0, variant.clip
    return max(min(clip.end_seconds, length) - clip.start_seconds, 0) if clip else length
