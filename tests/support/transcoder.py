"""Calls the real transcoder as the downloader does."""

from datetime import UTC, datetime, timedelta

import pytest

from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.specs import MAX_PARTS, Clip, DownloadSpec, Variant


def after(seconds):
    return datetime.now(UTC) + timedelta(seconds=seconds)


def prepare(
    *sources,
    cover=None,
    clip=None,
    max_bytes=50_000_000,
    max_parts=MAX_PARTS,
    max_seconds=3600,
    seconds_left=120,
    speed=1,
    check=None,
    **variant,
):
    clip = clip and Clip(start_seconds=clip[0], end_seconds=clip[1])
    variant = Variant(clip=clip, **variant)
    fetched = sources[0] if isinstance(sources[0], Fetched) else Fetched(sources, cover)
    return FfmpegTranscoder(speed).prepare(
        fetched,
        DownloadSpec(variant=variant, max_file_bytes=max_bytes, max_parts=max_parts),
        max_duration_seconds=max_seconds,
        folder=fetched.sources[0].parent,
        deadline=after(seconds_left),
        check=check,
    )


def prepare_one(*sources, **wishes):
    [playable] = prepare(*sources, **wishes).parts
    return playable


def refusal(*sources, **wishes):
    with pytest.raises(VideoUnavailable) as caught:
        prepare(*sources, **wishes)
    return caught.value.reason
