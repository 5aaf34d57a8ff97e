"""Posts, sound, progress and the session's log, with the real yt-dlp against a loopback site."""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import fetch, resolve

JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(100)


def test_a_photo_or_a_broken_item_loses_no_other_and_leaves_no_file(site, session, tmp_path):
    first, last = site.video("First"), site.video("Last")
    cut = site.video("Cut", size_bytes=1_000_000).cut_off()
    link = site.post("Trip", first, site.file(JPEG, "photo.jpg"), cut, last)

    with session(link.url) as opened:
        post = resolve(opened)
        with pytest.raises(VideoUnavailable, match="incomplete"):
            fetch(opened, 2)
        files = [fetch(opened, index).sources[0] for index in (0, 3)]

    assert post.title == "Trip"
    assert [item.failure for item in post.items] == [None, Reason.NOT_VIDEO, None, None]
    assert [file.read_bytes() for file in files] == [*first.files.values(), *last.files.values()]
    assert set(tmp_path.iterdir()) == set(files)


def test_a_photo_is_known_by_its_bytes_and_not_its_name(site, download):
    (film,) = site.video("Film").files.values()

    assert download(site.file(JPEG, "photo.bin").url)[0].items[0].is_photo
    post, (file,) = download(site.file(film, "film.jpg").url)
    assert (post.items[0].is_photo, file.read_bytes()) == (False, film)


def test_tracking_does_not_change_the_id_but_another_parameter_does(site, download):
    url = site.page("Page").url
    tracked = site.redirect(f"{url}?utm_source=chat&fbclid=1").url

    assert download(tracked)[0].id == download(url)[0].id != download(f"{url}?v=2")[0].id


@pytest.mark.parametrize("has_cover", [True, False])
def test_sound_comes_with_its_cover_or_without_a_missing_one(site, session, has_cover):
    song = site.file(b"ID3 song", "song.mp3")
    cover = site.file(JPEG, "cover.jpg") if has_cover else site.status(404)
    page = f'<html><meta property="og:image" content="{cover.url}"><audio src="{song.url}"></audio>'

    with session(site.file(page.encode(), "song.html").url) as opened:
        resolve(opened)
        fetched = fetch(opened)

    assert fetched.sources[0].read_bytes() == b"ID3 song"
    assert (fetched.cover and fetched.cover.read_bytes()) == (JPEG if has_cover else None)


def test_a_locked_stream_is_refused_before_any_fragment(site, failure):
    link = site.hls("Locked")
    key = b'#EXTM3U\n#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://key"'
    link.files["Locked.m3u8"] = link.files["Locked.m3u8"].replace(b"#EXTM3U", key)

    assert failure(link.url) is Reason.DRM
    assert not any(request.is_download for request in link.requests)


def test_the_watcher_hears_of_a_stalled_download_and_can_end_it(site, session):
    link = site.video("Stalled", held=True, size_bytes=2_000_000)
    heard = []

    def watcher(done_bytes, total_bytes):
        heard.append((done_bytes, total_bytes))
        if done_bytes and heard.count(heard[-1]) == 2:
            raise InterruptedError  # An OSError, which must not be taken for the child's death.

    with session(link.url) as opened:
        resolve(opened)
        with pytest.raises(InterruptedError):
            fetch(opened, watcher=watcher)

    assert 0 < heard[-1][0] <= 1_000_000
    assert heard[-1][1] == 2_000_000
    assert link.downloads == 0


def test_the_log_tells_what_failed_without_the_query(site, session):
    url = site.status(503).url

    with session(f"{url}?token=hunter2") as opened, pytest.raises(VideoUnavailable):
        resolve(opened)

    assert f"[generic] Extracting URL: {url}" in opened.log
    assert "HTTP Error 503" in opened.log[-1]
    assert "hunter2" not in "".join(opened.log)
