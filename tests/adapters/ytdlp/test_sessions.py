"""The real yt-dlp, in its real processes, against a loopback site."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from clipferry.adapters.ytdlp import download as ytdlp_download
from clipferry.domain.failures import Reason
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import PLENTY
from tests.support.site import Site


def codecs(path):
    command = ["ffprobe", "-v", "error", "-show_entries", "stream=codec_name", "-of", "csv=p=0"]
    return set(subprocess.check_output([*command, path], text=True).split())


def living_processes():
    """Parents' ids by process id."""
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = (row.split() for row in table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


def children_of(pid):
    return [child for child, parent in living_processes().items() if parent == pid]


def server_pid(sites):
    return sites._server._process.pid


def wait_until_gone(*pids):
    while set(pids) & set(living_processes()):  # The suite's timeout bounds this.
        time.sleep(0.02)


def test_a_direct_link_arrives_byte_for_byte_after_one_request(site, download):
    link = site.video("Café / 100% 🎬?", size_bytes=1_000_000)

    post, (file,) = download(link.url)

    assert (post.title, post.page_url, post.is_generic) == ("Café / 100% 🎬?", link.url, True)
    assert [file.read_bytes()] == list(link.files.values())
    assert (len(link.requests), link.downloads) == (1, 1)


def test_a_page_gives_its_video_under_its_own_title(site, download):
    video = site.video("First")

    post, (file,) = download(site.page("Cats & <dogs>", sources=[video.url]).url)

    assert post.title == "Cats & <dogs>"
    assert file.read_bytes() == video.files["First.mp4"]


def test_hls_arrives_with_every_fragment(site, download):
    link = site.hls("Stream")

    post, (file,) = download(link.url)

    assert post.items[0].duration_seconds == 3
    assert file.read_bytes() == b"".join(link.files[f"part-{n}.ts"] for n in range(3))


def test_dash_arrives_as_picture_and_sound_apart(site, download):
    _, files = download(site.dash("Stream").url)

    assert [codecs(file) for file in files] == [{"h264"}, {"aac"}]


@pytest.mark.parametrize("kind", ["video", "page"])
def test_videos_with_one_file_name_get_different_ids(site, download, kind):
    one, other = (download(getattr(site, kind)("Same").url)[0] for _ in range(2))

    assert one.id != other.id


def test_a_redirect_gives_the_same_post_as_its_target(site, download):
    link = site.video("Target")

    assert download(site.redirect(link).url)[0] == download(link.url)[0]


@pytest.mark.parametrize(
    ("fit_bytes", "chosen"), [(PLENTY, "1080x1920"), (1_000_000, "720x1280"), (1, "360x640")]
)
def test_the_best_h264_rendition_that_fits_is_chosen(site, download, fit_bytes, chosen):
    variants = [
        ("360x640", "avc1.64001f", 500_000),
        ("720x1280", "avc1.64001f", 2_000_000),
        ("1080x1920", "avc1.64001f", 4_000_000),
        ("1080x1922", "vp09.00.40.08", 3_000_000),
        ("2160x3840", "avc1.64001f", 9_000_000),
    ]
    links = {size: site.hls(size) for size, _, _ in variants}
    master = "#EXTM3U\n" + "".join(
        f'#EXT-X-STREAM-INF:BANDWIDTH={rate},RESOLUTION={size},CODECS="{codec},mp4a.40.2"\n'
        f"{links[size].url}\n"
        for size, codec, rate in variants
    )

    download(site.file(master.encode(), "master.m3u8").url, fit_bytes=fit_bytes)

    assert [size for size, link in links.items() if link.downloads] == [chosen]


@pytest.mark.parametrize(
    ("status", "reason"), [(503, Reason.SITE_ERROR), (404, Reason.NOT_FOUND), (403, Reason.BLOCKED)]
)
def test_a_refused_link_costs_one_request(site, failure, status, reason):
    link = site.status(status)

    assert failure(link.url) is reason
    assert len(link.requests) == 1


@pytest.mark.parametrize(
    ("status", "reason", "requests"), [(503, Reason.SITE_ERROR, 4), (410, Reason.REMOVED, 2)]
)
def test_refused_media_behind_a_page_is_classed_by_its_status(
    site, failure, status, reason, requests
):
    media = site.status(status)

    assert failure(site.page("Page", sources=[media.url]).url) is reason
    assert len(media.requests) == requests


def test_an_embedded_manifest_that_is_down_is_worth_another_attempt(site, failure):
    page = site.page("Page", sources=[site.hls("Stream").fail(503).url])

    assert failure(page.url) is Reason.SITE_ERROR


@pytest.mark.parametrize("kind", ["hls", "dash"])
def test_a_missing_fragment_is_never_skipped(site, failure, download, kind):
    link = getattr(site, kind)("Gap").drop_fragment()

    assert failure(link.url) is Reason.INCOMPLETE
    assert link.downloads == 0
    _, files = download(link.drop_fragment(times=0).url)
    media = [content for name, content in link.files.items() if not name.startswith("Gap")]
    assert sum(file.stat().st_size for file in files) == sum(map(len, media))


@pytest.mark.parametrize("kind", ["video", "hls", "dash"])
def test_a_short_body_is_incomplete(site, failure, kind):
    assert failure(getattr(site, kind)("Cut").cut_off().url) is Reason.INCOMPLETE


@pytest.mark.parametrize("kind", ["video", "hls", "dash"])
def test_the_limit_covers_all_fragments_and_streams_together(site, failure, download, kind):
    link = getattr(site, kind)("Big")
    size_bytes = sum(file.stat().st_size for file in download(link.url)[1])

    assert failure(link.url, max_bytes=size_bytes - 1) is Reason.TOO_LARGE
    assert download(link.url, max_bytes=size_bytes)


@pytest.mark.parametrize("kind", ["video", "hls"])
def test_a_download_of_unknown_size_stops_at_the_limit(site, failure, kind):
    link = getattr(site, kind)("Endless", held=True)
    link.sends_length = False
    link.files |= {name: bytes(2_000_000) for name in link.files if not name.endswith(".m3u8")}

    assert failure(link.url, max_bytes=100_000) is Reason.TOO_LARGE


def test_a_fragment_too_large_to_hold_in_memory_is_refused(site, failure):
    link = site.hls("Lump")
    link.files["part-1.ts"] = bytes(64 * 1024 * 1024 + 1)

    assert failure(link.url) is Reason.TOO_LARGE


def test_a_live_stream_is_refused_before_any_fragment(site, failure):
    live = site.hls("Live", live=True)

    assert failure(live.url) is Reason.LIVE
    assert failure(site.page("Embedded", sources=[live.url]).url) is Reason.LIVE
    assert not any(request.is_download for request in live.requests)


def test_a_playlist_is_refused_without_being_walked(site, failure):
    episode = site.video("Episode")
    item = f'<item><enclosure url="{episode.url}"/></item>'
    feed = site.file(f"<rss><channel>{item}{item}</channel></rss>".encode(), "feed.xml")

    assert failure(feed.url) is Reason.PLAYLIST
    assert episode.requests == []


def test_a_page_with_no_video_is_not_a_video(site, failure):
    assert failure(site.page("Article", sources=[]).url) is Reason.NOT_VIDEO


def test_a_stream_that_only_ffmpeg_could_fetch_is_refused(site, failure):
    link = site.hls("Locked")
    key = b'#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="key"'
    link.files["Locked.m3u8"] = link.files["Locked.m3u8"].replace(b"#EXTM3U", key)

    assert failure(link.url) is Reason.UNSUPPORTED
    assert not any(request.is_download for request in link.requests)


def test_no_link_redirect_or_fragment_reads_a_local_file(site, failure, tmp_path):
    local = tmp_path / "local.mp4"
    local.write_bytes(b"private")
    stream = site.hls("Stream")
    manifest = stream.files["Stream.m3u8"]
    stream.files["Stream.m3u8"] = manifest.replace(b"part-1.ts", local.as_uri().encode())

    for url in (local.as_uri(), site.redirect(local.as_uri()).url, stream.url):
        assert failure(url) is Reason.UNSUPPORTED


def test_no_redirect_embed_or_manifest_reaches_a_forbidden_address(site, failure):
    with Site() as forbidden:
        target = forbidden.video("Secret").url
        stream = site.hls("Stream")
        manifest = stream.files["Stream.m3u8"]
        stream.files["Stream.m3u8"] = manifest.replace(b"part-1.ts", target.encode())
        urls = [
            target,
            site.redirect(target).url,
            site.page("Page", sources=[target]).url,
            site.page("Page", sources=[forbidden.hls("Secret").url]).url,
            stream.url,
        ]

        assert [failure(url) for url in urls] == [Reason.FORBIDDEN_ADDRESS] * len(urls)
        assert forbidden.connections == 0


def test_the_deadline_ends_a_stalled_download(site, sites, failure):
    assert failure(site.video("Stalled", held=True).url, seconds=0.5) is Reason.TOO_SLOW
    assert children_of(server_pid(sites)) == []


@pytest.mark.parametrize("victim", ["child", "server"])
def test_a_killed_process_fails_one_session_only(site, sites, failure, download, victim):
    link = site.video("Held", held=True)
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(failure, link.url)
        link.wait_until_downloading()
        (child,) = children_of(server_pid(sites))
        os.kill(child if victim == "child" else server_pid(sites), signal.SIGKILL)

        assert outcome.result() is Reason.CRASHED

    assert download(site.video("Next").url)[0].title == "Next"


@pytest.mark.skipif(sys.platform != "linux", reason="Writes to /dev/full")
@pytest.mark.parametrize(
    ("kind", "name"),
    [("video", "file"), ("hls", "file")],
)
def test_a_full_disk_is_our_fault(site, failure, tmp_path, monkeypatch, kind, name):
    monkeypatch.setattr(ytdlp_download, "uuid4", lambda: SimpleNamespace(hex="file"))
    (tmp_path / name).symlink_to("/dev/full")

    assert failure(getattr(site, kind)("Film").url) is Reason.CRASHED


def test_a_full_disk_is_our_fault_behind_a_failure_that_does_not_name_it(
    site, failure, monkeypatch
):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))

    assert failure(site.status(403).url) is Reason.CRASHED


def test_a_download_swapped_for_a_link_is_not_passed_on(site, failure, tmp_path):
    link = site.video("Held", held=True, size_bytes=2_000_000)
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(failure, link.url)
        while not (partial := next(tmp_path.iterdir(), None)):
            time.sleep(0.01)
        partial.unlink()
        partial.symlink_to(__file__)
        link.release()

        assert outcome.result() is Reason.CRASHED


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc")
def test_the_child_is_handed_no_credentials(sites):
    environment = Path(f"/proc/{server_pid(sites)}/environ").read_bytes()

    assert "AWS_SECRET_ACCESS_KEY" in os.environ
    assert b"YTDLP_NO_PLUGINS=" in environment
    assert b"AWS_" not in environment


FUNCTION = """
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.media.specs import DownloadSpec, Variant

address, url, folder = sys.argv[1:]
deadline = datetime.now(UTC) + timedelta(hours=1)
client = YtDlpSiteClient([address])
with client.session(url, rules=[], folder=Path(folder), deadline=deadline) as session:
    spec = DownloadSpec(variant=Variant(), max_file_bytes=10**9)
    session.resolve(spec, max_download_bytes=10**9)
    print("yt_dlp" in sys.modules, flush=True)
    session.fetch(0, max_bytes=10**9, watcher=lambda *_: None)
"""


def test_a_function_never_loads_yt_dlp_and_leaves_no_process_or_output_when_killed(site, tmp_path):
    link = site.video("Held", held=True)
    command = [sys.executable, "-c", FUNCTION, site.address, link.url, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as function:
        try:
            assert function.stdout.readline() == b"False\n"
            link.wait_until_downloading()
            (server,) = children_of(function.pid)
            (child,) = children_of(server)
        finally:
            function.kill()

        wait_until_gone(server, child)
        assert function.stdout.read() == b""
