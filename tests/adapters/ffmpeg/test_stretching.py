"""A few frames or samples do not buy hours of encoding."""

import struct

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.media.specs import Form
from tests.support import media
from tests.support.media import AAC, H264, INDEX_FIRST
from tests.support.transcoder import prepare_one, refusal

HOURS = 4 * 3600


def slides(path, options, *, seconds, every_seconds):
    picture = f"testsrc2=size=32x32:rate=1/{every_seconds}"
    return media.make(path, options, seconds=seconds, picture=picture, sound=None)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", f"{H264} {INDEX_FIRST}"), ("a.mkv", H264), ("a.avi", "-c:v mpeg4")],
)
def test_a_few_frames_over_hours_are_refused(tmp_path, name, options):
    source = slides(tmp_path / name, options, seconds=HOURS, every_seconds=1800)

    assert refusal(source, max_seconds=HOURS) is Reason.TOO_COMPLEX


def test_more_frames_do_not_help_if_they_are_empty(tmp_path):
    picture = "color=size=16x16:rate=1/100"
    source = media.make(tmp_path / "a.mp4", H264, seconds=3000, picture=picture, sound=None)

    assert refusal(source) is Reason.TOO_COMPLEX


def test_a_header_cannot_claim_frames_that_are_not_there(tmp_path):
    source = slides(tmp_path / "a.mp4", f"{H264} {INDEX_FIRST}", seconds=HOURS, every_seconds=1800)
    data = bytearray(source.read_bytes())
    entry = data.index(b"stts") + 12
    frames, ticks = struct.unpack_from(">II", data, entry)
    struct.pack_into(">II", data, entry, frames * 1800, ticks // 1800)
    source.write_bytes(data)

    assert refusal(source, max_seconds=HOURS) is Reason.TOO_COMPLEX


@pytest.mark.parametrize(
    ("name", "picture"), [("a.wav", None), ("a.mkv", "testsrc2=size=32x32:rate=1/30")]
)
def test_a_few_samples_over_many_minutes_are_refused(tmp_path, name, picture):
    options = f"{H264} -c:a pcm_u8"
    source = media.make(
        tmp_path / name, options, seconds=600, picture=picture, sound="anullsrc=r=50:cl=mono:n=500"
    )

    assert refusal(source) is Reason.TOO_COMPLEX


def test_a_still_picture_with_sound_arrives(tmp_path):
    source = media.make(
        tmp_path / "a.mp4",
        f"{H264} {AAC}",
        seconds=720,
        picture="testsrc2=size=32x32:rate=1/360",
        sound="anullsrc=r=8000:cl=mono",
    )

    assert prepare_one(source).shape.duration_seconds == pytest.approx(720, abs=1)


def test_mute_slides_arrive_and_a_long_clip_of_them_has_few_frames(tmp_path):
    source = slides(tmp_path / "a.mp4", H264, seconds=420, every_seconds=60)

    clip = prepare_one(source, clip=(30, 400))

    assert clip.shape.duration_seconds == pytest.approx(370, abs=1)
    assert int(media.streams(clip.path)[0]["nb_frames"]) < 2000


def test_a_stretched_file_is_still_given_as_it_is(tmp_path):
    source = slides(tmp_path / "a.mp4", H264, seconds=3000, every_seconds=1000)

    assert prepare_one(source, form=Form.FILE).path == source
