"""How a downloader's memory is shared out, and what the ladder makes of it."""

from pathlib import Path

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import MIB, Capacity
from clipferry.domain.media.ladder import SizeBudget, choose_strategy
from clipferry.domain.media.plans import plan_for
from clipferry.domain.media.specs import Variant
from clipferry.domain.media.strategies import Preset
from clipferry.domain.media.streams import Container, Hdr, Source, VideoStream


def plan(width, height, pixel_format="yuv420p", *, codec="hevc", seconds=10, **more):
    picture = VideoStream(
        index=0,
        codec=codec,
        profile="Main",
        pixel_format=pixel_format,
        width=width,
        height=height,
        **more,
    )
    source = Source(
        path=Path("a"),
        container=Container.OTHER,
        extension="mkv",
        duration_seconds=seconds,
        picture=picture,
        sound=None,
    )
    return plan_for([source], Variant(), max_duration_seconds=3600)


def budget(memory_mb):
    it = Capacity.of_lambda(memory_mb)
    return SizeBudget(
        part_bytes=2e9,
        max_parts=1,
        speed=it.speed,
        memory_bytes=it.program_bytes,
        threads=it.threads,
    )


@pytest.mark.parametrize(
    ("capacity", "shares"),
    [
        (Capacity.of_lambda(512), (128, 256, 1, 0.29)),
        (Capacity.of_lambda(1769), (442, 1198, 1, 1)),
        (Capacity.of_lambda(3008), (512, 2368, 3, 1)),
        (Capacity(1024 * MIB, cores=64), (256, 640, 1, 1)),
    ],
)
def test_the_shares_follow_the_memory(capacity, shares):
    sizes = capacity.session_bytes // MIB, capacity.program_bytes // MIB
    assert (*sizes, capacity.threads, round(capacity.speed, 2)) == shares


@pytest.mark.parametrize(
    ("source", "memory_mb", "height", "preset"),
    [
        (plan(1920, 1080), 512, 1080, Preset.VERYFAST),
        (plan(1920, 1080, seconds=120), 3008, 1080, Preset.VERYFAST),
        (plan(1920, 1080, seconds=120), 512, 1080, Preset.SUPERFAST),
        (plan(3840, 2160), 512, 1080, Preset.SUPERFAST),
        (plan(3840, 2160, "yuv420p10le", hdr=Hdr.PQ), 512, 480, Preset.ULTRAFAST),
        (plan(7680, 4320, "yuv420p10le", hdr=Hdr.PQ), 3008, 1080, Preset.VERYFAST),
    ],
)
def test_an_encoding_fits_the_memory_and_the_processor_share(source, memory_mb, height, preset):
    encoding = choose_strategy(source, budget(memory_mb), seconds_left=800).encoding

    assert (encoding.size[1], encoding.preset) == (height, preset)


def test_what_cannot_be_decoded_in_the_memory_is_refused_for_that():
    with pytest.raises(VideoUnavailable, match=Reason.LOW_MEMORY):
        choose_strategy(plan(7680, 4320, seconds=1), budget(512), seconds_left=800)

    assert (Reason.LOW_MEMORY.is_fault, Reason.LOW_MEMORY.type) == (True, "ours")
    assert not Reason.LOW_MEMORY.is_lasting


def test_a_copy_needs_no_more_memory_for_a_larger_picture():
    source = plan(3840, 2160, codec="h264")

    assert choose_strategy(source, budget(512), seconds_left=800).encoding is None
