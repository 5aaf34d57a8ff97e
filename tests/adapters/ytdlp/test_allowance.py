"""What one link can make the real yt-dlp fetch and do."""

from datetime import UTC, datetime, timedelta
from itertools import chain, repeat

import pytest

from clipferry.adapters import machine
from clipferry.adapters.ffmpeg.transcoder import FfmpegTranscoder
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
