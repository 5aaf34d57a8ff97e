"""Clips, GIFs, sound alone, subtitles, and the untouched file."""

import os

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.media.files import Kind
from clipferry.domain.media.specs import END_SECONDS, Form
from tests.support import media
from tests.support.media import AAC, H264, PLAYABLE
from tests.support.transcoder import prepare, prepare_one, refusal

VP9 = "-c:v libvpx-vp9 -deadline realtime"
NUMBERED = "color=size=32x32:rate=10,geq=lum='if(lt(X,16),20+N*2,255)':cb=128:cr=128"
TONE_FROM_6_TO_7 = "sine,volume=0:enable='not(between(t,6,7))'"
HISS = "anoisesrc=seed=1:r=44100"
RED, BLUE = "color=red:size=640x480", "color=blue:size=96x64,drawbox=w=20:h=64:color=white:t=fill"


def frame_numbers(path):
    brightness = media.ffmpeg(
        *("-i", path, "-vf", "extractplanes=y,crop=1:1:0:0", "-fps_mode", "passthrough"),
        *("-f", "rawvideo", "-"),
    )
    return [round((value - 20) / 2) for value in brightness]


def loud_span(path):
    samples = media.ffmpeg("-i", path, "-vn", "-ac", 1, "-ar", 8000, "-f", "u8", "-")
    loud = [index / 8000 for index, sample in enumerate(samples) if abs(sample - 128) > 6]
    return loud[0], loud[-1]


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "apart.mp4"])
def test_a_clip_starts_and_ends_on_its_frames_between_keyframes(tmp_path, name):
    options = f"-c:v libx264 -crf 5 -g 40 -sc_threshold 0 -pix_fmt yuv420p {AAC}"
    sound = None if name == "apart.mp4" else TONE_FROM_6_TO_7
    sources = [media.make(tmp_path / name, options, picture=NUMBERED, sound=sound, seconds=9)]
    if sound is None:
        sources += [
            media.make(tmp_path / "a.m4a", AAC, picture=None, sound=TONE_FROM_6_TO_7, seconds=9)
        ]

    clip = prepare_one(*sources, clip=(5.5, 7.5))

    assert frame_numbers(clip.path) == list(range(55, 75))
    assert loud_span(clip.path) == pytest.approx((0.5, 1.5), abs=0.06)
    assert clip.shape.duration_seconds == pytest.approx(2, abs=0.06)


def test_a_clip_inside_a_pause_shows_the_frame_that_is_held(tmp_path):
    paused = f"{NUMBERED},select='not(between(n,11,69))'"
    options = f"{PLAYABLE} -crf 5 -fps_mode vfr"
    source = media.make(tmp_path / "a.mp4", options, picture=paused, seconds=9)

    clip = prepare_one(source, clip=(4, 6))

    assert set(frame_numbers(clip.path)) == {10}
    assert float(media.streams(clip.path)[0]["duration"]) == pytest.approx(2, abs=0.06)


def test_a_clip_is_cut_to_the_end_but_cannot_start_past_it(tmp_path):
    source = media.make(tmp_path / "a.mp4", picture=NUMBERED, sound=None, seconds=3)

    clip = prepare_one(source, clip=(2, 60))

    assert frame_numbers(clip.path) == list(range(20, 30))
    assert clip.shape.duration_seconds == pytest.approx(1, abs=0.1)
    assert refusal(source, clip=(3, 60)) is Reason.CLIP_PAST_END


@pytest.mark.parametrize(
    ("name", "options", "extension", "codec", "is_copied"),
    [
        ("a.aac", AAC, "m4a", "aac", True),
        ("a.mp3", "", "mp3", "mp3", True),
        ("a.flac", "-ac 6 -ar 96000", "m4a", "aac", False),
    ],
)
def test_a_link_to_sound_arrives_as_audio(tmp_path, name, options, extension, codec, is_copied):
    source = media.make(tmp_path / name, options, picture=None)

    audio = prepare_one(source)

    [sound] = media.streams(audio.path)
    assert (audio.kind, audio.extension, sound["codec_name"]) == (Kind.AUDIO, extension, codec)
    assert audio.shape.duration_seconds == pytest.approx(1, abs=0.1)
    assert audio.thumbnail is None
    assert (media.decoded_hash(source, "a") == media.decoded_hash(audio.path, "a")) is is_copied


def test_the_sound_of_a_video_is_copied_with_a_frame_for_its_cover(tmp_path):
    source = media.make(tmp_path / "a.mp4", picture=BLUE)

    audio = prepare_one(source, form=Form.AUDIO)

    assert [stream["codec_type"] for stream in media.streams(audio.path)] == ["audio"]
    assert media.decoded_hash(source, "a") == media.decoded_hash(audio.path, "a")
    assert media.colours(audio.thumbnail)[0] == pytest.approx((0, 0, 255), abs=12)


def test_a_mute_video_has_no_sound_to_give(tmp_path):
    assert refusal(media.make(tmp_path / "a.mp4", sound=None), form=Form.AUDIO) is Reason.NO_SOUND


def test_a_range_may_run_to_the_end_and_holds_for_sound_too(tmp_path):
    source = media.make(tmp_path / "a.mp4", seconds=6)

    rest = prepare_one(source, clip=(4, END_SECONDS))
    sounds = [prepare_one(source, form=Form.AUDIO, clip=it) for it in [(2, 5), (2, END_SECONDS)]]

    lengths = [it.shape.duration_seconds for it in (rest, *sounds)]
    assert lengths == pytest.approx([2, 3, 4], abs=0.06)


def test_a_low_quality_is_kept_and_the_source_is_described(tmp_path):
    source = media.make(tmp_path / "a.mp4", size="600x800", seconds=0.3, sound=None)

    for side in (144, 240, 540):
        prepared = prepare(source, max_side_pixels=side)
        assert (prepared.parts[0].shape.width, prepared.is_reduced) == (side, False)
        assert (prepared.is_mute, prepared.source_side_pixels) == (True, 600)


@pytest.mark.parametrize(("clip", "frames"), [((0, 30), range(20)), ((1.5, 31.5), range(15, 20))])
def test_a_gif_is_the_picture_alone_even_if_the_sound_outlasts_it(tmp_path, clip, frames):
    source = media.make(tmp_path / "a.mp4", picture=f"{NUMBERED},trim=end=2", seconds=5)

    prepared = prepare(source, form=Form.GIF, clip=clip, max_side_pixels=480)

    [gif] = prepared.parts
    assert (gif.kind, gif.extension, prepared.is_mute) == (Kind.ANIMATION, "mp4", False)
    assert [it["codec_name"] for it in media.streams(gif.path)] == ["h264"]
    assert frame_numbers(gif.path) == list(frames)


def test_a_gif_is_never_cut_into_parts(tmp_path):
    options = f"{PLAYABLE} -g 5 -vf noise=alls=60:allf=t"
    source = media.make(tmp_path / "a.mp4", options, size="320x240", seconds=4, sound=None)

    assert refusal(source, form=Form.GIF, clip=(0, 30), max_bytes=40_000) is Reason.TOO_LARGE
    assert len(prepare(source, max_bytes=40_000).parts) > 1


def test_a_sound_with_cover_art_gives_no_gif(tmp_path):
    options = "-vf trim=end_frame=1 -c:v mjpeg -disposition:v attached_pic"
    source = media.make(tmp_path / "a.m4a", options, picture=BLUE)

    assert refusal(source, form=Form.GIF, clip=(0, 30)) is Reason.NO_PICTURE


def test_subtitles_arrive_as_an_srt_file(tmp_path):
    source = tmp_path / "source"
    source.write_bytes("\ufeff01:00:01,000 --> 01:00:02,000\r\n¿Qué?\r\n".encode())

    file = prepare_one(source, form=Form.SUBTITLES, clip=(1, END_SECONDS))

    assert (file.kind, file.extension) == (Kind.DOCUMENT, "srt")
    assert file.path.read_bytes().decode() == "1\n01:00:00,000 --> 01:00:01,000\n¿Qué?\n\n"
    assert refusal(source, form=Form.SUBTITLES, max_bytes=10) is Reason.TOO_LARGE


def test_a_clip_of_sound_is_exact(tmp_path):
    source = media.make(tmp_path / "a.mp3", "", picture=None, sound=TONE_FROM_6_TO_7, seconds=9)

    audio = prepare_one(source, clip=(5.5, 7.5))

    assert loud_span(audio.path) == pytest.approx((0.5, 1.5), abs=0.04)
    assert audio.shape.duration_seconds == pytest.approx(2, abs=0.04)


@pytest.mark.parametrize("image", ["jpg", "webp", "avif", "broken"])
def test_the_sites_cover_beats_the_files_own_art_unless_it_is_broken(tmp_path, image):
    options = "-vf trim=end_frame=1 -c:v mjpeg -disposition:v attached_pic"
    source = media.make(tmp_path / "a.m4a", options, picture=BLUE)
    cover = tmp_path / "cover.jpg"
    if image == "broken":
        cover.write_bytes(b"\xff\xd8\xff<html>")
    else:
        options = "-frames:v 1" + " -cpu-used 8" * (image == "avif")
        media.make(tmp_path / f"a.{image}", options, picture=RED, sound=None).rename(cover)

    audio = prepare_one(source, cover=cover)

    [thumbnail] = media.streams(audio.thumbnail)
    colour, width = ((0, 0, 255), 96) if image == "broken" else ((255, 0, 0), 320)
    assert (audio.kind, thumbnail["codec_name"], thumbnail["width"]) == (Kind.AUDIO, "mjpeg", width)
    assert media.colours(audio.thumbnail)[0] == pytest.approx(colour, abs=12)


@pytest.mark.parametrize(
    ("name", "max_bytes", "max_parts", "outcome"),
    [
        ("a.mp3", 70_000, 10, (["m4a"], True)),
        ("a.mp3", 40_000, 10, (["mp3"] * 4, False)),
        ("a.mp3", 40_000, 3, (["m4a"] * 2, True)),
    ],
)
def test_sound_fits_by_a_lower_rate_and_then_by_parts(
    tmp_path, name, max_bytes, max_parts, outcome
):
    source = media.make(tmp_path / name, "-b:a 128k", picture=None, sound=HISS, seconds=8)

    prepared = prepare(source, max_bytes=max_bytes, max_parts=max_parts)

    assert ([part.extension for part in prepared.parts], prepared.is_reduced) == outcome
    assert max(part.path.stat().st_size for part in prepared.parts) <= max_bytes
    lengths = [float(media.streams(part.path)[0]["duration"]) for part in prepared.parts]
    assert sum(lengths) == pytest.approx(8, abs=0.2)
    assert [part.shape.duration_seconds for part in prepared.parts] == pytest.approx(
        lengths, abs=0.1
    )


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("webm", f"{VP9} -c:a libopus"),
        *[(extension, f"{H264} {AAC}") for extension in ("mov", "mkv", "ts")],
        ("m4a", f"-vn {AAC}"),
    ],
)
def test_the_file_is_untouched_and_named_for_its_bytes(tmp_path, extension, options):
    source = media.make(tmp_path / f"a.{extension}", options).rename(tmp_path / "a.avi")
    before = source.read_bytes()

    file = prepare_one(source, form=Form.FILE)

    assert (file.kind, file.extension, file.path.read_bytes()) == (Kind.DOCUMENT, extension, before)


@pytest.mark.parametrize(
    ("picture_options", "sound_options", "extension"),
    [(H264, AAC, "mp4"), (VP9, "-c:a libopus", "webm"), (H264, "-c:a libopus", "mkv")],
)
def test_a_file_that_came_apart_is_joined_by_copy(
    tmp_path, picture_options, sound_options, extension
):
    picture = media.make(tmp_path / "v.mp4", picture_options, sound=None)
    sound = media.make(tmp_path / "a.mka", sound_options, picture=None)

    file = prepare_one(picture, sound, form=Form.FILE)

    assert file.extension == extension
    assert media.frame_hashes(file.path) == media.frame_hashes(picture)
    assert media.streams(file.path)[1]["codec_name"] == media.streams(sound)[0]["codec_name"]
    over = file.path.stat().st_size - 1
    assert refusal(picture, sound, form=Form.FILE, max_bytes=over) is Reason.TOO_LARGE


def test_a_file_is_refused_when_over_the_limit_or_cut_off(tmp_path):
    source = media.make(tmp_path / "a.mp4", PLAYABLE)
    size = source.stat().st_size

    assert refusal(source, form=Form.FILE, max_bytes=size - 1) is Reason.TOO_LARGE
    os.truncate(source, size - 5)
    assert refusal(source, form=Form.FILE) is Reason.INCOMPLETE
