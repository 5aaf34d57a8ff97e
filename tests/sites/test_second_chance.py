"""Media that is refused: the next mirror, the next rendition, and one fresh resolve."""

from datetime import UTC, datetime, timedelta

import pytest

from clipferry.adapters.ytdlp.session import MAX_TRIES_PER_ROUND
from clipferry.domain.failures import VideoUnavailable
from tests.support.chats import ask, only_text, played
from tests.support.sessions import fetch, resolve
from tests.support.stand_ins import films
from tests.support.stand_ins.tiktok import TikTok
from tests.support.stand_ins.web import html

PAGE = "https://films.example/watch"


@pytest.fixture
def post(web):
    return TikTok(web).video()


@pytest.fixture
def session(extractor, tmp_path):
    deadline = datetime.now(UTC) + timedelta(minutes=1)
    return lambda url: extractor.session(url, rules=(), folder=tmp_path, deadline=deadline)


@pytest.fixture
def download(session, tmp_path):
    def download(url):
        with session(url) as opened:
            resolve(opened)
            fetched = fetch(opened)
        assert set(tmp_path.iterdir()) == set(fetched.sources)
        return [source.read_bytes() for source in fetched.sources], fetched.is_fallback

    return download


def players(*sources):
    return html("".join(f'<video src="{source.url}"></video>' for source in sources))


def in_turn(*answers):
    remaining = iter(answers)
    return lambda _: next(remaining)


@pytest.mark.parametrize("status", [403, 404, 410])
def test_the_next_mirror_is_an_equal(post, download, status):
    first = post.mirrors[-1].fail(status)

    assert download(post.url) == ([films.mp4()], False)
    assert (len(first.requests), len(post.mirrors[0].requests)) == (1, 1)


def test_a_video_plays_when_its_mirrors_work_only_after_a_fresh_resolve(bot, post):
    for mirror in post.mirrors:
        mirror.fail(403, times=1)

    assert played(ask(bot, post.share_url)) == [("video", "h264+aac", 2)]
    assert bot.deferrals == []


def test_a_403_that_stays_is_a_block(bot, post, measured):
    for mirror in post.mirrors:
        mirror.fail(403)

    assert "refuses this bot" in only_text(ask(bot, post.url))
    assert [len(mirror.requests) for mirror in post.mirrors] == [2, 2]
    assert measured("SiteBlocked", site="tiktok.com") == [1]


def test_a_lesser_rendition_comes_after_the_mirrors_and_says_so(web, post, download):
    small = web.file("https://v16.tiktok.com/small", b"small")
    address = {"UrlKey": "v1_h264_360p_50000", "UrlList": [small.url]}
    post.item["video"]["bitrateInfo"].append({"PlayAddr": address})
    for mirror in post.mirrors:
        mirror.fail(404)

    assert download(post.url) == ([b"small"], True)
    assert [len(mirror.requests) for mirror in post.mirrors] == [1, 1]


@pytest.mark.parametrize(
    ("times", "arrives"), [(1, (films.mp4, False)), (2, (lambda: b"marked", True))]
)
def test_a_watermarked_copy_comes_only_after_the_fresh_resolve(web, post, download, times, arrives):
    post.item["video"]["downloadAddr"] = web.file("https://v16.tiktok.com/marked", b"marked").url
    for mirror in post.mirrors:
        mirror.fail(403, times)
    content, is_fallback = arrives

    assert download(post.url) == ([content()], is_fallback)


def test_endless_mirrors_are_not_all_tried(web, post, download):
    mirrors = [web.file(f"https://v16.tiktok.com/{n}", b"").fail(403) for n in range(40)]
    post.item["video"]["bitrateInfo"][0]["PlayAddr"]["UrlList"] = [it.url for it in mirrors]

    with pytest.raises(VideoUnavailable, match="blocked"):
        download(post.url)

    assert sum(len(it.requests) for it in mirrors) == 3 * MAX_TRIES_PER_ROUND


@pytest.fixture
def streams(web):
    """A DASH manifest with two pictures and two sounds, each one file that holds its own name."""
    files = {
        name: web.file(f"https://films.example/{name}", name.encode())
        for name in ("720", "360", "128", "48")
    }
    pictures = "".join(
        f'<Representation id="{it}" height="{it}" codecs="avc1" bandwidth="{it}000">'
        f"<BaseURL>{it}</BaseURL></Representation>"
        for it in ("720", "360")
    )
    sounds = "".join(
        f'<Representation id="{it}" codecs="mp4a.40.2" bandwidth="{it}000">'
        f"<BaseURL>{it}</BaseURL></Representation>"
        for it in ("128", "48")
    )
    manifest = (
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT2S"><Period>'
        f'<AdaptationSet mimeType="video/mp4">{pictures}</AdaptationSet>'
        f'<AdaptationSet mimeType="audio/mp4">{sounds}</AdaptationSet></Period></MPD>'
    )
    return files | {"manifest": web.file("https://films.example/a.mpd", manifest.encode())}


@pytest.mark.parametrize(("refused", "arrive"), [("720", "360 128"), ("128", "720 48")])
def test_only_the_stream_that_failed_is_replaced(streams, download, refused, arrive):
    streams[refused].fail(403)

    assert download(streams["manifest"].url) == (arrive.encode().split(), True)
    assert [len(streams[name].requests) for name in arrive.split()] == [1, 1]


@pytest.mark.parametrize("refused", [("720", "360"), ("128", "48")])
def test_half_a_video_is_not_delivered(streams, download, tmp_path, refused):
    for name in refused:
        streams[name].fail(403)

    with pytest.raises(VideoUnavailable, match="blocked"):
        download(streams["manifest"].url)

    assert list(tmp_path.iterdir()) == []


def test_progress_counts_a_stream_that_is_kept_for_its_substitute(streams, session):
    heard = []
    streams["128"].fail(403)
    with session(streams["manifest"].url) as opened:
        resolve(opened)
        fetch(opened, watcher=lambda done, total: heard.append(done))

    assert heard == sorted(heard)
    assert heard[-1] >= len(b"720")


def test_a_post_is_resolved_afresh_once_for_all_its_items(web, session):
    old = [web.file(f"https://films.example/old-{n}.mp4", b"").fail(403) for n in range(3)]
    new = [web.file(f"https://films.example/new-{n}.mp4", b"%d" % n) for n in range(3)]
    new[1].fail(403)
    web.at(PAGE, in_turn(players(*old), players(*new)))

    with session(PAGE) as opened:
        resolve(opened)
        assert fetch(opened, 0).sources[0].read_bytes() == b"0"
        with pytest.raises(VideoUnavailable, match="blocked"):
            fetch(opened, 1)
        assert fetch(opened, 2).sources[0].read_bytes() == b"2"


def test_other_media_from_a_fresh_resolve_is_not_delivered_as_the_first(web, session):
    old = [web.file(f"https://films.example/old-{n}.mp4", b"").fail(403) for n in range(2)]
    new = [web.file(f"https://films.example/new-{n}.mp4", b"other") for n in range(3)]
    web.at(PAGE, in_turn(players(*old), players(*new)))

    with session(PAGE) as opened:
        resolve(opened)
        for index, reason in enumerate(["blocked", "incomplete"]):
            with pytest.raises(VideoUnavailable, match=reason):
                fetch(opened, index)

    assert [it.requests for it in new] == [[], [], []]
