"""Whatever a site hands over comes out as one MP4 that plays."""

import pytest

from clipferry.domain.media.files import Kind
from tests.support import media
from tests.support.media import AAC, H264, INDEX_FIRST, PLAYABLE
from tests.support.transcoder import prepare_one

VP9 = "-c:v libvpx-vp9 -deadline realtime"
RED_LEFT_OF_BLUE = "color=blue:size=640x360:rate=10,drawbox=w=320:h=360:color=red:t=fill"


def assert_plays(result, *, size=(96, 64), seconds=1):
    picture, sound = media.streams(result.path)
    assert (picture["codec_tag_string"], picture["pix_fmt"]) == ("avc1", "yuv420p")
    assert picture["field_order"] == "progressive"
    assert picture.get("sample_aspect_ratio", "1:1") == "1:1"
    assert (sound["codec_name"], sound["profile"]) == ("aac", "LC")
    assert sound["channels"] <= 2
    assert [box for box in media.boxes(result.path) if box != "free"] == ["ftyp", "moov", "mdat"]
    assert (result.shape.width, result.shape.height) == size
    for length in (result.shape.duration_seconds, picture["duration"], sound["duration"]):
        assert float(length) == pytest.approx(seconds, abs=0.2)
    assert (result.kind, result.extension) == (Kind.VIDEO, "mp4")


def is_copied(source, result, kind):
    return media.decoded_hash(source, kind) == media.decoded_hash(result.path, kind)


def test_a_file_that_is_right_is_passed_on_untouched_whatever_its_name(tmp_path):
    source = media.make(tmp_path / "a.mp4").rename(tmp_path / "-i concat:%d.webm")
    before = source.read_bytes()

    result = prepare_one(source)

    assert_plays(result)
    assert result.path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index-last.mp4", f"{H264} {AAC}"),
        ("fragmented.mp4", f"{H264} {AAC} -g 3 -movflags frag_keyframe+empty_moov"),
        ("timecode.mp4", f"{PLAYABLE} -timecode 01:00:00:00"),
        ("opus.mkv", f"{H264} -c:a libopus"),
        ("a.ts", f"{H264} {AAC}"),
        ("avc3.mp4", f"{PLAYABLE} -tag:v avc3"),
        ("surround.mp4", f"{PLAYABLE} -ac 6"),
    ],
)
def test_a_picture_that_is_right_is_copied(tmp_path, name, options):
    source = media.make(tmp_path / name, options)

    result = prepare_one(source)

    assert_plays(result)
    assert is_copied(source, result, "v")


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("-c:v libaom-av1 -cpu-used 8 -usage realtime", (96, 64)),
        (f"{H264} -pix_fmt yuv420p10le", (96, 64)),
        (f"{H264} -flags +ildct+ilme -vf setfield=tff", (96, 64)),
        (f"{H264} -vf setsar=2", (192, 64)),
        (f"{VP9} -vf scale=97:65,setsar=1", (96, 64)),
    ],
    ids=["av1", "10-bit", "interlaced", "wide-pixels", "odd"],
)
def test_a_wrong_picture_is_encoded_and_its_sound_copied(tmp_path, options, size):
    source = media.make(tmp_path / "a.mp4", f"{options} {AAC} {INDEX_FIRST}")

    result = prepare_one(source)

    assert_plays(result, size=size)
    assert is_copied(source, result, "a")


@pytest.mark.parametrize(
    ("name", "options"),
    [("live.webm", f"{VP9} -c:a libopus -live 1"), ("a.avi", "")],
)
def test_a_file_with_nothing_right_is_encoded(tmp_path, name, options):
    assert_plays(prepare_one(media.make(tmp_path / name, options)))


def test_picture_and_sound_apart_are_joined(tmp_path):
    picture = media.make(tmp_path / "v.mp4", sound=None)
    sound = media.make(tmp_path / "a.m4a", AAC, picture=None)

    result = prepare_one(sound, picture)

    assert_plays(result)
    assert is_copied(picture, result, "v")
    assert is_copied(sound, result, "a")


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", "-c:v libx264 -pix_fmt yuv420p"), ("a.webm", VP9)]
)
def test_a_video_without_sound_gets_a_silent_track_and_keeps_every_frame(tmp_path, name, options):
    result = prepare_one(media.make(tmp_path / name, options, sound=None, seconds=3))

    assert_plays(result, seconds=3)
    assert media.streams(result.path)[0]["nb_frames"] == "30"


def test_a_gif_stays_a_soundless_animation_with_its_last_pause(tmp_path):
    result = prepare_one(media.make(tmp_path / "a.gif", "-final_delay 200", sound=None))

    assert result.kind is Kind.ANIMATION
    [picture] = media.streams(result.path)
    assert (picture["codec_name"], picture["pix_fmt"]) == ("h264", "yuv420p")
    assert result.shape.duration_seconds == pytest.approx(2.9, abs=0.1)


def test_subtitles_and_cover_art_are_dropped(tmp_path):
    cover = media.make(tmp_path / "cover.jpg", "-frames:v 1", size="200x200", sound=None)
    subtitles = tmp_path / "a.srt"
    subtitles.write_text("1\n00:00:00,000 --> 00:00:00,900\nHello\n")
    source = tmp_path / "all.mp4"
    media.ffmpeg(
        *("-i", cover, "-i", media.make(tmp_path / "a.mp4"), "-i", subtitles),
        *("-map", 0, "-map", 1, "-map", 2, "-c", "copy", "-c:s", "mov_text"),
        *("-disposition:v:0", "attached_pic", *INDEX_FIRST.split(), source),
    )

    assert_plays(prepare_one(source))


@pytest.mark.parametrize("options", [PLAYABLE, f"{VP9} {AAC}"], ids=["copied", "encoded"])
def test_a_rotated_video_and_its_thumbnail_stand_upright(tmp_path, options):
    source = media.make(tmp_path / "a.mp4", options, picture=RED_LEFT_OF_BLUE)
    media.turn_clockwise(source)

    result = prepare_one(source)

    assert_plays(result, size=(360, 640))
    [thumbnail] = media.streams(result.thumbnail)
    assert (thumbnail["codec_name"], thumbnail["width"], thumbnail["height"]) == ("mjpeg", 180, 320)
    for path in (result.path, result.thumbnail):
        top, bottom = media.colours(path, rows=2)
        assert top == pytest.approx((255, 0, 0), abs=12)
        assert bottom == pytest.approx((0, 0, 255), abs=12)


def test_full_range_is_converted_and_not_only_relabelled(tmp_path):
    options = f"{PLAYABLE} -pix_fmt yuvj420p"
    source = media.make(tmp_path / "a.mp4", options, picture="color=0x202020:size=96x64")

    result = prepare_one(source)

    assert_plays(result)
    assert media.colours(result.path)[0] == pytest.approx((32, 32, 32), abs=4)


@pytest.mark.parametrize(
    ("transfer", "signals"),
    [
        # Black, 18% grey, reference white and 1,000 nits, then BT.709's red at 100 nits.
        ("smpte2084", [(0,) * 3, (0.38,) * 3, (0.58,) * 3, (0.75,) * 3, (0.461, 0.269, 0.173)]),
        ("arib-std-b67", [(0,) * 3, (0.38,) * 3, (0.75,) * 3, (1,) * 3, (0.546, 0.218, 0.120)]),
    ],
)
def test_hdr_hevc_is_tone_mapped(tmp_path, transfer, signals):
    bars = "".join(
        f",drawbox=x={32 * n}:w=32:h=64:t=fill:color=0x{bytes(round(255 * s) for s in rgb).hex()}"
        for n, rgb in enumerate(signals)
    )
    picture = (
        f"color=size=160x64:rate=10,format=rgb24{bars},"
        "scale=out_color_matrix=bt2020:out_range=tv,format=yuv420p10le,"
        f"setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}"
    )
    hdr = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
    source = media.make(tmp_path / "a.mp4", f"-c:v libx265 {hdr} {AAC}", picture=picture)

    result = prepare_one(source)

    assert_plays(result, size=(160, 64))
    tags = media.streams(result.path)[0]
    assert {tags["color_space"], tags["color_transfer"], tags["color_primaries"]} == {"bt709"}
    black, grey, white, highlight, red = media.colours(result.path, columns=5)
    assert black == pytest.approx((0, 0, 0), abs=4)
    assert grey == pytest.approx((108, 108, 108), abs=6)
    assert white == pytest.approx((226, 226, 226), abs=6)
    assert highlight == pytest.approx((249, 249, 249), abs=4)
    assert red[0] == pytest.approx(190, abs=10)
    assert max(red[1:]) < 30


@pytest.mark.parametrize("picture", [RED_LEFT_OF_BLUE, "color=red:size=96x64:rate=10"])
def test_the_thumbnail_shows_something_when_the_video_opens_on_black(tmp_path, picture):
    opening = "drawbox=color=black:t=fill:enable='lt(t,2.5)'"
    source = media.make(tmp_path / "a.mp4", picture=f"{picture},{opening}", seconds=4)

    thumbnail = prepare_one(source).thumbnail

    assert max(max(colour) for colour in media.colours(thumbnail, columns=4)) > 200


def test_the_thumbnail_of_pure_noise_is_within_telegrams_limit(tmp_path):
    noise = "color=gray:size=320x320:rate=2,noise=alls=100"

    result = prepare_one(media.make(tmp_path / "a.mp4", picture=noise))

    assert 20_000 < result.thumbnail.stat().st_size < 200_000


def test_two_videos_can_share_a_folder(tmp_path):
    first = prepare_one(media.make(tmp_path / "a.mkv", f"{H264} {AAC}"))
    prepare_one(media.make(tmp_path / "b.mkv", f"{H264} {AAC}", size="32x32"))

    assert media.streams(first.path)[0]["width"] == 96
    assert media.streams(first.thumbnail)[0]["width"] == 96
