"""Links that hold no single video, or that try to sway what others get."""

import pytest

from tests.support.chats import ask, ask_in_group, only_text, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.facebook import Facebook
from tests.support.stand_ins.web import html, redirect
from tests.support.stand_ins.youtube import YouTube

LISTS = [
    "https://www.youtube.com/@ann/videos",
    "https://www.tiktok.com/@ann?_t=8x&_r=1",
    "https://www.pinterest.co.uk/ann/recipes/",
    "https://vimeo.com/ann",
    "https://www.twitch.tv/ann/clips",
    "https://soundcloud.com/ann",
]
PROFILES = [
    "https://www.youtube.com/feed/history",
    "https://www.tiktok.com/tag/cats",
    "https://www.instagram.com/ann.lee?igsh=MWx4",
    "https://x.com/ann?s=21",
    "https://www.reddit.com/r/videos/",
    "https://www.facebook.com/ann.lee?mibextid=Z",
    "https://www.threads.com/@ann.lee",
    "https://www.pinterest.co.uk/ann/",
    "https://bsky.app/profile/ann.bsky.social",
    "https://www.twitch.tv/ann",
    "https://vk.com/club1",
]


def test_a_profile_that_cannot_be_listed_is_a_playlist_and_costs_no_request(bot, web):
    for link in PROFILES:
        assert "playlist or channel" in only_text(ask(bot, link)), link
    assert web.requests == []


def test_a_list_in_a_groups_talk_costs_no_request(bot, web):
    for link in LISTS:
        ask_in_group(bot, link)
    assert web.requests == []


def test_a_second_video_id_does_not_take_that_videos_place(bot, web):
    youtube = YouTube(web)
    one, other = youtube.video("One"), youtube.video("Other")

    assert titles(ask(bot, f"{one.url}&v={other.id}")) == ["One"]
    assert titles(ask(bot, other.share_url)) == ["Other"]


def test_an_id_hidden_in_tracking_does_not_take_another_videos_place(bot, web):
    facebook = Facebook(web)
    one, other = facebook.video("One"), facebook.video("Other")
    ask(bot, f"https://www.facebook.com/watch/?utm_v={one.id}&v={other.id}")

    assert titles(ask(bot, f"https://www.facebook.com/watch/?v={other.id}")) == ["Other"]


@pytest.mark.parametrize("letters", [1400, 4000])
def test_a_long_link_in_cyrillic_plays(bot, web, letters):
    file = web.file("https://files.example/film.mp4", films.mp4())

    assert played(ask(bot, f"{file.url}?q={'я' * letters}")) == [("video", "h264+aac", 2)]


def test_nothing_typed_counts_as_a_broken_extractor_or_a_block(bot, web, measured):
    manifest = '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011"><Period><AdaptationSet>'
    manifest += "<Representation/></AdaptationSet></Period></MPD>"
    links = [
        "https://www.instagram.com/p/я/",
        f"https://x.com/ann/status/{'1' * 400}",
        "https://x.com/ann/status/1/video/0",
        "https://www.youtube.com/watch?v=short",
        "https://www.youtube.com/about",
        "https://www.facebook.com/login",
        f"https://{'a' * 64}.example/film.mp4",
        web.file("https://files.example/broken.mpd", manifest.encode()).url,
        web.redirect("https://short.example/1", "https://[broken/"),
    ]

    for link in links:
        assert "site has changed" not in only_text(ask(bot, link)), link
    assert measured("ExtractorBroken") == measured("SiteBlocked") == []


def test_a_circle_of_redirects_ends_at_the_first_repeat(bot, web):
    link = web.redirect("https://short.example/a", "https://short.example/b")
    web.redirect("https://short.example/b", link)

    assert "found no video" in only_text(ask(bot, link))
    assert len(web.requests) == 2


def test_a_redirect_to_the_same_address_with_a_cookie_is_no_circle(bot, web):
    file = web.file("https://files.example/film.mp4", films.mp4())

    def page(request):
        answer = html(f'<video src="{file.url}"></video>') if request.cookies else redirect("/page")
        answer.set_cookie("seen", "1")
        return answer

    assert len(played(ask(bot, web.at("https://files.example/page", page)))) == 1


def test_a_refused_playlist_gives_way_to_the_next_rendition(bot, web):
    variants = (
        f"#EXT-X-STREAM-INF:BANDWIDTH={rate},RESOLUTION={size}\n{name}.m3u8\n"
        for rate, size, name in ((900_000, "640x360", "gone"), (90_000, "160x90", "stream"))
    )
    master = {"master.m3u8": "".join(("#EXTM3U\n", *variants)).encode()}
    url = web.files("https://files.example/hls", films.hls() | master)["master.m3u8"].url

    assert played(ask(bot, url)) == [("video", "h264+aac", 2)]
