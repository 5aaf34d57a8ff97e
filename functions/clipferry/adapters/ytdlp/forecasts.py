"""What a probe is expected to find in a rendition, going by its site's word.

The ladder can then be climbed before a byte is fetched. What the site leaves out is guessed.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

from clipferry.adapters.ytdlp.messages import ItemFormats, OfferedStream
from clipferry.domain.media.ladder import (
    GOOD_SIDE_PIXELS,
    WATCHABLE_360P_BITS_PER_SECOND,
    watchable_bits_per_second,
)
from clipferry.domain.media.plans import Plan, plan_for
from clipferry.domain.media.specs import END_SECONDS, MAX_PARTS, Variant
from clipferry.domain.media.streams import (
    MAX_SOURCE_SIDE,
    AudioStream,
    Container,
    Run,
    Source,
    VideoStream,
)

Rendition = tuple[OfferedStream, ...]
"""One stream, or a picture and its sound."""

_POOR_SIDE_PIXELS = 144
_USUAL_SOUND_BITS_PER_SECOND = 128_000
_MAX_UNSTATED_SOUND_SHARE = 0.25  # A site gives a lean picture a lean sound.
_USUAL_TIMES_WATCHABLE = 2  # Sites spend about twice the bits of the ladder's floor.
_UNKNOWN_SECONDS = 10  # With no length and no size, a video is taken to be short enough to fit.
_RUNS = 10 * MAX_PARTS  # The real keyframes are unknown. Fewer runs would overstate the parts.
# A site can state any number. Past these bounds the arithmetic could overflow.
_MIN_SECONDS, _MAX_SECONDS = 0.1, 1e7
_MAX_BYTES = 10**13
_MAX_SOUND_KBPS = 10_000


def known_bytes(streams: Sequence[OfferedStream]) -> int:
    return sum(stream.size_bytes or 0 for stream in streams)


def with_guesses(item: ItemFormats) -> ItemFormats:
    """The same streams in the same order, with a side for each picture and sizes where possible."""
    streams = [_bounded(stream) for stream in item.streams]
    seconds = item.duration_seconds or _guessed_seconds(streams)
    if seconds:
        seconds = min(max(seconds, _MIN_SECONDS), _MAX_SECONDS)
    stated = [it for it in streams if it.size_bytes and it.shorter_side_pixels]
    streams = [
        it.but(
            shorter_side_pixels=_guessed_side(it, seconds) if it.has_picture else None,
            size_bytes=it.size_bytes or _guessed_bytes(it, seconds, stated),
        )
        for it in streams
    ]
    return item.but(duration_seconds=seconds, streams=streams)


def expected_plan(rendition: Rendition, item: ItemFormats, variant: Variant) -> Plan:
    """Takes what `with_guesses` gave. Raises VideoUnavailable where the real plan would."""
    shown, heard = rendition[0], rendition[-1]
    seconds = item.duration_seconds or _assumed_seconds(variant)
    total_rate = known_bytes(rendition) * 8 / seconds
    sound_rate = _sound_bits_per_second(heard, seconds, total_rate) if heard.has_sound else 0
    picture_rate = total_rate - sound_rate
    run = Run(frames=1, seconds=seconds / _RUNS, size_bytes=int(picture_rate * seconds / 8 / _RUNS))
    # A sound that shares a stream with its picture is taken to be as playable as that picture.
    codec = "aac" if heard.is_playable else "opus"
    sound = AudioStream(
        index=1,
        codec=codec,
        profile="LC",
        channels=2,
        sample_rate_hz=48_000,
        bits_per_second=sound_rate,
    )
    source = Source(
        path=Path(),
        container=Container.OTHER,
        extension="",
        duration_seconds=seconds,
        picture=replace(_picture(shown), bits_per_second=picture_rate, runs=(run,) * _RUNS),
        sound=sound if heard.has_sound else None,
    )
    return plan_for([source], variant, max_duration_seconds=inf)


def _assumed_seconds(variant: Variant) -> float:
    """A video of unknown length is taken to hold the clip that is asked of it."""
    if (clip := variant.clip) is None:
        return _UNKNOWN_SECONDS
    if clip.end_seconds >= END_SECONDS:
        return clip.start_seconds + _UNKNOWN_SECONDS
    return max(_UNKNOWN_SECONDS, clip.end_seconds)


def _picture(stream: OfferedStream) -> VideoStream:
    """16:9 at the usual frame rate. An upright picture has as many pixels as a wide one."""
    side = stream.shorter_side_pixels or GOOD_SIDE_PIXELS
    return VideoStream(
        index=0,
        codec="h264" if stream.is_playable else "vp9",
        profile="High",
        pixel_format="yuv420p",
        width=max(2, side * 16 // 9 // 2 * 2),
        height=max(2, side // 2 * 2),
    )


def _sound_bits_per_second(heard: OfferedStream, seconds: float, total_rate: float) -> float:
    if heard.size_bytes and not heard.has_picture:
        return heard.size_bytes * 8 / seconds
    # The picture's size includes this sound, either in one file or as HLS's BANDWIDTH does.
    if heard.sound_kbps and heard.sound_kbps * 1000 < total_rate:
        return heard.sound_kbps * 1000
    return min(_USUAL_SOUND_BITS_PER_SECOND, total_rate * _MAX_UNSTATED_SOUND_SHARE)


def _bounded(stream: OfferedStream) -> OfferedStream:
    size, side, kbps = stream.size_bytes or 0, stream.shorter_side_pixels or 0, stream.sound_kbps
    return stream.but(
        size_bytes=min(size, _MAX_BYTES) if size > 0 else None,
        shorter_side_pixels=min(side, MAX_SOURCE_SIDE) if side > 0 else None,
        sound_kbps=kbps if kbps and 0 < kbps <= _MAX_SOUND_KBPS else None,
    )


def _guessed_seconds(streams: Sequence[OfferedStream]) -> float | None:
    """From a sound's size and rate, or else from the best picture's size at a usual rate."""
    for it in streams:
        if it.size_bytes and it.sound_kbps and not it.has_picture:
            return it.size_bytes * 8 / (it.sound_kbps * 1000)
    for it in streams:
        if it.size_bytes and it.has_picture:
            return it.size_bytes * 8 / (_watchable_rate(it) * _USUAL_TIMES_WATCHABLE)
    return None


def _guessed_side(stream: OfferedStream, seconds: float | None) -> int:
    """A picture of unknown size is taken to be just good enough, unless it has too few bits."""
    if stream.shorter_side_pixels:
        return stream.shorter_side_pixels
    rate = stream.size_bytes * 8 / seconds if stream.size_bytes and seconds else inf
    return GOOD_SIDE_PIXELS if rate >= WATCHABLE_360P_BITS_PER_SECOND else _POOR_SIDE_PIXELS


def _guessed_bytes(
    stream: OfferedStream, seconds: float | None, stated: Sequence[OfferedStream]
) -> int | None:
    """Errs low, so that a picture is passed over only if it can hardly fit."""
    if seconds is None:
        return None
    sound_rate = (stream.sound_kbps or 0) * 1000
    if not stream.has_picture:
        return int(sound_rate * seconds / 8) or None
    side = stream.shorter_side_pixels or 0
    smaller = [
        it.size_bytes or 0
        for it in stated
        if (it.shorter_side_pixels or 0) <= side and it.is_playable == stream.is_playable
    ]
    return max([int((_watchable_rate(stream) + sound_rate) * seconds / 8), *smaller])


def _watchable_rate(stream: OfferedStream) -> float:
    picture = _picture(stream)
    return watchable_bits_per_second(picture, picture.displayed_size)
