"""Image links and the photos of posts, with the real yt-dlp."""

import json

import pytest

from clipferry.adapters.ytdlp.child.photos import is_still
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.caches import blob_key
from clipferry.domain.media.limits import MAX_PICTURE_BYTES
from clipferry.domain.media.specs import Clip, DownloadSpec, Form, Variant
from tests.support import samples
from tests.support.extractors import *  # noqa: F403 - Fixtures.
from tests.support.extractors import in_turn, stream, video
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import fetch, resolve
from tests.support.site import Raw, Refuse

WORDS = {"post_author": "Author", "post_text": "Text"}
CLIP = Clip(start_seconds=0, end_seconds=1)


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        (b"\x89PNG\r\n", True),
        (b"RIFF\n\0\0\0WEBPVP8 ", True),
        (b"BM6$" + bytes(10) + b"(\0\0\0", True),
        (b"II*\0", True),
        (b"MM\0*", True),
        (b"\0\0\0 ftypavif", True),
        (b"\0\0\0\x18ftypheic", True),
        (b"\0\0\0 ftypavis", False),
        (b"\0\0\0 ftypisom", False),
        (b"RIFF\0\0\0\0WAVEfmt ", False),
        (b"GIF89a", False),
        (b"RIFF\0\0\0\0WEBPVP8X\n\0\0\0\x10", True),
        (b"RIFF\0\0\0\0WEBPVP8X\n\0\0\0\x12", False),
        (b"\x89PNG" + bytes(29) + b"\0\0\0\x08acTL", False),
        (b"BMW makes cars and motorcycles", False),
    ],
)
def test_a_still_picture_is_known_by_its_first_bytes(start, expected):
    assert is_still(start) is expected


def test_an_image_link_takes_one_request_even_with_no_name_and_after_a_redirect(site, session):
    link = site.file(samples.picture(), "latest")

    with session(site.redirect(link).url) as opened:
        post, fetched = resolve(opened), fetch(opened)

    assert (post.is_image_link, post.has_only_photos, fetched.is_photo) == (True, True, True)
    assert fetched.sources[0].read_bytes() == samples.picture()
    assert len(link.requests) == 1


def test_a_host_that_shows_browsers_a_page_gives_the_picture(site, download):
    link = samples.image(site)
    to_page = Refuse(302, {"Location": site.page("Gallery", sources=[]).url})
    link.fault = lambda request: to_page if "html" in request.headers["Accept"] else None

    assert download(link.url)[0].is_image_link


@pytest.mark.parametrize(
    "tag",
    [
        '<meta property="og:image" content="{}">',
        '<meta name="twitter:player" content="{}">',
        '<video src="{}"></video>',
    ],
)
def test_an_articles_picture_is_no_photo(site, failure, tag):
    page = f"<html><title>News</title>{tag.format(samples.image(site).url)}</html>"

    assert failure(site.file(page.encode(), "news.html").url) is Reason.NOT_VIDEO


def gallery(site, names, beside=""):
    declared = {
        "@type": "ImageGallery",
        "description": "Text",
        "author": {"name": "Author"},
        "associatedMedia": [{"contentUrl": name} for name in names],
    }
    page = f'<html><script type="application/ld+json">{json.dumps(declared)}</script>{beside}'
    link = site.file(page.encode(), "gallery.html")
    link.files |= {name: samples.picture() + name.encode() for name in names}
    return link


@pytest.mark.parametrize("names", [["a.jpg"], ["b.jpg", "a.jpg"]])
def test_a_page_that_declares_a_gallery_counts_as_an_image_link(site, session, names):
    with session(gallery(site, names).url) as opened:
        post, fetched = resolve(opened), fetch(opened)

    assert (post.is_image_link, post.author, post.text) == (True, "Author", "Text")
    assert [it.is_photo for it in post.items] == [True] * len(names)
    assert fetched.sources[0].read_bytes().endswith(names[0].encode())


def test_a_gallery_with_a_video_gives_only_the_video(site, download):
    link = gallery(site, ["a.jpg"], f'<video src="{site.video("Clip").url}"></video>')

    post = download(link.url)[0]

    assert ([it.is_photo for it in post.items], post.is_image_link) == ([False], False)


def test_a_picture_past_the_limit_is_refused_by_its_stated_length(site, failure):
    link = samples.image(site)
    head = f"HTTP/1.0 200 OK\r\nContent-Length: {MAX_PICTURE_BYTES + 1}\r\n\r\n".encode()
    link.fault = lambda request: Raw([head, samples.picture(), bytes(600_000)])

    assert failure(link.url) is Reason.PHOTO_TOO_LARGE


def photo(name):
    small = {"url": f"https://tube.invalid/{name}-small", "format_id": "small", "width": 100}
    original = {"url": f"https://tube.invalid/{name}", "format_id": "original"}
    return {"id": name, "is_photo": True, "formats": [small, original]}


def post(*entries, **details):
    return {"_type": "playlist", "id": "p", "title": "Post", "entries": list(entries), **details}


def link(kind="url_transparent", **details):
    return {"_type": kind, "url": "https://tube.invalid/inner", "title": "Outer", **details}


def test_a_mixed_post_keeps_its_order_its_words_and_its_originals(post_of):
    found = post_of(post(photo("a"), video(), photo("b"), **WORDS))

    assert [it.format for it in found.items] == ["original-1", "only", "original-1"]
    assert [it.is_photo for it in found.items] == [True, False, True]
    assert (found.author, found.text, found.has_only_photos) == ("Author", "Text", False)


@pytest.mark.parametrize(("words", "kept"), [(WORDS, 35), ({}, 10)])
def test_only_a_post_holds_more_than_ten_videos(post_of, words, kept):
    found = post_of(post(*(video(id=str(it)) for it in range(36)), **words))

    assert (len(found.items), found.videos_past_limit) == (kept, 36 - kept)


@pytest.mark.parametrize("kind", ["url", "url_transparent"])
@pytest.mark.parametrize("count", [1, 2])
def test_the_outer_posts_words_win(post_of, kind, count):
    inner = post(*map(photo, "ab"[:count]), post_author="Inner", post_text="Quoted")
    found = post_of(in_turn(link(kind, post_author="Outer"), inner))

    assert (found.author, found.text, len(found.items)) == ("Outer", "", count)


def test_a_post_that_links_to_a_gallery_does_not_make_it_a_post(post_of):
    pictures = post(photo("a"), photo("b"), is_gallery=True)

    assert post_of(in_turn(link(**WORDS), pictures)).is_image_link


def test_a_page_that_embeds_a_post_gives_its_videos_and_words_but_no_photos(post_of):
    found = post_of(in_turn(link(), post(photo("a"), video(), **WORDS)))
    assert ([it.is_photo for it in found.items], found.author) == ([False], "Author")

    with pytest.raises(VideoUnavailable, match=Reason.NOT_VIDEO):
        post_of(in_turn(link(), photo("a") | WORDS))


@pytest.mark.parametrize("count", [1, 2])
def test_a_slideshow_gives_its_pictures_or_its_sound(post_of, count):
    sound = {"formats": [stream("music", "none")]}
    slideshow = post(*map(photo, "ab"[:count]), soundtrack=sound, **WORDS)
    shown = post_of(slideshow, url="https://tiktok.com/1")
    heard = post_of(slideshow, url="https://tiktok.com/1", form=Form.AUDIO)

    assert (len(shown.items), shown.has_only_photos, shown.has_soundtrack) == (count, True, True)
    assert ([it.format for it in heard.items], heard.has_soundtrack) == (["music"], False)


@pytest.mark.parametrize(
    ("variant", "reason"),
    [
        ({"form": Form.AUDIO}, Reason.NO_SOUND),
        ({"form": Form.SUBTITLES}, Reason.NO_SUBTITLES),
        ({"form": Form.GIF, "clip": CLIP}, Reason.NOT_VIDEO),
        ({"clip": CLIP}, Reason.NOT_VIDEO),
    ],
)
def test_what_only_a_video_has_is_not_asked_of_photos(post_of, variant, reason):
    with pytest.raises(VideoUnavailable, match=reason):
        post_of(post(photo("a"), photo("b")), **variant)


def test_a_clip_of_a_mixed_post_takes_its_videos(post_of):
    found = post_of(post(photo("a"), video()), clip=CLIP)

    assert [it.failure for it in found.items] == [Reason.NOT_VIDEO, None]


def test_a_posts_item_with_no_files_has_failed_and_is_no_photo_left_out(post_of):
    found = post_of(post(photo("a"), {"id": "withheld", "formats": []}, **WORDS))

    assert [it.failure for it in found.items] == [None, Reason.UNSUPPORTED]


@pytest.mark.parametrize(
    ("wrapper", "may_be_photo", "is_image_link"),
    [(None, True, True), (link(**WORDS), True, False), (link("url"), False, False)],
)
def test_a_plain_file_may_be_a_photo_unless_an_article_embeds_it(
    post_of, wrapper, may_be_photo, is_image_link
):
    file = video(direct=True)
    found = post_of(in_turn(wrapper, file) if wrapper else file)
    spec = DownloadSpec(variant=Variant(), max_file_bytes=1000)

    assert (found.may_be_photo, found.is_image_link) == (may_be_photo, is_image_link)
    assert blob_key(found, spec) != blob_key(found.but(may_be_photo=not may_be_photo), spec)
