"""What is over the upload limit arrives smaller, or in parts, or is refused."""

import pytest

from clipferry.adapters.ffmpeg import transcoder
from clipferry.adapters.ffmpeg.process import Lagging
from clipferry.domain.failures import Reason
from tests.support import media
from tests.support.media import AAC, H264, INDEX_FIRST, PLAYABLE
from tests.support.transcoder import prepare, prepare_one, refusal

GRAIN = "testsrc2=size=160x96:rate=10,noise=alls=40:allf=t"
WITH_B_FRAMES = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"


def grainy(path, options=PLAYABLE, *, seconds=12, **streams):
    return media.make(path, f"{options} -b:a 32k", picture=GRAIN, seconds=seconds, **streams)


def assert_fits(prepared, max_bytes, *, seconds=12):
    frames = 0
    for part in prepared.parts:
        picture, sound = media.streams(part.path)
        frames += int(picture["nb_frames"])
        assert part.path.stat().st_size <= max_bytes
        assert (picture["codec_name"], sound["codec_name"]) == ("h264", "aac")
        assert [box for box in media.boxes(part.path) if box != "free"] == ["ftyp", "moov", "mdat"]
        assert (part.shape.width, part.shape.height) == (picture["width"], picture["height"])
        assert float(picture["start_time"]) < 0.3
        for stream in (picture, sound):
            assert part.shape.duration_seconds == pytest.approx(float(stream["duration"]), abs=0.45)
    assert frames == seconds * 10
    assert len({part.thumbnail.read_bytes() for part in prepared.parts}) == len(prepared.parts)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_a_right_file_of_exactly_the_limit_is_untouched_and_one_byte_more_is_not(tmp_path):
    source = grainy(tmp_path / "a.mp4")
    size = source.stat().st_size

    untouched = prepare_one(source, max_bytes=size)
    prepared = prepare(source, max_bytes=size - 1)

    assert_fits(prepared, size - 1)
    [part] = prepared.parts
    assert prepared.is_reduced
    assert untouched.path == source
    assert files_in(tmp_path) == {source, untouched.thumbnail, part.path, part.thumbnail}


def test_a_file_that_is_over_only_by_its_packaging_is_copied(tmp_path):
    source = media.make(tmp_path / "a.ts", f"{H264} {AAC}", seconds=3)

    prepared = prepare(source, max_bytes=int(source.stat().st_size * 0.9))

    assert not prepared.is_reduced
    assert media.frame_hashes(prepared.parts[0].path) == media.frame_hashes(source)


def test_the_picture_steps_down_until_its_bits_are_enough(tmp_path):
    grain = "testsrc2=size=1280x720:rate=10,noise=alls=20:allf=t"
    source = media.make(tmp_path / "a.mp4", picture=grain, seconds=2)

    prepared = prepare(source, max_bytes=170_000)

    assert_fits(prepared, 170_000, seconds=2)
    assert [(part.shape.width, part.shape.height) for part in prepared.parts] == [(852, 480)]
    assert prepared.is_reduced


@pytest.mark.parametrize(("max_bytes", "is_reduced"), [(50_000_000, False), (150_000, True)])
def test_a_wrong_codec_counts_as_reduced_only_if_the_limit_bit(tmp_path, max_bytes, is_reduced):
    prepared = prepare(grainy(tmp_path / "a.mkv", f"-c:v mjpeg {AAC}"), max_bytes=max_bytes)

    assert_fits(prepared, max_bytes)
    assert (len(prepared.parts), prepared.is_reduced) == (1, is_reduced)


@pytest.mark.parametrize(
    ("name", "options", "sound"),
    [("a.ts", "", "sine"), ("mute.mp4", INDEX_FIRST, None)],
)
def test_copied_parts_hold_every_frame_once(tmp_path, name, options, sound):
    folder = tmp_path / "100%d"
    folder.mkdir()
    source = grainy(folder / name, f"{WITH_B_FRAMES} -g 10 -b:v 50k {AAC} {options}", sound=sound)

    prepared = prepare(source, max_bytes=45_000)

    assert_fits(prepared, 45_000)
    assert len(prepared.parts) > 1
    assert not prepared.is_reduced
    frames = [frame for part in prepared.parts for frame in media.frame_hashes(part.path)]
    assert frames == media.frame_hashes(source)


def test_parts_are_encoded_where_copied_ones_would_be_too_large(tmp_path):
    prepared = prepare(grainy(tmp_path / "a.mp4"), max_bytes=45_000, max_parts=3, clip=(2, 11))

    assert_fits(prepared, 45_000, seconds=9)
    assert (len(prepared.parts), prepared.is_reduced) == (3, True)


def test_a_result_tells_which_other_limits_on_parts_it_would_suit(tmp_path):
    steady = "-g 5 -b:v 130k -maxrate 130k -bufsize 65k"
    source = grainy(tmp_path / "a.mp4", f"{PLAYABLE} {steady}", seconds=6)
    size = source.stat().st_size

    def facts(max_bytes, max_parts):
        prepared = prepare(source, max_bytes=max_bytes, max_parts=max_parts)
        return len(prepared.parts), prepared.is_limited, prepared.fewest_parts

    assert facts(size, 1) == facts(size - 1, 1) == (1, False, 1)
    assert facts(40_000, 10) == (4, False, 2)
    assert facts(40_000, 3) == (2, True, 2)
    assert refusal(source, max_bytes=40_000, max_parts=1) is Reason.TOO_MANY_PARTS


def test_what_needs_too_many_parts_is_refused_and_leaves_nothing(tmp_path):
    source = grainy(tmp_path / "a.mp4")

    assert refusal(source, max_bytes=45_000, max_parts=2) is Reason.TOO_MANY_PARTS
    assert list(tmp_path.iterdir()) == [source]


def test_with_no_time_to_encode_parts_are_copied_if_the_limit_allows(tmp_path):
    source = grainy(tmp_path / "a.mp4", f"{PLAYABLE} -g 10 -b:v 100k")
    hurry = {"max_bytes": 170_000, "seconds_left": 1000, "speed": 2e-5}

    assert len(prepare(source, **hurry).parts) == 2
    assert refusal(source, max_parts=1, **hurry) is Reason.TOO_MANY_PARTS


def test_an_encode_that_lags_gives_way_to_a_quicker_strategy(tmp_path, monkeypatch):
    def write_on_a_slow_machine(plan, strategy, folder, **options):
        paths = write(plan, strategy, folder, **options)
        if strategy.encoding:
            raise Lagging(needed_seconds=300)
        return paths

    write = transcoder.write
    monkeypatch.setattr(transcoder, "write", write_on_a_slow_machine)
    source = grainy(tmp_path / "a.mp4", f"{PLAYABLE} -g 10 -b:v 100k")

    prepared = prepare(source, max_bytes=170_000)

    assert_fits(prepared, 170_000)
    assert (len(prepared.parts), prepared.is_reduced) == (2, False)
    assert len(files_in(tmp_path)) == 5


def test_only_a_cap_that_the_user_chose_has_a_right_file_encoded(tmp_path):
    source = media.make(tmp_path / "a.mp4", size="1200x1600", seconds=0.2)

    assert prepare_one(source).path == source
    capped = prepare(source, max_side_pixels=360)

    picture, _ = media.streams(capped.parts[0].path)
    assert (picture["width"], picture["height"], capped.is_reduced) == (360, 480, False)
