"""What goes to a home downloader, and what it will never ask."""

import pytest
from werkzeug import Response

from tests.support.albums import shown
from tests.support.chats import ask, ask_in_group, only_text, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.bluesky import Bluesky
from tests.support.stand_ins.reddit import JSON, Reddit
from tests.support.stand_ins.threads import Threads
from tests.support.stand_ins.web import as_json, html


class Visitors:
    """Makes some hosts refuse Lambda, and notes which hosts are asked from home."""

    def __init__(self, bot, web, monkeypatch):
        self.refusing_lambda, self.from_home, self.from_lambda = set(), [], []
        route = web._route

        def by_visitor(request):
            is_home = bot.current_queue == "home"
            (self.from_home if is_home else self.from_lambda).append(request.host)
            if not is_home and request.host.endswith(tuple(self.refusing_lambda)):
                return html("Blocked", 403)
            return route(request)

        monkeypatch.setattr(web, "_route", by_visitor)


@pytest.fixture
def visitors(bot, web, monkeypatch):
    return Visitors(bot, web, monkeypatch)


@pytest.fixture
def reddit(bot, web, visitors):
    visitors.refusing_lambda.add("reddit.com")
    return Reddit(web)


def test_with_no_rule_a_refused_link_arrives_from_home_and_the_next_goes_straight_there(
    bot, reddit, visitors, measured
):
    bot.home_online()
    assert played(ask(bot, reddit.video("First"))) == [("video", "h264+aac", 2)]
    visitors.from_lambda.clear()

    assert titles(ask(bot, reddit.video("Second"))) == ["u/ann\nSecond"]
    assert visitors.from_lambda == []
    assert measured("SiteBlocked") == []


def test_with_none_online_the_user_is_told_at_once(bot, reddit):
    assert "refuses this bot, or wants a login" in only_text(ask(bot, reddit.video()))
    assert bot.deferrals == []


def test_losing_the_home_downloader_that_a_site_needs_is_said_and_pages(bot, reddit, measured):
    bot.home_online(seconds=600)
    ask(bot, reddit.video())
    bot.skip(seconds=601)

    assert "my way around that is offline" in only_text(ask(bot, reddit.video()))
    assert measured("SiteDown") == [1]


def test_a_link_that_home_is_refused_too_is_tried_there_once_for_all(
    bot, telegram, web, reddit, visitors
):
    bot.home_online()
    post, chats = reddit.video(), [telegram.private_chat() for _ in range(3)]
    web.on(JSON, lambda *_: html("Blocked", 403))
    for chat in chats:
        chat.send(post.url)
    bot.run()

    assert all("refuses this bot" in only_text(chat) for chat in chats)
    assert visitors.from_home.count("www.reddit.com") == 1


def test_another_site_goes_home_only_if_its_rule_says_so(bot, web, visitors, set_rule):
    bot.home_online()
    visitors.refusing_lambda.add("films.example")
    url = web.file("https://films.example/Cats.mp4", films.mp4(2)).url

    assert "refuses this bot" in only_text(ask(bot, url))
    assert visitors.from_home == []
    set_rule("films.example", routes=("direct", "home"))
    assert titles(ask(bot, url)) == ["Cats"]


@pytest.mark.parametrize("domain", ["reddit.com", "video-sites"])
def test_a_list_of_routes_without_home_keeps_a_video_site_from_it(
    bot, reddit, visitors, set_rule, domain
):
    bot.home_online()
    set_rule(domain, routes=("direct",))

    assert "refuses this bot" in only_text(ask(bot, reddit.video()))
    assert visitors.from_home == []


def test_a_strangers_short_link_is_followed_on_lambda_alone(bot, web, reddit, visitors):
    bot.home_online()
    short = web.redirect("https://stranger.example/go", reddit.video("Goal").url)

    assert titles(ask(bot, short)) == ["u/ann\nGoal"]
    assert "stranger.example" not in visitors.from_home


def test_a_page_with_several_refused_embeds_is_not_passed_off_as_one_of_them(
    bot, web, visitors, set_rule
):
    bot.home_online()
    visitors.refusing_lambda.add("films.example")
    set_rule("films.example", routes=("direct", "home"))
    files = [web.file(f"https://films.example/{it}.mp4", films.mp4(2)) for it in "ab"]
    players = "".join(f'<video src="{it.url}"></video>' for it in files)
    page = web.at("https://stranger.example/page", lambda _: html(players))

    assert "refuses this bot" in only_text(ask(bot, page))
    assert visitors.from_home == []


def test_a_rating_from_before_the_handover_still_holds(bot, web, visitors, set_rule):
    bot.home_online()
    visitors.refusing_lambda.add("films.example")
    set_rule("reddit.com", routes=("direct",))
    set_rule("films.example", routes=("direct", "home"))
    url = web.file("https://films.example/Cats.mp4", films.mp4(2)).url
    post = Reddit(web).link("Rude", url, over_18=True)

    assert "adult content" in only_text(ask_in_group(bot, f"/video {post.url}"))
    assert set(visitors.from_home) == {"films.example"}


@pytest.mark.parametrize("way", ["link post", "share link", "extractor's redirect", "t.co"])
def test_a_video_site_cannot_be_made_to_lead_home_to_a_stranger(bot, web, reddit, visitors, way):
    bot.home_online()
    visitors.refusing_lambda.add("stranger.example")
    target = web.file("https://stranger.example/Cats.mp4", films.mp4(2)).url
    url = (post := reddit.link("Look", target)).url
    if way == "share link":
        url = web.redirect(post.share_url, target)
    elif way == "extractor's redirect":
        web.redirect(f"https://www.reddit.com/r/videos/comments/{post.id}/.json", target)
    elif way == "t.co":
        url = web.redirect("https://t.co/abc123", target)

    assert "refuses this bot" in only_text(ask(bot, url))
    assert "stranger.example" not in visitors.from_home


def test_a_bluesky_account_cannot_name_a_server_for_home_to_ask(bot, web, visitors):
    bot.home_online()
    visitors.refusing_lambda.add("bsky.app")
    post = Bluesky(web).video("Waves")
    service = {"type": "AtprotoPersonalDataServer", "serviceEndpoint": "https://stranger.example"}
    web.on(r"plc\.directory/.*", lambda _: as_json({"service": [service]}))

    assert titles(ask(bot, post)) == ["@ann.bsky.social\nWaves"]
    assert "stranger.example" not in visitors.from_home


def test_home_gets_a_bluesky_photo_from_the_site_and_not_from_a_named_server(bot, web, visitors):
    bot.home_online()
    visitors.refusing_lambda.add("bsky.app")
    post = Bluesky(web).pictures(100)
    service = {"type": "AtprotoPersonalDataServer", "serviceEndpoint": "https://stranger.example"}
    web.on(r"plc\.directory/.*", lambda _: as_json({"service": [service]}))

    assert shown(ask(bot, post)) == [films.SMALL_COPY]
    assert "stranger.example" not in visitors.from_home


@pytest.mark.parametrize("tag", ['<video src="{}.mp4"></video>', '<video src="{}.m3u8"></video>'])
def test_a_video_sites_plain_page_cannot_name_a_strangers_media_for_home(
    bot, web, reddit, visitors, tag
):
    bot.home_online()
    web.file("https://stranger.example/Cats.mp4", films.mp4(2))
    page = html(tag.format("https://stranger.example/Cats"))

    assert "refuses this bot" in only_text(
        ask(bot, web.at("https://www.reddit.com/echo", lambda _: page))
    )
    assert set(visitors.from_home) == {"www.reddit.com"}


def test_a_threads_post_comes_from_the_sites_own_servers(bot, web, visitors):
    bot.home_online()
    visitors.refusing_lambda.update(["threads.com", "threads.net"])

    assert titles(ask(bot, Threads(web).video("Waves"))) == ["@ann.lee\nWaves"]


def test_another_sites_extractor_that_takes_a_video_sites_link_stays_on_that_site(
    bot, reddit, visitors
):
    bot.home_online()
    ask(bot, reddit.video())  # Reddit's links now go straight home.
    ask(bot, "https://www.reddit.com/a.streetvoice.com/x/songs/1")

    assert not any("streetvoice" in host for host in visitors.from_home)


def test_posts_that_lead_where_home_may_not_go_neither_rest_it_nor_page(
    bot, web, reddit, visitors, measured
):
    bot.home_online()
    ask(bot, reddit.video())
    for number in range(3):
        ask(bot, reddit.link("Look", f"https://stranger.example/{number}.mp4"))
    visitors.from_lambda.clear()

    assert titles(ask(bot, reddit.video("Goal"))) == ["u/ann\nGoal"]
    assert (visitors.from_lambda, measured("SiteDown")) == ([], [])


def test_a_strangers_server_behind_a_video_site_slows_only_itself(bot, web):
    bluesky = Bluesky(web)
    good, bad = bluesky.video("Waves"), bluesky.video(author="eve")
    bad.view["embed"]["playlist"] = "https://video.bsky.app/missing.m3u8"
    service = {"type": "AtprotoPersonalDataServer", "serviceEndpoint": "https://stranger.example"}
    web.at("https://plc.directory/did:plc:eve", lambda _: as_json({"service": [service]}))
    web.on(r"stranger\.example/.*", lambda _: Response(status=429, headers={"Retry-After": "3600"}))

    assert "turning requests away" in only_text(ask(bot, bad))
    assert titles(ask(bot, good)) == ["@ann.bsky.social\nWaves"]
    assert bot.deferrals == []


@pytest.mark.parametrize("is_admin", [True, False])
def test_only_an_admin_sees_what_was_logged_at_home(bot, telegram, reddit, is_admin):
    chat = telegram.private_chat()
    bot.configure(AdminIds=chat.id if is_admin else 1)
    bot.home_online()
    chat.send(f"/verbose {reddit.video('Goal').url}")
    bot.run()

    assert titles(chat) == ["u/ann\nGoal"]
    assert any("[Reddit]" in it.text for it in chat.bot_messages()) is is_admin
