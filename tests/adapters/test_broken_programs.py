"""A program that cannot start is our fault, and a file that is broken is still the link's."""

from contextlib import closing
from unittest.mock import patch

import pytest

from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
from clipferry.adapters.ytdlp.session import YtDlpSession
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.specs import Form
from tests.support import media
from tests.support.chats import videos
from tests.support.programs import NO_LIBRARY, programs
from tests.support.transcoder import after, prepare, refusal

__all__ = ["programs"]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return media.make(tmp_path_factory.mktemp("film") / "a.mkv", "-c:v mpeg4 -c:a flac")


def failure_of(call, *arguments, **options):
    with pytest.raises(VideoUnavailable) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    ("content", "mode", "exit_status", "message"),
    [
        (None, 0, None, "It is not on PATH"),
        (NO_LIBRARY, 0o644, None, "Permission denied"),
        ("\x7fELF for another processor", 0o755, None, "Exec format error"),
        (NO_LIBRARY, 0o755, 127, "error while loading shared libraries: libx264.so"),
        ("#!/bin/sh\nexit 1", 0o755, 1, ""),
        ("#!/bin/sh\nexit 0", 0o755, 0, ""),
        ("#!/bin/sh\nkill -TERM $$", 0o755, -15, ""),
    ],
)
def test_each_way_not_to_start_is_ours(film, programs, content, mode, exit_status, message):
    programs.replace("ffprobe", content, mode=mode)

    for failure in failure_of(prepare, film), failure_of(FfmpegTranscoder().check_programs):
        error = failure.program_error
        assert failure.reason is Reason.PROGRAM_FAILED
        assert (error.program, error.exit_status, error.message) == (
            "ffprobe",
            exit_status,
            message,
        )


@pytest.mark.parametrize(
    ("program", "option"),
    [
        ("ffprobe", "-max_streams"),
        ("ffmpeg", "-max_streams"),
        ("ffmpeg", "-fps_mode"),
        ("ffmpeg", "-c:a aac"),
    ],
)
def test_a_build_that_starts_but_lacks_what_jobs_use_is_ours(film, programs, program, option):
    programs.replace(
        program, f'#!/bin/sh\ncase "$*" in *"{option}"*) exit 1;; esac\nexec REAL "$@"'
    )

    for failure in failure_of(prepare, film), failure_of(FfmpegTranscoder().check_programs):
        assert (failure.reason, failure.program_error.program) == (Reason.PROGRAM_FAILED, program)


def test_waiting_jobs_neither_share_the_failure_nor_fetch_again_in_vain(bot, site, film, programs):
    link, chats = site.file(film, "film.mkv"), [bot.telegram.private_chat() for _ in range(3)]
    programs.replace("ffmpeg", NO_LIBRARY)
    for chat in chats:
        chat.send(link.url)
    checks, check = [], FfmpegTranscoder.check_programs

    def mend_before_the_third(transcoder):
        if checks:
            programs.mend()
        checks.append(True)
        check(transcoder)

    with (
        patch.object(FfmpegTranscoder, "check_programs", mend_before_the_third),
        patch.object(YtDlpSession, "fetch", autospec=True, side_effect=YtDlpSession.fetch) as fetch,
    ):
        bot.run()

    assert (sorted(len(videos(it)) for it in chats), fetch.call_count) == ([0, 0, 1], 2)


def test_no_form_passes_over_a_broken_ffmpeg(film, programs, tmp_path):
    photo = Fetched((media.make(tmp_path / "a.jpg", "-frames:v 1", sound=None),), is_photo=True)
    moving = Fetched((media.make(tmp_path / "a.gif", "", sound=None),), is_photo=True)
    programs.replace("ffmpeg", "#!/bin/sh\nexit 1")

    reasons = {refusal(film, form=it) for it in (Form.VIDEO, Form.AUDIO, Form.FILE, Form.GIF)}
    reasons |= {refusal(film, clip=(0.2, 0.6)), refusal(photo), refusal(moving)}
    reasons |= {
        refusal(moving, form=Form.FILE),
        failure_of(FfmpegTranscoder().check_programs).reason,
    }

    assert reasons == {Reason.PROGRAM_FAILED}


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("kill -KILL $$", Reason.CRASHED),
        ("exit 137", Reason.CRASHED),
        ("echo 'Cannot allocate memory' >&2; exit 244", Reason.LOW_MEMORY),
    ],
)
def test_an_ffmpeg_that_lacks_memory_does_not_blame_the_file(film, programs, ending, reason):
    programs.replace("ffmpeg", f'#!/bin/sh\ncase "$*" in *a.mkv*) {ending};; esac\nexec REAL "$@"')

    assert refusal(film) is reason


def test_a_broken_file_is_unplayable_and_the_log_has_none_of_its_error(tmp_path, logged):
    (tmp_path / "a").write_bytes(b"no film at all" * 100)

    failure = failure_of(prepare, tmp_path / "a")

    assert failure.reason is Reason.UNPLAYABLE
    assert "Invalid data" in failure.program_error.message
    [line] = [it for it in logged() if it["message"] == "conversion_failed"]
    assert (line["program"], line["exit_status"]) == ("ffprobe", 1)
    assert "Invalid data" not in str(logged())


def test_endless_errors_neither_block_a_program_nor_are_kept(film, programs):
    noise = 'i=0; while [ $i -lt 200 ]; do printf "%01000d\\n" $i >&2; i=$((i+1)); done; exit 1'
    programs.replace("ffprobe", f'#!/bin/sh\ncase "$*" in *a.mkv*) {noise};; esac\nexec REAL "$@"')

    message = failure_of(prepare, film).program_error.message

    assert message.endswith("199")
    assert len(message) <= 2000


def test_a_yt_dlp_that_does_not_import_fails_sessions_and_checks_until_it_is_mended(
    tmp_path, programs
):
    def open_session():
        with client.session("http://127.0.0.1/", rules=(), folder=tmp_path, deadline=after(60)):
            pass

    (tmp_path / "yt_dlp.py").write_text("raise ImportError")
    with closing(YtDlpSiteClient([], release=tmp_path)) as client:
        for failure in failure_of(open_session), failure_of(client.check_programs):
            assert failure.reason is Reason.PROGRAM_FAILED
            assert failure.program_error.program == "yt-dlp"

        (tmp_path / "yt_dlp.py").unlink()
        client.check_programs()

        programs.replace("qjs", NO_LIBRARY)
        assert failure_of(client.check_programs).program_error.program == "qjs"


def test_a_warm_yt_dlp_whose_children_die_at_once_fails_the_check(tmp_path):
    dying = "import os\nos.register_at_fork(after_in_child=lambda: os._exit(1))"
    (tmp_path / "sitecustomize.py").write_text(dying)

    with closing(YtDlpSiteClient([], release=tmp_path)) as client:
        assert failure_of(client.check_programs).reason is Reason.PROGRAM_FAILED
