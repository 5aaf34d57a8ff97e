"""What does not fit the memory is made smaller, sent another way or refused.

The memory here is far below any function's, so that small pictures stand for large ones.
"""

import sys
from unittest.mock import patch

import pytest

from clipferry.adapters import capacity
from clipferry.adapters.ffmpeg.leash import Leash
from clipferry.adapters.ffmpeg.process import run
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import MIB, Capacity
from clipferry.domain.media.files import Fetched, Kind, Piece
from clipferry.domain.media.specs import Form
from tests.support import media
from tests.support.chats import ask, videos
from tests.support.programs import programs
from tests.support.transcoder import after, prepare, refusal

__all__ = ["programs"]


@pytest.fixture
def plan_for_mib(monkeypatch):
    """Only the plan is held to that, since ffmpeg's own least size depends on the machine."""

    def plan_for_mib(program_mib):
        monkeypatch.setattr(Capacity, "program_bytes", program_mib * MIB)
        monkeypatch.setattr("clipferry.adapters.ffmpeg.watching._anonymous_bytes", lambda _: 0)

    return plan_for_mib


def film(path, options="-c:v mpeg4", size="1280x720"):
    return media.make(path, options, seconds=0.3, size=size, sound=None)


def test_a_video_shrinks_and_is_then_refused_but_still_goes_as_a_file(tmp_path, plan_for_mib):
    source = film(tmp_path / "a.mkv")

    plan_for_mib(38)
    smaller = prepare(source)
    plan_for_mib(20)
    file = prepare(source, form=Form.FILE)

    assert (smaller.parts[0].shape.height, smaller.is_reduced) == (480, True)
    assert refusal(source) is Reason.LOW_MEMORY
    assert (file.parts[0].path, file.parts[0].thumbnail) == (source, None)
    assert smaller.is_short_of_memory
    assert file.is_short_of_memory


def test_an_encode_that_runs_out_is_followed_by_a_leaner_one(tmp_path, programs):
    source = film(tmp_path / "a.mkv", size="96x64")
    failing = "*veryfast*) echo 'malloc of size 1 failed' >&2; exit 187"
    programs.replace("ffmpeg", f'#!/bin/sh\ncase "$*" in {failing};; esac\nexec REAL "$@"')

    assert prepare(source).parts[0].kind is Kind.VIDEO


def test_spliced_sections_are_joined_at_a_size_that_fits(tmp_path, plan_for_mib):
    paths = film(tmp_path / "a.ts", "-c:v mpeg2video"), film(tmp_path / "b.ts", media.H264, "96x64")
    pieces = Piece(paths[0]), Piece(paths[1], section=1, start_seconds=0.3)
    plan_for_mib(38)

    joined = prepare(Fetched(paths, timelines=(pieces,)))

    assert joined.parts[0].shape.height < 720
    assert joined.is_reduced
    assert joined.is_short_of_memory


@pytest.mark.parametrize(
    ("program_mib", "kind", "width", "is_short"),
    [(100, Kind.PHOTO, 2560, False), (45, Kind.PHOTO, 1400, True), (20, Kind.DOCUMENT, 0, True)],
)
def test_a_photo_shrinks_or_goes_as_a_file(
    tmp_path, plan_for_mib, program_mib, kind, width, is_short
):
    path = media.make(tmp_path / "a.jpg", "-frames:v 1", picture="color=s=2800x1400", sound=None)
    plan_for_mib(program_mib)

    result = prepare(Fetched((path,), is_photo=True))

    [photo] = result.parts
    assert (photo.kind, photo.shape.width, result.is_short_of_memory) == (kind, width, is_short)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc")
def test_a_program_that_passes_its_share_is_stopped(monkeypatch):
    monkeypatch.setattr(Capacity, "program_bytes", MIB)

    with pytest.raises(VideoUnavailable, match=Reason.LOW_MEMORY):
        run("ffmpeg", ["-f", "lavfi", "-i", "color", "-f", "null", "-"], leash=Leash(after(60)))


def test_workers_at_home_share_the_machine(monkeypatch, tmp_path):
    (limit := tmp_path / "memory.max").write_text(f"{1536 * MIB}\n")
    monkeypatch.setattr(capacity, "_CONTAINER_LIMIT", limit)
    monkeypatch.setenv(capacity.WORKERS_VARIABLE, "2")

    assert capacity.own_capacity().memory_bytes == 768 * MIB


def test_a_result_that_memory_held_back_is_cached_only_briefly(bot, site, tmp_path, plan_for_mib):
    link = site.file(film(tmp_path / "a.mkv"), "film.mkv")
    plan_for_mib(38)
    [small] = videos(ask(bot, link))

    plan_for_mib(256)
    bot.skip(minutes=6)
    [whole] = videos(ask(bot, link))

    assert [media.streams(it.path)[0]["height"] for it in (small, whole)] == [480, 720]


@pytest.mark.parametrize(
    ("memory_mb", "cores", "threads"), [(512, 2, 1), (3008, 2, 3), (3008, 8, 12)]
)
def test_a_large_function_uses_the_cores_that_it_sees(monkeypatch, memory_mb, cores, threads):
    monkeypatch.setenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", str(memory_mb))
    monkeypatch.setattr("os.cpu_count", lambda: cores)

    assert capacity.own_capacity().threads == threads


def test_a_rendition_that_a_small_function_chose_holds_only_briefly(bot, site, tmp_path):
    large = site.file(film(tmp_path / "a.mkv"), "a.mkv")
    small = site.file(film(tmp_path / "b.mp4", media.H264, "320x180"), "b.mp4")
    page = f"""<!doctype html><html><title>Film</title><video>
        <source src="{large.url}" res="1080" type='video/webm; codecs="vp9"'>
        <source src="{small.url}" res="360" type='video/mp4; codecs="avc1.64001e"'></video>"""
    link = site.file(page.encode(), "film.html")

    # Its share of a core is so small that ten seconds of video stand for several minutes.
    with patch.object(bot._sites, "capacity", Capacity(512 * MIB, cores=0.005)):
        [first] = videos(ask(bot, link))
    bot.skip(minutes=6)
    [second] = videos(ask(bot, link))

    assert [media.streams(it.path)[0]["height"] for it in (first, second)] == [180, 720]
