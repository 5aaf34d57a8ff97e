"""The first entries of playlists, channels and feeds, with the real yt-dlp."""

from itertools import count

import pytest
from yt_dlp.utils import ExtractorError, OnDemandPagedList, smuggle_url

from clipferry.adapters.ytdlp.child import listing
from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.page_texts import declared_encoding
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.specs import DownloadSpec, Variant
from tests.support import samples
from tests.support.extractors import *  # noqa: F403 - Fixtures.
from tests.support.extractors import URL, in_turn, video
from tests.support.sessions import *  # noqa: F403 - Fixtures.

CHANNEL = "https://www.youtube.com/@name"


def entry(number, **details):
    return {"_type": "url", "url": f"https://tube.invalid/{number}", **details}


def playlist(entries):
    return {"_type": "playlist", "id": "list", "entries": entries}


@pytest.fixture
def listed(post_of):
    def listed(result, **options):
        with pytest.raises(VideoUnavailable, match=Reason.PLAYLIST) as raised:
            post_of(result, **{"may_list": True} | options)
        return [it.value.removeprefix("https://tube.invalid/") for it in raised.value.alternatives]

    return listed


@pytest.mark.parametrize(("episodes", "shown"), [(12, 10), (1, 1)])
def test_a_feed_lists_its_first_episodes_for_one_request(site, session, episodes, shown):
    song = site.file(b"ID3", "song.mp3")
    titles = [f"{number}\n" + "😀" * 200 for number in range(episodes)]
    link = samples.feed(site, {title: f"{song.url}?n={n}" for n, title in enumerate(titles)})
    spec = DownloadSpec(variant=Variant(), max_file_bytes=1000, may_list=True)

    with session(link.url) as opened, pytest.raises(VideoUnavailable, match="playlist") as raised:
        opened.resolve(spec, max_download_bytes=1000)

    assert [(it.value, it.title) for it in raised.value.alternatives] == [
        (f"{song.url}?n={n}", f"{n} " + "😀" * 48 + "…") for n in range(shown)
    ]
    assert (len(link.requests), song.requests) == (1, [])


RSS = '<rss><channel><item><title>Été</title><enclosure url="/1.mp3"/></item></channel></rss>'
ATOM = (
    '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/article"/></entry>'
    '<entry><title>Été</title><link rel="enclosure" href="/1.mp3"/></entry></feed>'
)


@pytest.mark.parametrize("feed", [RSS, ATOM], ids=["rss", "atom"])
def test_a_feed_is_read_in_its_declared_encoding_even_after_an_empty_line(site, session, feed):
    content = f'\n<?xml version="1.0" encoding="ISO-8859-1"?>{feed}'.encode("latin-1")
    spec = DownloadSpec(variant=Variant(), max_file_bytes=1000, may_list=True)

    with (
        session(site.file(content, "feed.xml").url) as opened,
        pytest.raises(VideoUnavailable, match="playlist") as raised,
    ):
        opened.resolve(spec, max_download_bytes=1000)

    assert [(it.value, it.title) for it in raised.value.alternatives] == [
        (f"http://{site.address}/1.mp3", "Été")
    ]


@pytest.mark.parametrize(
    ("content_type", "start", "encoding"),
    [
        ("text/html", '<meta charset=utf-8><title>Café</title><a href="">'.encode(), "utf-8"),
        ("text/html", b'<meta content="text/html; charset=koi8-r">', "koi8-r"),
        ('text/html; charset="cp1251"', b"<meta charset=utf-8>", "cp1251"),
        ("text/xml", b'<?xml version="1.0" encoding="utf-16"?>', "utf-8"),
        ("text/xml", "<rss>".encode("utf-16"), "utf-16"),
    ],
)
def test_a_pages_encoding_is_its_headers_or_else_its_own(content_type, start, encoding):
    assert declared_encoding(content_type, start) == encoding


def test_only_distinct_entries_with_a_web_link_of_their_own_are_listed(listed):
    entries = [
        entry(1, url=smuggle_url("https://tube.invalid/1", {"referer": "secret"})),
        entry("1?utm_source=feed"),
        None,
        entry(2, url="bare-id"),
        entry(3, url="bare-id", webpage_url="https://tube.invalid/3"),
        entry("x" * 2048),
        entry(4, url="file:///etc/passwd"),
        video(webpage_url=URL),
        video(webpage_url="https://tube.invalid/5"),
    ]

    assert listed(playlist(iter(entries))) == ["1", "3", "5"]


def test_an_endless_list_is_read_only_as_far_as_the_menu_needs(listed):
    asked = []

    def page(number):
        asked.append(number)
        return [entry(number * 5 + it) for it in range(5)]

    assert listed(playlist(OnDemandPagedList(page, 5))) == [*"0123456789"]
    assert asked == [0, 1]
    assert listed(playlist(entry(1) for _ in count())) == ["1"]


def test_a_list_that_asks_for_ever_is_stopped_and_keeps_what_it_gave():
    client, sent = Client(Guard([])), []
    client.may_list, client._send = True, lambda request: sent.append(request) or Answer()

    class Answer:
        def read(self, size):
            return b""

    def entries():
        yield entry(1)
        while True:
            client.urlopen(URL)

    listing.begin(client)
    origin = {"source_url": URL, "webpage_url": URL, "extractor_key": "Tube"}

    assert len(listing.refusal(client, playlist(entries()) | origin).alternatives) == 1
    assert len(sent) == listing.MAX_LISTING_REQUESTS


def test_a_channel_is_followed_to_its_first_tab(listed):
    tabs = [entry(0, url=f"{CHANNEL}/{it}", ie_key="YoutubeTab") for it in ("videos", "shorts")]
    nested = [playlist(map(entry, count())), playlist([entry("short")])]

    assert listed(in_turn(playlist(tabs), playlist([entry(1)])), url=CHANNEL) == ["1"]
    assert listed(playlist(nested), url=CHANNEL) == [*"0123456789"]


def test_unless_a_menu_is_wanted_a_known_list_is_not_read(listed):
    assert listed(lambda extractor: pytest.fail("It was read"), url=CHANNEL, may_list=False) == []


def for_members(extractor):
    if not extractor._get_cookies("https://vimeo.com") | extractor._get_cookies(CHANNEL):
        extractor.raise_login_required()
    return playlist([entry("history")])


def login(domain):
    cookies = f"# Netscape HTTP Cookie File\n.{domain}\tTRUE\t/\tTRUE\t0\tsid\tsecret\n"
    return [SiteRule(domain=domain, cookies=cookies)]


def test_nothing_is_listed_with_the_operators_login(listed, post_of):
    assert listed(for_members, rules=login("vimeo.com")) == []
    with pytest.raises(Exception, match="only available for registered users"):
        post_of(for_members, url=CHANNEL, rules=login("youtube.com"), may_list=True)


def test_a_refusal_of_the_first_page_is_not_hidden_behind_an_empty_menu(listed, post_of):
    def failing(error):
        raise error
        yield

    assert listed(playlist(failing(ExtractorError("Changed")))) == []
    with pytest.raises(VideoUnavailable, match=Reason.BLOCKED):
        post_of(playlist(failing(VideoUnavailable(Reason.BLOCKED))), may_list=True)
