"""Retries and resumed answers within one attempt, with the real yt-dlp against a loopback site."""

from itertools import count
from math import ceil
from random import Random
from uuid import uuid4

import pytest

from clipferry.adapters.ytdlp.child import fetching
from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.resuming import MAX_RETRIES
from clipferry.adapters.ytdlp.messages import FetchCommand, WantedStream
from clipferry.domain.failures import Reason, VideoUnavailable
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.site import Cut, Refuse, Reset, Short

SIZE = 600_000
HALF = Cut(lambda asked: asked // 2)
_MPD = """<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT60S"><Period>
<AdaptationSet mimeType="video/mp4"><Representation id="v" codecs="avc1,mp4a" bandwidth="1">
<SegmentTemplate media="$Number$.ts" duration="1" startNumber="0"/>
</Representation></AdaptationSet></Period></MPD>"""


def noise(size=SIZE, seed=0):
    return Random(seed).randbytes(size)


def playlist(*segments):
    lines = "".join(f"#EXTINF:1,\n{it}\n" for it in segments)
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{lines}#EXT-X-ENDLIST\n".encode()


def sixty_fragments(site, kind):
    fragments = {f"{n}.ts": noise(2000, n) for n in range(60)}
    manifest = {"a.m3u8": playlist(*fragments)} if kind == "hls" else {"a.mpd": _MPD.encode()}
    return site.files(manifest | fragments), b"".join(fragments.values())


def byte_ranges(site):
    ranges = (f"#EXT-X-BYTERANGE:{SIZE // 3}@{n * SIZE // 3}\na.ts" for n in range(3))
    return site.files({"a.m3u8": playlist(*ranges), "a.ts": noise()})


def strike(link, fault, when=lambda number: True):
    """Gives the fault to the downloads whose number, counted from 1, is wanted."""
    numbers = count(1)
    link.fault = lambda request: fault if request.is_download and when(next(numbers)) else None
    return link


def downloads(link):
    return [request for request in link.requests if request.is_download]


@pytest.mark.parametrize("kind", ["hls", "dash"])
@pytest.mark.parametrize(
    "fault",
    [Refuse(503), Refuse(500), Refuse(429), Reset(), HALF],
    ids=["503", "500", "429", "reset", "cut"],
)
def test_a_fault_at_every_25th_fragment_costs_one_request_each(site, download, kind, fault):
    link, whole = sixty_fragments(site, kind)

    _, (file,) = download(strike(link, fault, lambda number: number % 25 == 0).url)

    assert file.read_bytes() == whole
    assert len(downloads(link)) == 62


@pytest.mark.parametrize("size", [5000, SIZE])
@pytest.mark.parametrize(
    "fault_for",
    [
        lambda size: Cut(lambda asked: size * 6 // 10),
        lambda size: Cut(lambda asked: ceil(asked * 0.6)),
        lambda size: Cut(lambda asked: size // 10),
        lambda size: Short(size // 10),
    ],
    ids=["60% of the file", "60% of what was asked", "a tenth of the file", "short ranges"],
)
def test_a_file_whose_every_answer_stops_early_arrives_whole(site, download, fault_for, size):
    link = strike(site.file(noise(size), "a.mp4"), fault_for(size))

    assert download(link.url)[1][0].read_bytes() == noise(size)


@pytest.mark.parametrize("fault", [Refuse(429), Reset(), HALF], ids=["429", "reset", "cut"])
@pytest.mark.parametrize("honours_range", [True, False])
def test_a_file_survives_a_cut_and_a_fault_on_resuming(site, download, fault, honours_range):
    link, faults = site.file(noise(), "a.mp4"), iter([HALF, fault])
    link.fault, link.honours_range = lambda _: next(faults, None), honours_range

    assert download(link.url)[1][0].read_bytes() == noise()
    assert len(downloads(link)) == 3


@pytest.mark.parametrize("fault", [Refuse(503), HALF], ids=["503", "cut"])
def test_a_playlist_is_asked_for_again(site, download, fault):
    link, faults = site.files({"a.m3u8": playlist("a.ts"), "a.ts": noise()}), iter([fault])
    link.fault = lambda _: next(faults, None)
    # The resolve reads the first and the best playlist, so only the fetch meets the fault.
    variants = f"#EXT-X-STREAM-INF:BANDWIDTH=8000,RESOLUTION=1280x720\n{site.hls('Large').url}\n"
    variants += f"#EXT-X-STREAM-INF:BANDWIDTH=8,RESOLUTION=640x360\n{link.url}\n"

    _, (file,) = download(site.file(f"#EXTM3U\n{variants}".encode(), "a.m3u8").url, fit_bytes=10)

    assert file.read_bytes() == noise()
    assert [request.name for request in link.requests] == ["a.m3u8", "a.m3u8", "a.ts"]


def test_a_cut_byte_range_is_resumed_within_its_range(site, download):
    link = strike(byte_ranges(site), Cut(lambda asked: SIZE // 10))

    assert download(link.url)[1][0].read_bytes() == noise()


def test_a_server_that_ignores_range_yields_no_wrong_file(site, failure):
    always_cut, ranges = strike(site.file(noise(), "a.mp4"), HALF), byte_ranges(site)
    always_cut.honours_range = ranges.honours_range = False

    assert failure(always_cut.url) is failure(ranges.url) is Reason.INCOMPLETE


_SAME_BUT_FIRST_BYTE = b"!" + noise()[1:]


@pytest.mark.parametrize(
    ("changed", "header", "honours_range"),
    [
        (noise(seed=1), None, True),
        (_SAME_BUT_FIRST_BYTE + b"longer", None, True),
        (noise(1000), None, True),
        (_SAME_BUT_FIRST_BYTE, "ETag", True),
        (_SAME_BUT_FIRST_BYTE, "Last-Modified", True),
        (_SAME_BUT_FIRST_BYTE, None, False),
    ],
    ids=["other bytes", "longer", "shorter", "ETag", "Last-Modified", "no ranges"],
)
def test_a_file_that_changes_is_started_over(site, download, changed, header, honours_range):
    link = site.file(noise(), "a.mp4")
    link.honours_range, link.headers = honours_range, {header: "1"} if header else {}

    def fault(_):
        if len(downloads(link)) == 2:
            link.files["a.mp4"], link.headers = changed, dict.fromkeys(link.headers, "2")
        return HALF if len(downloads(link)) == 1 else None

    link.fault = fault

    assert download(link.url)[1][0].read_bytes() == changed


class EverChanging:
    def __str__(self):
        return uuid4().hex


def test_byte_ranges_of_different_files_are_not_joined(site, failure):
    link = byte_ranges(site)
    link.headers = {"ETag": EverChanging()}

    assert failure(link.url) is Reason.INCOMPLETE


def test_the_size_limit_holds_across_resumed_answers(site, failure):
    link = site.files({"a.m3u8": playlist("a.ts", "b.ts"), "a.ts": noise(), "b.ts": noise()})
    strike(link, Cut(lambda asked: SIZE // 10))

    assert failure(link.url, max_bytes=2 * SIZE - 1) is Reason.TOO_LARGE


def test_a_server_that_trickles_is_given_up(site, failure):
    link = strike(site.file(noise(), "a.mp4"), Short(2000))

    assert failure(link.url) is Reason.INCOMPLETE
    assert len(downloads(link)) == 2 * (1 + MAX_RETRIES)  # Before and after the fresh resolve.


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (Refuse(404), Reason.INCOMPLETE, 2),
        (Refuse(403), Reason.BLOCKED, 2),
        (Refuse(429, {"Retry-After": 60}), Reason.SITE_BUSY, 1),
    ],
    ids=["404", "403", "a long wait"],
)
def test_a_fragment_that_is_refused_is_not_asked_for_over_and_over(
    site, failure, fault, reason, requests
):
    link, _ = sixty_fragments(site, "hls")
    link.fault = lambda request: fault if request.name == "30.ts" else None

    assert failure(link.url) is reason
    assert [request.name for request in link.requests].count("30.ts") == requests


def test_a_403_on_resuming_is_a_block(site, failure):
    link = site.file(noise(), "a.mp4")
    link.fault = lambda request: Refuse(403) if "Range" in request.headers else HALF

    assert failure(site.page("Page", sources=[link.url]).url) is Reason.BLOCKED


@pytest.fixture(scope="module")
def client():
    with Client(Guard([])) as client:
        yield client


@pytest.fixture
def in_chunks(client, tmp_path):
    """Fetches as YouTube's extractor asks: a range at a time. No plain page can ask for that."""

    def in_chunks(link, **details):
        stream = {"format_id": "a", "url": link.url, "protocol": "http", "http_headers": {}}
        stream |= {"downloader_options": {"http_chunk_size": SIZE // 4}} | details
        video = {"is_generic": True, "formats": [stream]}
        command = FetchCommand(
            max_fragments=1,
            cpu_seconds=1,
            index=0,
            streams=[WantedStream(id="a", path=tmp_path / "a")],
            cover=None,
            max_bytes=SIZE,
        )
        (outcome,) = fetching.fetch(client, video, command, report=lambda _: None)
        if isinstance(outcome, Exception):
            raise outcome
        return (tmp_path / "a").read_bytes()

    return in_chunks


@pytest.mark.parametrize("fault", [Cut(lambda asked: SIZE // 10), Short(SIZE // 10)])
@pytest.mark.parametrize("details", [{}, {"impersonate": True}], ids=["requests", "curl"])
def test_range_chunks_that_stop_early_arrive_whole(site, in_chunks, fault, details):
    assert in_chunks(strike(site.file(noise(), "a.mp4"), fault), **details) == noise()


def test_a_403_on_one_range_chunk_is_a_block(site, in_chunks):
    link = strike(site.file(noise(), "a.mp4"), Refuse(403), lambda number: number == 2)

    with pytest.raises(VideoUnavailable, match="blocked"):
        in_chunks(link)
