"""What sites with an extractor of their own hand back, through yt-dlp's real ranking."""

import pytest
from yt_dlp.extractor.common import InfoExtractor

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.describing import describe
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.resolving import resolve
from clipferry.adapters.ytdlp.renditions import choose_rendition
from clipferry.domain.failures import Reason, VideoUnavailable

URL = "https://tube.invalid/watch"


class TubeIE(InfoExtractor):
    _VALID_URL = r"https://tube\.invalid/"

    def _real_extract(self, url):
        return self.result


@pytest.fixture(scope="module")
def post_of():
    client, tube = Client(Guard([])), TubeIE()
    client._ies.clear()
    client.add_info_extractor(tube)

    def post_of(result, max_bytes=1000):
        tube.result = result
        resolved = describe(resolve(client, URL))
        return resolved.as_post(choose_rendition(resolved.streams, max_bytes=max_bytes))

    return post_of


def stream(name, vcodec="avc1", acodec="mp4a", **details):
    url = f"https://tube.invalid/{name}.mp4"
    return {"format_id": name, "url": url, "vcodec": vcodec, "acodec": acodec, **details}


def video(*formats, **details):
    return {"id": "v1", "title": "Title", "formats": list(formats or [stream("only")]), **details}


def test_a_sites_own_id_stands_without_the_url(post_of):
    post = post_of(video(duration=5))

    assert (post.extractor, post.id, post.is_generic) == ("Tube", "v1", False)


def test_a_title_is_bounded_and_made_encodable(post_of):
    assert post_of(video(title="\ud83d" + "a" * 5000)).title == "?" + "a" * 1023


@pytest.mark.parametrize(("max_bytes", "chosen"), [(1000, "1080+aac"), (999, "720+aac")])
def test_a_picture_and_its_sound_must_fit_together(post_of, max_bytes, chosen):
    result = video(
        stream("1080", acodec="none", height=1080, filesize=900),
        stream("720", acodec="none", height=720, filesize=500),
        stream("av1", "av01", "none", height=1080, filesize=600),
        stream("aac", "none", filesize=100),
        stream("opus", "none", "opus", filesize=100),
        stream("storyboard", "none", "none"),
    )

    assert post_of(result, max_bytes).format == chosen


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

    assert post_of(result).format == "plain"


def test_a_post_with_several_videos_gives_its_first(post_of):
    result = {"_type": "playlist", "id": "post", "entries": [video(), video(id="v2")]}

    assert post_of(result).id == "v1"


def unwalkable():
    pytest.fail("The playlist was walked")
    yield


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ({"_type": "playlist", "entries": unwalkable()}, Reason.PLAYLIST),
        ({"_type": "playlist", "entries": [{"_type": "url", "url": URL}]}, Reason.PLAYLIST),
        (video(live_status="is_live"), Reason.LIVE),
        (video(stream("soundtrack", "none")), Reason.UNSUPPORTED),
        ({"_type": "url", "url": URL}, Reason.UNSUPPORTED),
    ],
)
def test_what_is_not_one_finite_video_is_refused(post_of, result, reason):
    with pytest.raises(VideoUnavailable) as raised:
        post_of(result)

    assert raised.value.reason is reason
