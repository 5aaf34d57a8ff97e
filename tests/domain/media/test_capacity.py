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


def budget(memory_mb, cores=None):
    it = Capacity(memory_mb * MIB, cores) if cores else Capacity.of_lambda(memory_mb)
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
        (Capacity(1024 * MIB, cores=64), (256, 640, 32, 1)),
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


@pytest.mark.parametrize(
    ("source", "machine", "threads"),
    [
        (plan(1920, 1080), budget(512), 1),
        (plan(1920, 1080), budget(3008), 3),
        (plan(7680, 4320, "yuv420p10le", hdr=Hdr.PQ), budget(3008), 3),
        (plan(1920, 1080), budget(1900, cores=4), 6),
        (plan(1920, 1080), budget(700, cores=4), 5),
        (plan(1920, 1080), budget(512, cores=4), 2),
        (plan(1920, 1080), budget(8192, cores=16), 24),
        (plan(640, 360), budget(8192, cores=16), 12),
    ],
)
def test_an_encoding_gets_the_most_threads_that_fit_and_are_of_use(source, machine, threads):
    strategy = choose_strategy(source, machine, seconds_left=800)

    assert strategy.encoding.preset is Preset.VERYFAST
    assert machine.threads_for(strategy, source) == threads


def test_running_out_of_memory_costs_threads_before_quality():
    source, machine = plan(1920, 1080), budget(1900, cores=4)
    first = choose_strategy(source, machine, seconds_left=800)

    machine = machine.after_running_out(first, source)
    assert choose_strategy(source, machine, seconds_left=800) == first
    assert machine.threads_for(first, source) == 1

    machine = machine.after_running_out(first, source)
    assert choose_strategy(source, machine, seconds_left=800) != first
