"""What sites with an extractor of their own hand back, through yt-dlp's real ranking."""

import pytest

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.posts import RestrictedUnavailable
from clipferry.domain.media.specs import END_SECONDS, Clip, Form
from tests.support.extractors import *  # noqa: F403 - Fixtures.
from tests.support.extractors import URL, TubeIE, stream, video


def test_a_sites_own_id_stands_without_the_url(post_of):
    post = post_of(video(duration=5))

    assert (post.extractor, post.id, post.is_generic) == ("Tube", "v1", False)


def test_a_title_is_bounded_and_made_encodable(post_of):
    assert post_of(video(title="\ud83d" + "a" * 5000)).title == "?" + "a" * 1023


def ladder():
    return video(
        stream("4k", "vp9", "none", width=2160, height=3840, filesize=4000),
        stream("1080", acodec="none", width=1080, height=1920, filesize=900),
        stream("720", acodec="none", width=720, height=1280, filesize=500),
        stream("av1", "av01", "none", width=1080, height=1920, filesize=600),
        stream("thin", "none", abr=48, filesize=40),
        stream("aac", "none", abr=128, filesize=100),
        stream("webm-sound", "none", "opus", abr=140, filesize=110),
        stream("storyboard", "none", "none"),
        duration=100,
    )


TENTH = Clip(start_seconds=10, end_seconds=20)
LAST_TENTH = Clip(start_seconds=90, end_seconds=END_SECONDS)


@pytest.mark.parametrize(
    ("options", "chosen", "is_reduced"),
    [
        ({"max_bytes": 1000}, "1080+aac", False),
        ({"max_bytes": 999}, "720+aac", True),
        ({"max_bytes": 1}, "720+aac", True),
        ({"max_side_pixels": 720}, "720+aac", False),
        ({"max_side_pixels": 360}, "720+aac", False),
        ({"max_bytes": 100, "clip": TENTH}, "1080+aac", False),
        ({"max_bytes": 100, "clip": TENTH, "download_bytes": 999}, "720+aac", True),
        ({"max_bytes": 100, "clip": LAST_TENTH}, "1080+aac", False),
        ({"form": Form.GIF, "clip": TENTH, "max_side_pixels": 720}, "720", False),
        ({"form": Form.AUDIO}, "aac", False),
        ({"form": Form.AUDIO, "max_bytes": 50}, "thin", True),
        ({"form": Form.FILE, "max_bytes": 5000}, "4k+webm-sound", False),
        ({"form": Form.FILE}, "av1+webm-sound", True),
    ],
)
def test_the_spec_decides_the_rendition(post_of, options, chosen, is_reduced):
    (item,) = post_of(ladder(), **options).items

    assert (item.format, item.is_reduced) == (chosen, is_reduced)


@pytest.mark.parametrize("duration", [None, 100])
@pytest.mark.parametrize("clip", [None, LAST_TENTH])
@pytest.mark.parametrize(("cap", "chosen"), [(144, "144"), (240, "240"), (540, "480")])
def test_a_small_quality_takes_its_picture_and_knows_the_best(post_of, duration, clip, cap, chosen):
    result = video(*(stream(str(it), height=it) for it in (144, 240, 480, 720)), duration=duration)
    (item,) = post_of(result, 50_000_000, max_side_pixels=cap, clip=clip).items

    assert (item.format, item.best_side_pixels) == (chosen, 720)


@pytest.mark.parametrize("form", [Form.VIDEO, Form.AUDIO, Form.FILE])
def test_the_original_language_beats_a_dub_that_needs_no_reencoding(post_of, form):
    result = video(
        stream("picture", acodec="none", height=720),
        stream("dubbed", height=1080),
        stream("dub", "none", abr=256),
        stream("original", "none", "opus", abr=64, language_preference=10),
    )

    assert post_of(result, form=form).items[0].format.removeprefix("picture+") == "original"


def test_a_silent_video_has_no_sound_to_give(post_of):
    with pytest.raises(VideoUnavailable, match="no_sound"):
        post_of(video(stream("silent", acodec="none")), form=Form.AUDIO)


def test_sound_alone_comes_with_its_facts(post_of):
    facts = {"artists": ["Ann", "Bo"], "uploader": "Label", "description": "Live", "age_limit": 18}

    post = post_of(video(stream("song", "none"), **facts))

    assert (post.performer, post.description, post.is_adult) == ("Ann, Bo", "Live", True)
    assert post.items[0].format == "song"


def test_backing_music_is_neither_a_slideshow_nor_a_videos_sound(post_of):
    options = {"url": "https://tiktok.com/1", "form": Form.AUDIO}

    assert (
        post_of(video(stream("film"), stream("music", "none")), **options).items[0].format == "film"
    )
    with pytest.raises(VideoUnavailable, match="not_video"):
        post_of(video(stream("music", "none")), **options)


@pytest.mark.parametrize(
    "tempting",
    [
        {"preference": -2},
        {"acodec": "none"},
        {"url": "rtmp://tube.invalid/live"},
    ],
)
def test_a_watermarked_silent_or_unfetchable_stream_is_passed_over(post_of, tempting):
    result = video(
        stream("tempting", height=1080, filesize=1, **tempting),
        stream("plain", "hevc", height=720, filesize=2000),
    )

    assert post_of(result).items[0].format == "plain"


def album(*entries):
    return {"_type": "playlist", "id": "v1", "title": "Album", "entries": list(entries)}


def test_a_post_keeps_its_order_and_counts_only_videos_against_the_limit(post_of):
    videos = [video(stream(f"f{n}"), id=f"v{n}") for n in range(12)]
    photo, locked = {"id": "p", "formats": []}, video(stream("drm", has_drm=True))

    post = post_of(album(photo, locked, *videos, photo))

    assert [item.failure or item.format for item in post.items] == [
        Reason.NOT_VIDEO,
        Reason.DRM,
        *(f"f{n}" for n in range(9)),
        Reason.NOT_VIDEO,
    ]
    assert (post.title, post.videos_past_limit) == ("Album", 3)


def test_a_link_to_one_item_gives_that_item_under_its_own_id(post_of):
    whole, first, second = (
        post_of(album(video(), video(stream("a")), video(stream("b"), id=None)), url=url)
        for url in (f"https://instagram.com/p/1{q}" for q in ("", "?img_index=2", "?img_index=3"))
    )

    assert [item.format for post in (first, second) for item in post.items] == ["a", "b"]
    assert len({whole.id, first.id, second.id}) == 3


def test_an_imgur_album_is_a_post_although_its_items_are_yielded_as_links(post_of):
    TubeIE.album = {"is_album": True, "media": [{"id": it, "type": "video"} for it in "ab"]}
    videos = iter([video(stream("a")), video(stream("b"))])

    post = post_of(lambda _: next(videos), url="https://imgur.com/a/abc")

    assert [item.format for item in post.items] == ["a", "b"]


def test_a_small_sites_id_counts_only_with_its_page(post_of):
    one, other = (post_of(video(), url=f"https://tube.invalid/{name}/1") for name in "ab")

    assert one.id != other.id


COOKIES = "# Netscape HTTP Cookie File\n" + "".join(
    f".{domain}\tTRUE\t/\tTRUE\t0\tsession\tsecret\n" for domain in ("vimeo.com", "bank.invalid")
)
LOGIN = [SiteRule(domain="vimeo.com", cookies=COOKIES)]


@pytest.mark.parametrize("availability", ["public", "unlisted", "private", None])
def test_what_took_a_login_is_restricted_unless_the_site_calls_it_public(post_of, availability):
    def answer(site):
        if not site._get_cookies(URL):
            site.raise_login_required()
        assert not site._get_cookies("https://bank.invalid/")
        return video(availability=availability)

    assert post_of(answer, rules=LOGIN).is_restricted is (availability != "public")


@pytest.mark.parametrize(
    ("seen", "reason", "is_restricted"),
    [
        (video(is_live=True), Reason.LIVE, True),
        (video(is_live=True, availability="public"), Reason.LIVE, False),
        (Reason.NOT_VIDEO, Reason.NOT_VIDEO, True),
        (Reason.REMOVED, Reason.REMOVED, False),
        (Reason.SITE_ERROR, Reason.SITE_ERROR, False),
    ],
)
def test_a_refusal_that_tells_what_a_login_saw_is_restricted(post_of, seen, reason, is_restricted):
    def answer(site):
        if not site._get_cookies(URL):
            site.raise_login_required()
        if isinstance(seen, Reason):
            raise VideoUnavailable(seen)
        return seen

    with pytest.raises(Exception, match=reason) as raised:
        post_of(answer, rules=LOGIN)

    assert isinstance(raised.value, RestrictedUnavailable) is is_restricted


def test_cookies_that_the_site_rejects_are_reported(post_of):
    def answer(site):
        if site._get_cookies(URL):
            site.report_warning("The provided YouTube account cookies are no longer valid. ")
        site.raise_login_required()

    with pytest.raises(VideoUnavailable, match="cookies_expired"):
        post_of(answer, rules=LOGIN)


def unwalkable():
    pytest.fail("The playlist was walked")
    yield


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ({"_type": "playlist", "entries": unwalkable()}, Reason.PLAYLIST),
        ({"_type": "playlist", "entries": [{"_type": "url", "url": URL}]}, Reason.PLAYLIST),
        (video(live_status="is_live"), Reason.LIVE),
        (album(*(video() for _ in range(51))), Reason.PLAYLIST),
        (album({"id": "a"}, {"id": "b"}), Reason.NOT_VIDEO),
        (video(stream("picture", has_drm=True), stream("sound", "none")), Reason.DRM),
        (video(stream("picture", url="rtmp://a/b"), stream("sound", "none")), Reason.UNSUPPORTED),
        ({"_type": "url", "url": URL}, Reason.UNSUPPORTED),
    ],
)
def test_what_is_not_one_finite_video_is_refused(post_of, result, reason):
    with pytest.raises(VideoUnavailable) as raised:
        post_of(result)

    assert raised.value.reason is reason
