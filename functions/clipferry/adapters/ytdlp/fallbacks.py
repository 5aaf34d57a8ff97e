"""What may be fetched in place of a rendition that the site refuses, or that proves mute."""

from collections.abc import Collection, Sequence
from functools import partial

from clipferry.adapters.ytdlp.forecasts import Rendition
from clipferry.adapters.ytdlp.messages import ItemFormats, OfferedStream, Resolved
from clipferry.adapters.ytdlp.renditions import choose_all, faithful
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.capacity import FULL_CAPACITY, Capacity
from clipferry.domain.media.specs import DownloadSpec, Form

MAX_OTHER_SOUNDS = 3

# yt-dlp ranks a watermarked copy one step down, and a preview or a damaged copy much further.
_WATERMARK_PENALTY = 1
_SAME_DURATION_SECONDS = 1
_SAME_RATE_SHARE = 0.9  # Sizes and bit rates are often estimates.


class FirstChoices:
    """The renditions that were first chosen for a post. Any substitute is held against them."""

    def __init__(
        self,
        resolved: Resolved,
        spec: DownloadSpec,
        *,
        max_download_bytes: int,
        capacity: Capacity = FULL_CAPACITY,
    ) -> None:
        self.spec = spec
        self._choose_all = partial(
            choose_all, spec=spec, max_download_bytes=max_download_bytes, capacity=capacity
        )
        self.choices = self._choose_all(resolved)
        self._resolved = resolved

    def loops(self, index: int) -> bool:
        return self._resolved.items[index].loops

    def copies(self, index: int) -> int:
        """Of a photo. A video has none."""
        item = self._resolved.items[index]
        return len(item.streams) if item.is_photo else 0

    def is_for(self, fresh: Resolved) -> bool:
        """Whether a later resolve found the same media, open to the same people."""
        first = self._resolved
        return (
            (fresh.extractor, fresh.id) == (first.extractor, first.id)
            and len(fresh.items) == len(first.items)
            and all(map(_may_be_same, fresh.items, first.items))
            # A plain page keeps its id when its video is replaced.
            and (not first.is_generic or fresh.title == first.title)
            and fresh.is_restricted <= first.is_restricted
            and fresh.is_adult <= first.is_adult
        )

    def next_rendition(
        self, resolved: Resolved, index: int, *, without: Collection[str], allow_watermark: bool
    ) -> Rendition:
        """The best that is left, or an empty one. It is never mute, sound-only or a dub, unless
        the first choice was."""
        first = self.choices[index].rendition
        if resolved is self._resolved and not without:
            return first
        penalty = _WATERMARK_PENALTY if allow_watermark else 0
        items = list(resolved.items)
        streams = [
            stream
            for stream in items[index].streams
            if stream.id not in without and _is_faithful(stream, first, penalty=penalty)
        ]
        items[index] = items[index].but(streams=streams)
        try:
            choices = self._choose_all(resolved.but(items=items))
        except VideoUnavailable:
            return ()
        rendition = choices[index].rendition
        needs_picture = _has_picture(first) and self.spec.variant.form is not Form.AUDIO
        if needs_picture > _has_picture(rendition) or _has_sound(first) > _has_sound(rendition):
            return ()
        return rendition


def other_sounds(
    streams: Sequence[OfferedStream], mute: Rendition, *, without: Collection[str]
) -> list[OfferedStream]:
    """Where to look for a mute rendition's sound: in the separate sounds, then in the smallest
    pictures. Most mute videos are truly so, and only a promise is worth more than one small try."""
    heard = faithful([it for it in streams if it.has_sound])
    sounds = [it for it in heard if not it.has_picture and it not in mute and it.id not in without]
    # Pictures of one size are mirrors or other codecs of one another, with the same sound.
    pictures = {_bulk(it): it for it in reversed(heard) if it.has_picture and it.id not in without}
    pictures.pop(_bulk(mute[0]), None)
    candidates = sounds + sorted(pictures.values(), key=_bulk)
    promised = [it for it in candidates if it.promises_sound]
    smaller = [it for it in candidates if _bulk(it) < _bulk(mute[0])]
    return promised[:MAX_OTHER_SOUNDS] or smaller[:1]


def _bulk(stream: OfferedStream) -> tuple[int, int]:
    return stream.shorter_side_pixels or 0, stream.size_bytes or 0


def is_lesser(rendition: Rendition, first: Rendition) -> bool:
    """False for a mirror, and for another encoding that is as good as far as the site tells."""
    sides = rendition[0].shorter_side_pixels or 0, first[0].shorter_side_pixels or 0
    return (
        (_has_picture(rendition) and sides[0] < sides[1])
        or min(it.preference for it in rendition) < min(it.preference for it in first)
        or _is_less(rendition[-1].sound_kbps, first[-1].sound_kbps)
        or _is_less(rendition[0].size_bytes, first[0].size_bytes)
    )


def _is_less(rate: float | None, first_rate: float | None) -> bool:
    return bool(rate and first_rate and rate < first_rate * _SAME_RATE_SHARE)


def _may_be_same(one: ItemFormats, other: ItemFormats) -> bool:
    if (one.is_photo, one.subtitle_language) != (other.is_photo, other.subtitle_language):
        return False
    if one.duration_seconds and other.duration_seconds:
        return abs(one.duration_seconds - other.duration_seconds) <= _SAME_DURATION_SECONDS
    return bool(one.failure) == bool(other.failure)


def _is_faithful(stream: OfferedStream, first: Rendition, *, penalty: float) -> bool:
    replaced = first[0] if stream.has_picture else first[-1]
    is_dub = stream.has_sound and stream.language_preference < first[-1].language_preference
    return not is_dub and stream.preference >= replaced.preference - penalty


def _has_picture(rendition: Rendition) -> bool:
    return any(stream.has_picture for stream in rendition)


def _has_sound(rendition: Rendition) -> bool:
    return any(stream.has_sound for stream in rendition)
