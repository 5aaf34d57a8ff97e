"""Our cache keys for links, held against the ids that yt-dlp reads in them."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from yt_dlp.extractor import get_info_extractor

from clipferry.domain.links.spellings import canonical, for_guests, refusal_of
from clipferry.domain.links.urls import normalise, without_noise

# Each shape has room for the id that the link names, and for a second one that may confuse it.
SHAPES = {
    "Youtube": (
        "youtube.com/watch?v={0}",
        "youtube.com/watch?v={0}&v={1}",
        "youtube.com/watch?a=1;v={0}&v={1}",
        "youtube.com/watch?av={1}&v={0}",
        "youtube.com/watch?v=short&v={0}",
        "youtube.com/shorts/{0}?v={1}",
        "youtube.com/embed/{0}/{1}",
        "youtube.com/live/{0}",
        "youtube-nocookie.com/embed/{0}",
        "youtu.be/{0}?v={1}",
    ),
    "Twitter": (
        "x.com/ann/status/{0}",
        "twitter.com/{1}/status/{0}/video/1",
        "x.com/i/web/status/{0}?id={1}",
        "x.com/ann/status/{0}/status/{1}",
        "x.com/statuses/{0}",
    ),
    "Instagram": (
        "instagram.com/p/{0}/",
        "instagram.com/{1}/reel/{0}",
        "instagram.com/reels/{0}/p/{1}",
        "instagram.com/p/p/{0}",
        "instagram.com/tv/{0}?img_index=2",
    ),
    "TikTok": ("tiktok.com/@{1}/video/{0}", "tiktok.com/@ann/video/{0}?item_id={1}"),
    "Reddit": (
        "reddit.com/r/videos/comments/{0}/title/{1}/",
        "reddit.com/r/comments/comments/{0}/comments/{1}",
        "reddit.com/comments/{0}",
    ),
    "Facebook": (
        "facebook.com/watch/?v={0}&v={1}",
        "facebook.com/watch/?utm_v={1}&v={0}",
        "facebook.com/watch/?ref=v={1}&v={0}",
        "facebook.com/{1}/videos/{0}",
    ),
    "Vimeo": ("vimeo.com/{0}", "vimeo.com/channels/{1}/{0}", "vimeo.com/{0}/0123456789"),
    "Pinterest": ("pinterest.com/pin/{0}/sent/", "pinterest.com/pin/{1}--{0}/"),
    "TwitchClips": ("twitch.tv/{1}/clip/{0}", "clips.twitch.tv/embed?clip={0}"),
    "Bluesky": ("bsky.app/profile/{1}/post/{0}",),
    "VKWallPost": ("vk.com/wall-1_{0}", "vk.com/feed?w=wall-1_{0}"),
}
IDS = st.sampled_from(["11111111111", "22222222222", "33333333333"])  # Every site takes these.
ENDINGS = st.sampled_from(["", "&si=x", "&utm_source=v=44444444444", "&t=5s", "#t=5"])


@st.composite
def links(draw, key):
    address = draw(st.sampled_from(SHAPES[key])).format(draw(IDS), draw(IDS))
    start = draw(st.sampled_from(["https://www.", "https://", "http://m.", "http://www."]))
    ending = draw(ENDINGS)
    return start + address + (ending if "?" in address else ending.replace("&", "?"))


@cache
def id_in(key, url):
    """None if the extractor does not take the link."""
    extractor = get_info_extractor(key)
    return extractor.get_temp_id(url) if extractor.suitable(url) else None


@pytest.mark.parametrize("key", SHAPES)
@settings(max_examples=40)
@given(data=st.data())
def test_links_with_one_key_have_one_id_and_it_is_the_id_that_was_sent(key, data):
    ids_by_key = {}
    for link in data.draw(st.lists(links(key), min_size=10, max_size=10)):
        asked = id_in(key, without_noise(canonical(link)))
        assert ids_by_key.setdefault(normalise(link), asked) == asked
        assert id_in(key, without_noise(link)) in (None, asked)
        assert canonical(canonical(link)) == canonical(link)


@pytest.mark.parametrize(
    ("sent", "asked"),
    [
        ("youtube.com/shorts/aaaaaaaaaaa?list=PL1", "www.youtube.com/watch?v=aaaaaaaaaaa"),
        ("youtube.com/embed/aaaaaaaaaaa?list=PL1", "www.youtube.com/watch?v=aaaaaaaaaaa"),
        ("m.tiktok.com/v/7.html", "www.tiktok.com/@/video/7"),
        ("vxtiktok.com/t/ZT1", "www.tiktok.com/t/ZT1/"),
        ("kkinstagram.com/reel/A_b/?igsh=1", "www.instagram.com/p/A_b/"),
        *(
            (f"{it}.com/ann/status/7/en", "x.com/i/status/7")
            for it in ("fixupx", "vxtwitter", "fixvx")
        ),
        ("old.reddit.com/r/a/comments/7/b/", "www.reddit.com/r/a/comments/7/"),
        ("reddit.com/media?url=https%3A%2F%2Fi.redd.it%2Fa.gif", "i.redd.it/a.gif"),
        ("reddit.com/media?url=https%3A%2F%2Fi.redd.it%2Fa-v0.gif", "i.redd.it/a-v0.gif"),
        ("pinterest.co.uk/pin/7/sent/", "www.pinterest.com/pin/7/"),
        ("vk.com/wall-1_2?w=wall-3_4", "vk.com/wall-3_4"),
        ("instagram.com/reels/videos/A/", "www.instagram.com/p/A/"),
        (
            "youtube.com/attribution_link?u=/watch%3Fv%3Daaaaaaaaaaa",
            "www.youtube.com/watch?v=aaaaaaaaaaa",
        ),
        ("vimeo.com/7?h=0123456789", "player.vimeo.com/video/7?h=0123456789"),
    ],
)
def test_a_spelling_is_asked_for_in_a_form_that_works(sent, asked):
    assert for_guests(canonical(f"https://{sent}")) == f"https://{asked}"


@pytest.mark.parametrize(
    "link",
    [
        "facebook.com/watch?v=7",
        "facebook.com/7",
        "facebook.com/video/?v=7",
        "facebook.com/groups/a/?multi_permalinks=7",
        "facebook.com/people/Ann/8/videos/7/",
        "twitch.tv/ann/schedule?vodID=7",
        "vk.com/doc1_2?hash=a",
        "facebook.com/story.php?story_fbid=7&id=8",
        "facebook.com/share/v/A/",
        "vk.com/video?z=video-1_2",
        "vk.com/club1?z=clip-1_2",
        "vk.com/video_ext.php?oid=1&id=2",
        "twitch.tv/videos/7",
        "twitch.tv/ann/videos",
        "youtube.com/?v=aaaaaaaaaaa",
        "instagram.com/challenge/",
        "x.com/i/broadcasts/A",
        "instagram.com/share/A",
        "reddit.com/r/a/s/A",
    ],
)
def test_a_link_that_may_hold_a_video_is_not_taken_for_a_profile(link):
    assert refusal_of(canonical(f"https://{link}")) is None
