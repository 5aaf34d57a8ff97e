"""What one link can make the real yt-dlp fetch and do."""

import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, repeat

import pytest

from clipferry.adapters import machine
from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
from clipferry.adapters.ytdlp.allowance import MIB, Allowance, LeastSpeed, SessionLimits
from clipferry.adapters.ytdlp.messages import Traffic
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.limits import DownloadLimits
from clipferry.domain.media.specs import DownloadSpec, Variant
from clipferry.steps.downloader.fetching import PostFetcher
from clipferry.steps.ports.errors import JobStopped
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import PLENTY, fetch, resolve
from tests.support.site import Cut, Raw

HEAD = b"HTTP/1.0 200 OK\r\n\r\n"
CURL = SiteRule(domain="127.0.0.1", extractor_args={"generic": {"impersonate": ["chrome"]}})


BRISK = LeastSpeed(bytes_per_second=1000, grace_seconds=0.3)


@pytest.fixture
def limit(sites, monkeypatch):
    return lambda **limits: monkeypatch.setattr(sites, "limits", replace(sites.limits, **limits))


def drip(start):
    yield start
    while True:
        time.sleep(0.02)
        yield b"x"


def dash(repeats, *, renditions=1, name="$Number$"):
    streams = "".join(
        f'<Representation id="{n}" bandwidth="1" codecs="avc1.64001f"/>' for n in range(renditions)
    )
    return (
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT4H"><Period>'
        f'<AdaptationSet mimeType="video/mp4"><SegmentTemplate media="{name}.m4s" timescale="1">'
        f'<SegmentTimeline><S t="0" d="2" r="{repeats}"/></SegmentTimeline></SegmentTemplate>'
        f"{streams}</AdaptationSet></Period></MPD>"
    ).encode()


def hls(site, fragments, *, size_bytes):
    manifest = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n" + b"#EXTINF:0.1,\na.ts\n" * fragments
    return site.files({"a.m3u8": manifest + b"#EXT-X-ENDLIST\n", "a.ts": bytes(size_bytes)})


def fetcher_for(opened, folder, max_bytes):
    limits = DownloadLimits(PLENTY, max_download_bytes=max_bytes, max_duration_seconds=3600)
    spec = DownloadSpec(variant=Variant(), max_file_bytes=PLENTY)
    deadline = datetime.now(UTC) + timedelta(minutes=1)
    return PostFetcher(opened, spec, limits, FfmpegTranscoder(), folder, deadline, machine.now)


def run(fetcher):
    return fetcher.run(fetcher.resolve(), lambda *_: "key", may_retry=lambda _: False).media


def test_ten_endless_videos_share_one_limit(site, session, tmp_path, logged):
    videos = [site.video(f"Endless{n}") for n in range(10)]
    for video in videos:
        video.fault = lambda _: Raw(chain([HEAD], repeat(bytes(65536))))

    with session(site.post("Ten", *videos).url) as opened:
        fetcher = fetcher_for(opened, tmp_path, 5_000_000)
        with pytest.raises(VideoUnavailable, match=Reason.TOO_LARGE):
            run(fetcher)

    assert 5_000_000 < fetcher.bytes_fetched < 6_000_000
    events = [it for it in logged() if it["message"] == "fetched"]
    assert sum(it["size_bytes"] for it in events) == fetcher.bytes_fetched


def test_a_file_of_the_limit_arrives_whatever_was_read_before_it(site, session, tmp_path):
    with session(site.video("Exact", size_bytes=100_000).url) as opened:
        fetcher = fetcher_for(opened, tmp_path, 100_000)
        run(fetcher)

    assert fetcher.bytes_fetched > fetcher.bytes_stored == 100_000


def test_retries_count_against_the_limit(site, failure):
    link = site.video("Again", size_bytes=2_000_000)
    link.honours_range = False
    link.fault = lambda request: Cut(lambda size: size - 1) if request.is_download else None

    assert failure(link.url, max_bytes=2_000_000) is Reason.TOO_LARGE
    assert sum(request.is_download for request in link.requests) == 2


def test_what_curl_receives_is_counted(site, session):
    link = site.page("Long")
    link.files["index.html"] += b" " * 50_000

    with session(link.url, rules=[CURL]) as opened:
        resolve(opened)

        assert "sec-ch-ua" in map(str.lower, link.requests[0].headers)
        assert 50_000 < opened.bytes_received < 52_000


def test_bytes_are_counted_while_a_fetch_runs(site, session):
    def stop_once_counted(*_):
        if opened.bytes_received > 500_000:
            raise JobStopped

    with session(site.video("Held", held=True, size_bytes=2_000_000).url) as opened:
        resolve(opened)
        with pytest.raises(JobStopped):
            fetch(opened, watcher=stop_once_counted)


def test_a_check_stops_a_resolve_that_is_under_way(site, session):
    link = site.file(b"<video >" * 40_000, "index.html")

    def stop_once_asked():
        if link.requests:
            raise JobStopped

    with session(link.url) as opened, pytest.raises(JobStopped):
        resolve(opened, check=stop_once_asked)


@pytest.mark.parametrize(
    ("kind", "is_download", "start"),
    [
        ("page", False, b"HTTP/1.0 200 OK\r\nX-Slow: "),
        ("page", False, HEAD),
        ("hls", False, HEAD + b"#EXTM3U\n"),
        ("video", True, HEAD),
        ("video", True, HEAD + bytes(3_000_000)),
        ("hls", True, HEAD),
    ],
    ids=["headers", "page", "manifest", "file", "fast start", "fragments"],
)
def test_a_drip_is_refused(site, failure, limit, kind, is_download, start):
    limit(answer_speed=BRISK)
    link = getattr(site, kind)("Drip")
    link.fault = lambda request: Raw(drip(start)) if request.is_download == is_download else None

    assert failure(link.url) is Reason.SITE_TOO_SLOW


def test_a_resolve_has_a_time_limit(site, failure, limit):
    limit(resolve_seconds=0.1)
    link = site.page("Drip")
    link.fault = lambda _: Raw(drip(HEAD))

    assert failure(link.url) is Reason.SITE_TOO_SLOW


def test_a_posts_items_share_the_grace_for_a_slow_download(site, session, limit, tmp_path):
    limit(download_speed=BRISK)
    videos = [site.video(f"Held{n}", held=True) for n in range(10)]

    with (
        session(site.post("Ten", *videos).url) as opened,
        pytest.raises(VideoUnavailable, match=Reason.SITE_TOO_SLOW),
    ):
        run(fetcher_for(opened, tmp_path, PLENTY))

    assert not any(video.requests for video in videos[1:])


def spend(seconds, size_bytes, *, times, is_silent=False, is_resolving=False, requests=0):
    """Returns what the real limits make of that many equal waits."""
    allowance = Allowance(SessionLimits())
    allowance.begin_item(2 * PLENTY)
    waited_seconds = 0 if is_silent else seconds
    traffic = Traffic(requests=requests, size_bytes=size_bytes, waited_seconds=waited_seconds)
    try:
        for _ in range(times):
            allowance.spend(seconds, traffic, is_resolving=is_resolving)
    except VideoUnavailable as failure:
        return failure.reason
    return None


def test_the_real_limits_end_drips_and_crawls():
    assert spend(3, 1, times=11) is Reason.SITE_TOO_SLOW
    assert spend(1, 1000, times=100) is Reason.SITE_TOO_SLOW
    assert spend(1, MIB, times=65, is_resolving=True) is Reason.TOO_COMPLEX


def test_the_real_limits_admit_slow_lines_stalls_and_long_streams():
    assert spend(1, 40_000, times=800) is None  # A third of a 1 Mbit/s line.
    assert spend(1, 300, times=80) is None  # A small file that trickles in.
    assert spend(20, 0, times=3, is_silent=True) is None  # A stall, with its retries.
    assert spend(60, 2_000_000, times=2, is_silent=True, is_resolving=True) is None  # QuickJS.
    assert spend(0.05, 8000, times=14_400, requests=1) is None  # Four hours of lean sound.


def test_a_manifest_that_fills_the_memory_is_refused(site, failure, limit):
    limit(memory_bytes=50 * MIB)

    assert failure(site.file(dash(10**9), "a.mpd").url) is Reason.TOO_COMPLEX


def test_a_manifest_that_asks_for_gigabytes_at_a_stroke_is_refused(site, failure):
    manifest = dash(1, name="$Number%02000000000d$")

    assert failure(site.file(manifest, "a.mpd").url) is Reason.TOO_COMPLEX


def test_a_page_that_takes_minutes_to_read_is_refused(site, failure, limit):
    limit(cpu_seconds=0.2)

    assert failure(site.file(b"<video >" * 40_000, "index.html").url) is Reason.TOO_COMPLEX


def test_a_page_of_thousands_of_streams_is_refused_after_a_few(site, failure, limit):
    limit(resolve_requests=10)
    stream = site.hls("Stream")
    page = site.page("Many", sources=[f"{stream.url}?{n}" for n in range(3000)])

    assert failure(page.url) is Reason.TOO_COMPLEX
    assert len(stream.requests) < 1000


def test_a_stream_may_have_many_fragments_but_not_many_empty_ones(site, failure, download, limit):
    limit(download_requests=10)

    assert download(hls(site, 30, size_bytes=2000).url)
    assert failure(hls(site, 30, size_bytes=10).url) is Reason.TOO_COMPLEX


def test_a_stream_with_too_many_fragments_is_refused(site, failure, limit):
    limit(fragments=29)

    assert failure(hls(site, 30, size_bytes=2000).url) is Reason.TOO_COMPLEX


def test_a_four_hour_manifest_is_within_the_limits(site, session):
    with session(site.file(dash(7199, renditions=8), "a.mpd").url) as opened:
        assert resolve(opened).items[0].duration_seconds == 4 * 3600


def test_an_item_that_is_too_large_does_not_speak_for_one_that_may_yet_arrive(
    site, session, tmp_path
):
    large, down = site.video("Large", size_bytes=2_000_000), site.video("Cut").cut_off()

    with (
        session(site.post("Two", large, down).url) as opened,
        pytest.raises(VideoUnavailable, match=Reason.INCOMPLETE),
    ):
        run(fetcher_for(opened, tmp_path, 1_000_000))
