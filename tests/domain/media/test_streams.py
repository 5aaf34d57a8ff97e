"""What is copied, what is encoded and what is refused."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Kind
from clipferry.domain.media.plans import plan_for
from clipferry.domain.media.specs import Clip, Form, Variant
from clipferry.domain.media.streams import AudioStream, Container, Hdr, Source, VideoStream

PICTURE = VideoStream(
    index=0, codec="h264", profile="High", pixel_format="yuv420p", width=1280, height=720
)
SOUND = AudioStream(index=1, codec="aac", profile="LC", channels=2, sample_rate_hz=48_000)
RIGHT = Source(
    path=Path("video"),
    container=Container.STREAMABLE_MP4,
    extension="mp4",
    duration_seconds=10,
    picture=PICTURE,
    sound=SOUND,
)


def plan(*others, variant=None, **changes):
    probes = [replace(RIGHT, **changes), *others]
    return plan_for(probes, variant or Variant(), max_duration_seconds=60)


def clipped(start, end):
    return Variant(clip=Clip(start_seconds=start, end_seconds=end))


def work(planned):
    return bool(planned.ready), planned.picture.can_be_copied, planned.sound.can_be_copied


@pytest.mark.parametrize(
    "harmless", [{}, {"rotation_degrees": 270}, {"pixel_aspect": 1280 / 1281}], ids=str
)
def test_a_right_file_needs_no_work(harmless):
    assert plan(picture=replace(PICTURE, **harmless)).ready


@pytest.mark.parametrize(
    "fault",
    [
        {"codec": "hevc", "profile": "Main"},
        {"profile": "High 4:4:4 Predictive"},
        {"pixel_format": "yuv420p10le"},
        {"hdr": Hdr.HLG},
        {"is_full_range": True},
        {"is_interlaced": True},
        {"height": 719},
        {"width": 5120},
        {"width": 4000, "height": 4000},
        {"pixel_aspect": 4 / 3},
        {"rotation_degrees": 45},
    ],
    ids=str,
)
def test_a_wrong_picture_alone_is_encoded(fault):
    assert work(plan(picture=replace(PICTURE, **fault))) == (False, False, True)


@pytest.mark.parametrize(
    "fault",
    [{"codec": "opus"}, {"profile": "HE-AAC"}, {"channels": 6}, {"sample_rate_hz": 96_000}],
    ids=str,
)
def test_a_wrong_sound_alone_is_encoded(fault):
    assert work(plan(sound=replace(SOUND, **fault))) == (False, True, False)


@pytest.mark.parametrize("fault", [{"container": Container.OTHER}, {"has_other_streams": True}])
def test_right_streams_in_a_wrong_file_are_copied(fault):
    assert work(plan(**fault)) == (False, True, True)


def test_a_picture_without_timestamps_is_encoded():
    assert work(plan(container=Container.UNTIMED)) == (False, False, True)


def test_sound_fetched_apart_beats_the_pictures_own():
    planned = plan(replace(RIGHT, path=Path("sound"), picture=None))

    assert (planned.sound.path, planned.ready) == (Path("sound"), None)


def test_only_a_gif_is_left_without_sound():
    assert plan(sound=None).adds_silence
    assert not plan(sound=None, container=Container.GIF).adds_silence


@pytest.mark.parametrize(
    "fault",
    [
        {"picture": None, "sound": None},
        {"duration_seconds": 0},
        {"picture": replace(PICTURE, width=0)},
        {"picture": replace(PICTURE, width=9000)},
        {"picture": replace(PICTURE, width=8000, height=8000)},
    ],
)
def test_no_stream_no_length_or_an_absurd_size_is_unplayable(fault):
    with pytest.raises(VideoUnavailable, match=Reason.UNPLAYABLE):
        plan(**fault)


def test_art_with_sound_is_audio_and_art_alone_is_a_photo():
    assert plan(picture=None, art=PICTURE).kind is Kind.AUDIO
    with pytest.raises(VideoUnavailable, match=Reason.NOT_VIDEO):
        plan(picture=None, art=PICTURE, sound=None)


def test_a_clip_is_encoded_unless_it_is_the_whole():
    assert work(plan(variant=clipped(1, 99))) == (False, False, False)
    assert plan(variant=clipped(1, 99)).seconds == 9
    assert plan(variant=clipped(0, 99)).ready


def test_a_muxers_rounding_does_not_make_a_video_too_long():
    assert plan(duration_seconds=60.04).ready
    with pytest.raises(VideoUnavailable, match=Reason.TOO_LONG):
        plan(duration_seconds=61)


def test_mp3_is_right_only_without_a_picture():
    mp3 = replace(SOUND, codec="mp3")

    assert not plan(sound=mp3).sound.can_be_copied
    assert plan(sound=mp3, variant=Variant(form=Form.AUDIO)).sound.can_be_copied


@given(st.integers(1, 8192), st.integers(1, 8192), st.floats(0.001, 1000), st.sampled_from([0, 90]))
def test_any_picture_is_encoded_at_a_size_that_plays(width, height, aspect, rotation):
    source = replace(
        PICTURE, width=width, height=height, pixel_aspect=aspect, rotation_degrees=rotation
    )
    width, height = source.encoded_size(8192)

    assert replace(PICTURE, width=width, height=height).plays_everywhere
