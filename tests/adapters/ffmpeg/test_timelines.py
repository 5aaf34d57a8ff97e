"""A stream's pieces become one video that is whole, in step and of one size."""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Fetched, Piece
from clipferry.domain.media.specs import Form
from clipferry.steps.ports.errors import SoundMissing
from tests.support import media
from tests.support.flashes import B_FRAMES, beeps, flashes, flashing
from tests.support.transcoder import prepare

FRAGMENTED = f"{B_FRAMES} -movflags frag_keyframe+delay_moov+frag_discont"
VP9 = "-c:v libvpx-vp9 -deadline realtime -c:a libopus"
PACKED_AUDIO_TAG = b"com.apple.streaming.transportStreamTimestamp\0"


def fetched(*timelines, **facts):
    timelines = tuple(tuple(it) if isinstance(it, list) else (Piece(it),) for it in timelines)
    return Fetched(
        tuple(it.path for each in timelines for it in each), timelines=timelines, **facts
    )


def sections(*lengths_and_paths):
    pieces, start = [], 0
    for number, (seconds, path) in enumerate(lengths_and_paths):
        pieces.append(Piece(path, number, start, least_seconds=seconds))
        start += seconds
    return pieces


def assert_plays(prepared, *, moments, seconds, slack=0.07):
    (part,) = prepared.parts
    assert flashes(part.path) == pytest.approx(moments, abs=0.07)
    assert beeps(part.path) == pytest.approx(moments, abs=slack)
    assert part.shape.duration_seconds == pytest.approx(seconds, abs=0.1 + slack)
    return part


def frame_sizes(path):
    lines = media.ffmpeg("-i", path, "-an", "-noautoscale", "-f", "framecrc", "-").splitlines()
    return {line.split(b",")[4] for line in lines if not line.startswith(b"#")}


@pytest.mark.parametrize(("name", "options"), [("ts", B_FRAMES), ("mp4", FRAGMENTED)])
def test_a_sound_that_starts_late_and_has_gaps_stays_in_step(tmp_path, name, options):
    options, at = f"{options} -output_ts_offset 18000", (1.5, 3, 17)
    gaps = "-af aselect='gte(t,1)*not(between(t,2,2.5))*not(between(t,4,16))'"
    picture = flashing(tmp_path / f"v.{name}", options, at=at, seconds=18, only="picture")
    sound = flashing(tmp_path / f"a.{name}", f"{options} {gaps}", at=at, seconds=18, only="sound")

    part = assert_plays(prepare(fetched(picture, sound)), moments=at, seconds=18)
    assert media.frame_hashes(part.path) == media.frame_hashes(picture)
    assert_plays(prepare(fetched(picture, sound), clip=(15.5, 18)), moments=[1.5], seconds=2.5)


def test_a_gap_at_a_splice_of_only_the_sound_is_kept(tmp_path):
    def track(only, clock, seconds, at):
        path, options = tmp_path / f"{only}{clock}.ts", f"{B_FRAMES} -output_ts_offset {clock}"
        return flashing(path, options, at=at, seconds=seconds, only=only)

    sound = sections((1, track("sound", 10, 1, [])), (1, track("sound", 12, 1, [0.4])))

    assert_plays(prepare(fetched(track("picture", 10, 3, [2.4]), sound)), moments=[2.4], seconds=3)


def test_a_gif_runs_across_a_splice_and_looks_for_no_other_sound(tmp_path):
    paths = [flashing(tmp_path / f"{n}.ts", at=[0.5], seconds=1, only="picture") for n in "ab"]
    stream = fetched(sections(*((1, path) for path in paths)), has_other_sound=True)

    (gif,) = prepare(stream, form=Form.GIF, clip=(0.2, 30.2)).parts

    assert flashes(gif.path) == pytest.approx([0.3, 1.3], abs=0.07)
    assert len(media.streams(gif.path)) == 1


def test_too_many_restarts_to_cut_at_leave_the_sound_no_longer_than_the_picture(tmp_path):
    source = flashing(tmp_path / "a.ts", at=[], seconds=0.2, size="16x16", rate_hz=16000)
    source.write_bytes(source.read_bytes() * 210)

    (part,) = prepare(source).parts

    samples = media.ffmpeg("-i", part.path, "-vn", "-ar", 1000, "-f", "u8", "-")
    assert len(samples) / 1000 == pytest.approx(42, abs=0.5)


def test_a_slide_that_lasts_long_is_no_splice(tmp_path):
    slides = "testsrc2=size=96x64:rate=1/15"
    source = media.make(tmp_path / "a.ts", media.H264, seconds=90, picture=slides, sound=None)

    (part,) = prepare(source).parts

    assert media.frame_hashes(part.path) == media.frame_hashes(source)


def test_a_sound_is_found_however_late_it_starts_in_its_file(tmp_path):
    options = f"{B_FRAMES} -af aselect='gte(t,12)'"
    source = flashing(tmp_path / "a.ts", options, at=[13], seconds=14)

    assert_plays(prepare(source), moments=[13], seconds=14)


def test_packed_audio_takes_its_clock_from_its_tag(tmp_path):
    options = f"{B_FRAMES} -output_ts_offset 100 -muxdelay 0"
    picture = flashing(tmp_path / "v.ts", options, at=[2], seconds=3, only="picture")
    sound = flashing(tmp_path / "a.aac", "", at=[1], seconds=2, only="sound")
    content = PACKED_AUDIO_TAG + (101 * 90_000).to_bytes(8)
    frame = b"PRIV" + len(content).to_bytes(4) + b"\0\0" + content
    sound.write_bytes(b"ID3\4\0\0" + len(frame).to_bytes(4) + frame + sound.read_bytes())

    assert_plays(prepare(fetched(picture, sound)), moments=[2], seconds=3)


def test_a_sound_that_starts_first_starts_the_viewers_clock(tmp_path):
    late = f"{B_FRAMES} -output_ts_offset 1"
    picture = flashing(tmp_path / "v.ts", late, at=[1], seconds=2, only="picture")
    sound = flashing(tmp_path / "a.ts", at=[2], seconds=3, only="sound")

    assert_plays(prepare(fetched(picture, sound), clip=(1.5, 3)), moments=[0.5], seconds=1.5)


def test_a_plain_file_whose_clock_starts_late_is_not_sent_as_it_is(tmp_path):
    options = f"{media.PLAYABLE} -output_ts_offset 18000"
    source = flashing(tmp_path / "a.mp4", options, at=[1], seconds=2)

    assert_plays(prepare(source), moments=[1], seconds=2)


def test_tracks_on_unrelated_clocks_start_together(tmp_path):
    late = f"{B_FRAMES} -output_ts_offset 500"
    picture = flashing(tmp_path / "v.ts", late, at=[1], seconds=2, only="picture")
    sound = flashing(tmp_path / "a.ts", at=[1], seconds=2, only="sound")

    assert_plays(prepare(fetched(picture, sound)), moments=[1], seconds=2)


def test_sections_that_are_alike_are_copied_and_cut_by_the_viewers_clock(tmp_path):
    def section(seconds, clock, name="ts", options=B_FRAMES):
        path, shifted = tmp_path / f"{seconds}.{name}", f"{options} -output_ts_offset {clock}"
        return seconds, flashing(path, shifted, at=[1], seconds=seconds)

    pieces = sections(section(3, 0), section(2, 700), section(4, 0, "mp4", FRAGMENTED))

    part = assert_plays(prepare(fetched(pieces)), moments=[1, 4, 6], seconds=9)
    assert media.frame_hashes(part.path) == [
        h for it in pieces for h in media.frame_hashes(it.path)
    ]
    assert_plays(prepare(fetched(pieces[1:]), clip=(3.5, 6.5)), moments=[0.5, 2.5], seconds=3)


@pytest.mark.parametrize(("clock", "moments"), [(1.5, [1, 2]), (-1, [1, 2.5, 3.5])])
def test_periods_that_share_a_fragment_each_show_their_part(tmp_path, clock, moments):
    """With a clock that it does not fit, the second is kept whole."""
    path = flashing(tmp_path / "a.mp4", FRAGMENTED, at=[1, 2], seconds=3)
    periods = [Piece(path, 0, 0, 0, period_end_seconds=1.5), Piece(path, 1, 1.5, clock, 0, 3)]

    assert_plays(prepare(fetched(periods)), moments=moments, seconds=moments[-1] + 1)


def test_sections_of_one_frame_each_are_a_video(tmp_path):
    slide = media.make(tmp_path / "a.ts", B_FRAMES, seconds=2, picture="color=red:s=64x64:r=0.5")

    (part,) = prepare(fetched(sections((2, slide), (2, slide)))).parts
    assert (part.kind, len(media.frame_hashes(part.path))) == ("video", 2)


def test_sections_that_differ_get_one_size_and_one_rate(tmp_path):
    pieces = sections(
        (2, flashing(tmp_path / "a.ts", at=[1], seconds=2, size="48x64", rate_hz=22050)),
        (2, flashing(tmp_path / "b.ts", at=[1], seconds=2, size="160x90", only="picture")),
        (2, flashing(tmp_path / "c.ts", at=[1], seconds=2, only="sound")),
        (3, flashing(tmp_path / "d.webm", VP9, at=[1], seconds=3, size="160x90", rate_hz=48000)),
    )

    prepared = prepare(fetched(pieces))
    (part,) = prepared.parts
    assert flashes(part.path)[-2:] == pytest.approx([3, 7], abs=0.1)
    assert beeps(part.path) == pytest.approx([1, 5, 7], abs=0.1)
    assert (part.shape.width, part.shape.height, len(frame_sizes(part.path))) == (160, 90, 1)
    (sound,) = prepare(fetched(pieces), form=Form.AUDIO).parts
    assert beeps(sound.path) == pytest.approx([1, 5, 7], abs=0.1)


@pytest.mark.parametrize("clock", [0, 2], ids=["restarts", "runs on"])
def test_a_file_that_changes_its_size_and_rate_unannounced_gets_one_of_each(tmp_path, clock):
    options = f"{B_FRAMES} -avoid_negative_ts disabled -output_ts_offset {clock}"
    first = f"{B_FRAMES} -avoid_negative_ts disabled"
    small = flashing(tmp_path / "a.ts", first, at=[1], seconds=2, size="96x54", rate_hz=22050)
    large = flashing(tmp_path / "b.ts", options, at=[1], seconds=2, size="160x90", rate_hz=48000)
    small.write_bytes(small.read_bytes() + large.read_bytes())

    # Where the clock runs on, the first encoder's padding stays in the sound.
    part = assert_plays(prepare(small), moments=[1, 3], seconds=4, slack=0.12 if clock else 0.07)
    assert (part.shape.width, len(frame_sizes(part.path))) == (160, 1)


def test_a_sound_in_one_piece_goes_with_a_spliced_picture(tmp_path):
    picture = flashing(tmp_path / "v.ts", at=[1], seconds=2, only="picture")
    sound = flashing(tmp_path / "a.ts", at=[1, 3], seconds=4, only="sound")

    prepared = prepare(fetched(sections((2, picture), (2, picture)), sound))
    assert flashes(prepared.parts[0].path) == pytest.approx(beeps(prepared.parts[0].path), abs=0.1)
    assert prepared.parts[0].shape.duration_seconds == pytest.approx(4, abs=0.2)


def test_a_piece_that_is_shorter_than_its_promise_is_refused(tmp_path):
    path = flashing(tmp_path / "a.ts", at=[], seconds=2)

    assert prepare(fetched([Piece(path, least_seconds=2.4)])).parts
    with pytest.raises(VideoUnavailable) as refusal:
        prepare(fetched([Piece(path, least_seconds=3)]))
    assert refusal.value.reason is Reason.INCOMPLETE


def test_missing_sound_is_asked_for_and_said_if_there_is_none(tmp_path):
    mute = flashing(tmp_path / "a.ts", at=[], seconds=1, only="picture")

    with pytest.raises(SoundMissing):
        prepare(fetched(mute, promises_sound=True, has_other_sound=True))
    assert prepare(fetched(mute, promises_sound=True)).lacks_sound
    assert not prepare(fetched(mute)).lacks_sound


@pytest.mark.parametrize(
    ("picture", "level"), [("320x180:r=30", 13), ("1280x720:r=30", 31), ("1920x1080:r=240", 42)]
)
def test_an_encode_has_the_level_that_it_needs(tmp_path, picture, level):
    source = media.make(tmp_path / "a.mkv", "-c:v mpeg4", seconds=0.2, picture=f"color=s={picture}")

    assert media.streams(prepare(source).parts[0].path)[0]["level"] == level


@pytest.mark.parametrize("name", ["a.amr", "a.aiff"])
def test_an_ordinary_sound_file_arrives_as_audio(tmp_path, name):
    if name == "a.amr":  # Our ffmpeg has no encoder for it. Each frame is 20 ms.
        (source := tmp_path / name).write_bytes(b"#!AMR\n" + (b"\x3c" + bytes(range(31))) * 50)
    else:
        source = media.make(tmp_path / name, "", picture=None)

    (part,) = prepare(source).parts
    assert (part.kind, round(part.shape.duration_seconds)) == ("audio", 1)


@pytest.mark.parametrize("name", ["a.mp3", "a.opus"])
def test_a_sound_keeps_its_tags_and_chapters(tmp_path, name):
    chapters = "".join(
        f"[CHAPTER]\nTIMEBASE=1/1\nSTART={n}\nEND={n + 1}\ntitle=Part {n}\n" for n in range(2)
    )
    (tags := tmp_path / "tags").write_text(
        f";FFMETADATA1\ntitle=Été\nartist=Us\nalbum=Live\ncomment=Secret\n{chapters}"
    )
    media.ffmpeg("-i", tags, "-f", "lavfi", "-t", 2, "-i", "sine", source := tmp_path / name)

    kept = media.ffmpeg("-i", prepare(source).parts[0].path, "-f", "ffmetadata", "-").decode()
    for line in ("title=Été", "artist=Us", "album=Live", "title=Part 0", "title=Part 1"):
        assert line in kept
    assert "Secret" not in kept
