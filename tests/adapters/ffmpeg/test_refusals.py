"""What is not a whole video is refused, and ffmpeg stays on its leash."""

import errno
import os
import struct
import sys
from threading import current_thread

import pytest

from clipferry.adapters import machine
from clipferry.adapters.ffmpeg import process, transcoder
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import Lagging, run, run_paced
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.steps.ports.errors import JobStopped
from tests.support import media
from tests.support.media import AAC, H264, PLAYABLE
from tests.support.transcoder import after, prepare_one, refusal

FRAGMENTED = f"{H264} {AAC} -g 5 -movflags frag_keyframe+empty_moov"
ENDLESS = ["-f", "lavfi", "-i", "color"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index-first.mp4", PLAYABLE),
        ("index-last.mp4", f"{H264} {AAC}"),
        ("fragmented.mp4", f"{FRAGMENTED}+skip_trailer"),
        ("a.mkv", f"{H264} {AAC}"),
        ("live.mkv", f"{H264} {AAC} -live 1"),
        ("a.ts", f"{H264} {AAC}"),
        ("a.avi", ""),
        ("a.gif", ""),
    ],
)
def test_a_file_that_is_cut_off_is_incomplete(tmp_path, name, options):
    source = media.make(tmp_path / name, options)
    size = source.stat().st_size

    for length in (size - 5, size // 2 - 5):
        os.truncate(source, length)
        assert refusal(source) is Reason.INCOMPLETE


def test_a_file_cut_between_fragments_is_incomplete(tmp_path):
    source = media.make(tmp_path / "a.mp4", f"{FRAGMENTED}+dash+global_sidx", seconds=3)
    data = source.read_bytes()
    source.write_bytes(data[: data.index(b"moof", len(data) // 2) - 4])

    assert refusal(source) is Reason.INCOMPLETE


def test_a_file_shorter_than_its_declared_duration_is_incomplete(tmp_path):
    source = media.make(tmp_path / "a.flv", f"{H264} {AAC}", seconds=3)
    os.truncate(source, source.stat().st_size // 2)

    assert refusal(source) is Reason.INCOMPLETE


def test_bytes_that_a_camera_appended_are_not_a_cut(tmp_path):
    source = media.make(tmp_path / "a.mp4")
    source.write_bytes(source.read_bytes() + b"a maker's private trailer")

    assert prepare_one(source).path == source


@pytest.mark.parametrize("content", [b"", b"<!doctype html><title>Log in</title>"])
def test_what_is_not_media_is_unplayable_and_nothing_is_printed(tmp_path, capfd, content):
    source = tmp_path / "a.mp4"
    source.write_bytes(content)

    assert refusal(source) is Reason.UNPLAYABLE
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.gif", "a.avif", "a.mkv"])
def test_a_still_image_is_not_a_video(tmp_path, name):
    assert refusal(media.make(tmp_path / name, "-frames:v 1", sound=None)) is Reason.NOT_VIDEO


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", PLAYABLE), ("live.mkv", f"{H264} {AAC} -live 1")]
)
def test_the_length_limit_is_on_the_true_length_of_what_is_asked_for(tmp_path, name, options):
    source = media.make(tmp_path / name, options, seconds=4)

    assert refusal(source, max_seconds=3) is Reason.TOO_LONG
    assert prepare_one(source, max_seconds=3, clip=(2, 60)).shape.duration_seconds < 2.2


def test_a_clock_that_jumps_does_not_make_a_stream_too_long(tmp_path):
    source = media.make(tmp_path / "a.ts", f"{H264} {AAC}")
    advert = media.make(tmp_path / "b.ts", f"{H264} {AAC} -output_ts_offset 5000")
    source.write_bytes(source.read_bytes() + advert.read_bytes())

    assert prepare_one(source, max_seconds=3).shape.duration_seconds == pytest.approx(2, abs=0.3)


def test_absurd_dimensions_are_unplayable(tmp_path):
    source = media.make(tmp_path / "a.gif", "", sound=None)
    data = source.read_bytes()
    source.write_bytes(data[:6] + struct.pack("<HH", 16_000, 16_000) + data[10:])

    assert refusal(source) is Reason.UNPLAYABLE


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("a.mp4", "ffconcat version 1.0\nfile other.ts\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n"),
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_posing_as_a_video_reads_no_other_file(tmp_path, name, playlist):
    media.make(tmp_path / "other.ts", f"{H264} {AAC}")
    source = tmp_path / name
    source.write_text(playlist)
    assert len(media.streams(source)) == 2  # Left to itself, ffmpeg would follow it.

    assert refusal(source) is Reason.UNPLAYABLE


def test_ffmpeg_does_not_see_our_environment(tmp_path, monkeypatch):
    source = media.make(tmp_path / "a.mp4")
    monkeypatch.setenv("FFREPORT", f"file={tmp_path}/report.log")

    prepare_one(source)

    assert not (tmp_path / "report.log").exists()


def test_nothing_starts_after_the_deadline(tmp_path):
    assert refusal(media.make(tmp_path / "a.mp4"), seconds_left=0) is Reason.TOO_SLOW


def test_the_deadline_kills_ffmpeg():
    with pytest.raises(VideoUnavailable, match=Reason.TOO_SLOW):
        run("ffmpeg", [*ENDLESS, "-f", "null", "-"], leash=Leash(after(0.2)))


def test_a_check_ends_a_program_that_prints_nothing():
    threads = []

    def stop_at_second_call():
        threads.append(current_thread())
        if len(threads) == 2:
            raise JobStopped

    with pytest.raises(JobStopped):
        run("ffmpeg", [*ENDLESS, "-f", "null", "-"], leash=Leash(after(60), stop_at_second_call))

    assert threads == [current_thread()] * 2


def test_work_that_would_miss_the_deadline_is_stopped_long_before_it(monkeypatch):
    monkeypatch.setattr(process, "WARM_UP_SECONDS", 0)

    with pytest.raises(Lagging) as caught:
        run_paced(["-re", *ENDLESS, "-f", "null", "-"], media_seconds=3600, leash=Leash(after(60)))

    assert caught.value.needed_seconds > 60


def test_endless_output_is_cut_short():
    with pytest.raises(VideoUnavailable, match=Reason.UNPLAYABLE):
        run("ffmpeg", [*ENDLESS, "-f", "rawvideo", "-"], leash=Leash(after(60)))


@pytest.mark.skipif(sys.platform != "linux", reason="Writes to /dev/full")
@pytest.mark.parametrize("muxer", ["mp4", "mjpeg"])
def test_a_full_disk_in_ffmpeg_is_our_fault(muxer):
    arguments = [*ENDLESS, "-frames:v", "1", "-f", muxer, "-y", "/dev/full"]

    with pytest.raises(VideoUnavailable, match=Reason.CRASHED):
        run("ffmpeg", arguments, leash=Leash(after(60)))


def no_room(**_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_in_our_own_writes_is_our_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(transcoder, "mkdtemp", no_room)
    monkeypatch.setattr(machine, "mkdtemp", no_room)
    monkeypatch.setattr(machine, "gettempdir", lambda: tmp_path)

    assert refusal(media.make(tmp_path / "a.mp4")) is Reason.CRASHED
    with pytest.raises(VideoUnavailable, match=Reason.CRASHED), machine.download_scratch():
        pass
