"""What one session to YouTube leaves for the next, through the real fork server and QuickJS."""

import os
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from clipferry.adapters.ytdlp.child.shared_texts import MAX_ENTRIES
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.capacity import Capacity
from tests.support.sessions import fetch, resolve
from tests.support.stand_ins.web import html
from tests.support.stand_ins.youtube import PLAYER_SCRIPTS, YouTube

FIRST_VISIT = ["player", "preprocessed"]  # It solves again, to try the lazy form before keeping it.
# It runs the real QuickJS, and notes which form of the player the solver was handed. While a file
# named "broken" exists, it fails on the preprocessed form.
QUICKJS = """#!/bin/sh
if [ "$1" = --script ]; then
  form=$(grep -oE 'default[(][{{]"type": "[a-z]+' "$2" | sed 's/.*"//')
  echo "$form" >> "{folder}/forms"
  [ "$form" = preprocessed ] && [ -e "{folder}/broken" ] && exit 1
fi
exec "{real}" "$@"
"""


@pytest.fixture(scope="module")
def quickjs_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quickjs")
    (folder / "qjs").write_text(QUICKJS.format(folder=folder, real=shutil.which("qjs")))
    (folder / "qjs").chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def sites(shared_web, quickjs_folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(quickjs_folder), prepend=os.pathsep)
        sites = YtDlpSiteClient(shared_web.addresses, release=shared_web.python_path)
    with closing(sites):
        yield sites


@pytest.fixture
def forms(quickjs_folder):
    (quickjs_folder / "forms").write_text("")
    yield lambda: (quickjs_folder / "forms").read_text().split()
    (quickjs_folder / "broken").unlink(missing_ok=True)


@pytest.fixture
def youtube(web):
    youtube = YouTube(web)
    youtube.release_player()
    return youtube


@pytest.fixture
def download(sites, youtube, tmp_path):
    """By default, a new video whose media is refused unless the challenge is solved rightly."""

    def download(url=None):
        url = url or youtube.video(needs_player=True).url
        deadline = datetime.now(UTC) + timedelta(seconds=60)
        with sites.session(url, rules=[], folder=tmp_path, deadline=deadline) as session:
            resolve(session)
            fetch(session)

    return download


def test_a_second_video_neither_fetches_nor_preprocesses_the_player(download, web, forms):
    download()
    download()

    assert len(web.asked(PLAYER_SCRIPTS)) == 1
    assert forms() == [*FIRST_VISIT, "preprocessed"]


def test_a_player_that_the_lazy_form_would_change_is_kept_as_it_is(download, youtube, forms):
    # A lazy function has no parameters of its own.
    check = "if (Address.prototype.set.length == 2) this.query.n ="
    youtube.player.script = youtube.player.script.replace(
        "if (this.query.n) this.query.n =", f"if (this.query.n) {check}"
    )
    download()
    download()

    assert forms() == [*FIRST_VISIT, "preprocessed"]


def test_new_players_push_out_only_the_oldest(download, youtube, web, forms):
    oldest, kept = youtube.player, []
    download()
    for _ in range(MAX_ENTRIES // 2):
        kept.append(youtube.release_player())
        download()

    for youtube.player in (kept[0], oldest):
        download()

    assert forms()[-3:] == ["preprocessed", *FIRST_VISIT]
    fetched = [request.path.split("/")[3] for request in web.asked(PLAYER_SCRIPTS)]
    assert fetched == [player.id for player in (oldest, *kept, oldest)]


def test_a_solver_that_fails_on_the_kept_form_starts_afresh(download, forms, quickjs_folder):
    download()
    (quickjs_folder / "broken").touch()
    download()

    assert forms() == [*FIRST_VISIT, "preprocessed", "player"]


def test_an_error_page_in_the_players_place_is_not_kept(download, youtube, web):
    script, youtube.player.script = youtube.player.script, "<html>Try again later</html>"
    with pytest.raises(VideoUnavailable):
        download()
    youtube.player.script = script

    download()

    assert len(web.asked(PLAYER_SCRIPTS)) == 2


def test_a_link_to_the_player_itself_leaves_no_entry(download, youtube, web):
    path = f"/s/player/{youtube.player.id}/tv-player-ias.vflset/tv-player-ias.js"
    download(web.redirect("https://example.com/clip", f"https://www.youtube.com{path}"))
    assert web.asked(PLAYER_SCRIPTS)
    web.requests.clear()

    download()

    assert [request.path for request in web.asked(PLAYER_SCRIPTS)] == [path]


def test_a_script_from_outside_the_players_folder_is_not_kept(download, youtube, web, forms):
    youtube.player.path = f"/uploads/s/player/{youtube.player.id}/base.js"
    # With this suffix to the timestamp, yt-dlp knows no variant to ask for instead.
    script = youtube.player.script.replace(f": {youtube.player.timestamp}", ": 20000999")
    youtube.player.timestamp = 20000999
    web.on(PLAYER_SCRIPTS, lambda *_: html("Not found", 404))
    upload = web.file(f"https://www.youtube.com{youtube.player.path}", script.encode())

    download()
    download()

    assert (len(upload.requests), forms()) == (2, ["player", "player"])


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 127", Reason.PROGRAM_FAILED),
        ('[ "$1" = --script ] && kill -KILL $$; exec "{real}" "$@"', Reason.LOW_MEMORY),
    ],
)
def test_a_quickjs_that_fails_is_not_the_videos_fault(
    download, quickjs_folder, monkeypatch, script, reason
):
    stand_in = quickjs_folder / "qjs"
    working = stand_in.read_text()
    stand_in.write_text("#!/bin/sh\n" + script.format(real=shutil.which("qjs")))
    monkeypatch.setenv("PATH", str(quickjs_folder), prepend=os.pathsep)
    try:
        with pytest.raises(VideoUnavailable, match=reason):
            download()
    finally:
        stand_in.write_text(working)


def test_quickjs_has_room_for_the_real_player_in_the_smallest_function(
    download, sites, quickjs_folder, monkeypatch
):
    """The real player takes 181 MB, which is more than the session's own share."""
    share_bytes = Capacity.of_lambda(512).session_bytes
    monkeypatch.setattr(sites, "limits", replace(sites.limits, memory_bytes=share_bytes))
    stand_in, taken = quickjs_folder / "qjs", quickjs_folder / "taken"
    working = stand_in.read_text()
    take = f'"{shutil.which("qjs")}" -e "console.log(new ArrayBuffer(230e6).byteLength)"'
    stand_in.write_text(working.replace("exec ", f'[ -s "{taken}" ] || {take} > "{taken}"\nexec '))
    try:
        download()
    finally:
        stand_in.write_text(working)

    assert taken.read_text() == "230000000\n"
