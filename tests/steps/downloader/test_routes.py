"""A refused link goes on over its site's next route, and every downloader learns from it."""

import json
import socket
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.support.chats import ask, history, only_text, press, titles
from tests.support.site import Refuse, Reset, Site

FORBIDDEN = Refuse(403)


@pytest.fixture(scope="module")
def proxy(site):
    """Gives a proxy's URL. The site knows the route by the proxy's user name."""
    with Site() as server:
        server._server.links = site._server.links
        yield lambda name: f"http://{name}:s3cret@{server.address}"


@pytest.fixture
def dead_proxy():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://me:s3cret@127.0.0.1:{unheard.getsockname()[1]}"


def route_of(request):
    login = request.headers.get("Proxy-Authorization")
    return b64decode(login.split()[1]).decode().partition(":")[0] if login else "direct"


def refusing(link, *routes, fault=FORBIDDEN, only_media=False):
    link.fault = lambda it: (
        fault if route_of(it) in routes and (it.is_download or not only_media) else None
    )
    return link


def routes_taken(link):
    return list(dict.fromkeys(map(route_of, link.requests)))


def test_a_refusal_moves_on_within_the_attempt_and_the_next_link_skips_that_route(
    bot, site, proxy, dead_proxy, set_rule, measured
):
    set_rule(routes=("direct", dead_proxy, proxy("a"), proxy("b")))
    first, second = (refusing(site.video(it), "direct", "a") for it in ("First", "Second"))

    assert titles(ask(bot, first)) + titles(ask(bot, second)) == ["First", "Second"]
    assert bot.deferrals == []
    assert (routes_taken(first), routes_taken(second)) == (["direct", "a", "b"], ["b"])
    assert measured("SiteBlocked") == measured("SiteDown") == []


def test_a_link_whose_media_is_refused_is_resolved_again_over_the_route_that_fetches_it(
    bot, site, proxy, set_rule
):
    set_rule(routes=("direct", proxy("a")))
    page = refusing(site.page("Cats"), "direct", only_media=True)

    assert titles(ask(bot, page)) == ["Cats"]
    assert [it.name for it in page.requests if route_of(it) == "a"] == ["index.html", "video.mp4"]


def test_an_album_with_a_refused_item_comes_whole_over_the_next_route(bot, site, proxy, set_rule):
    set_rule(routes=("direct", proxy("a")))
    post = site.post("Album", site.video("One"), refusing(site.video("Two"), "direct"))

    assert [it.kind for it in ask(bot, post).bot_messages()] == ["video", "video"]


def test_a_route_rests_for_a_growing_time_and_is_back_once_it_works(bot, site, proxy, set_rule):
    set_rule(routes=("direct", proxy("a")))

    def tries_direct(*refused, after_seconds):
        bot.skip(seconds=after_seconds)
        ask(bot, link := refusing(site.video("Cats"), *refused))
        return "direct" in routes_taken(link)

    assert [tries_direct("direct", after_seconds=it) for it in (0, 61, 61)] == [True, True, False]
    assert [tries_direct(after_seconds=it) for it in (61, 0)] == [True, True]


@pytest.mark.parametrize("status", [404, 410, 451])
def test_a_links_own_failure_rests_nothing(bot, site, proxy, set_rule, status):
    set_rule(routes=("direct", proxy("a")))
    ask(bot, site.status(status))
    ask(bot, video := site.video("Cats"))

    assert routes_taken(video) == ["direct"]


def test_a_link_that_every_route_is_refused_takes_the_site_from_nobody(bot, site, proxy, set_rule):
    set_rule(routes=("direct", proxy("a")))

    assert "refuses this bot" in only_text(ask(bot, site.status(403)))
    assert titles(ask(bot, refusing(site.video("Cats"), "direct"))) == ["Cats"]


def test_a_single_proxy_is_never_bypassed_and_its_death_is_not_blamed_on_the_link(
    bot, backend, site, dead_proxy, set_rule, measured, logged
):
    set_rule(proxy=dead_proxy)

    assert "Your link is not at fault" in only_text(ask(bot, video := site.video("Cats")))
    assert video.requests == []
    assert (measured("Errors", type="proxy"), measured("SiteDown")) == ([1], [1])
    assert measured("SiteBlocked") == []
    assert "s3cret" not in json.dumps([logged(), backend.items()])


def test_a_proxy_that_drops_requests_rests_once_another_route_has_worked(
    bot, site, proxy, set_rule
):
    set_rule(routes=(proxy("a"), "direct"))
    first, second = (refusing(site.video(it), "a", fault=Reset()) for it in ("First", "Second"))

    assert titles(ask(bot, first)) + titles(ask(bot, second)) == ["First", "Second"]
    assert routes_taken(second) == ["direct"]


@pytest.mark.parametrize(("refused", "media_route"), [((), "direct"), (("direct",), "a")])
def test_media_can_go_round_a_metered_proxy_unless_it_is_refused(
    bot, site, proxy, set_rule, refused, media_route
):
    set_rule(proxy=proxy("a"), is_media_direct=True)
    page = refusing(site.page("Cats"), *refused)

    assert titles(ask(bot, page)) == ["Cats"]
    assert {route_of(it) for it in page.requests if not it.is_download} == {"a"}
    assert route_of(page.requests[-1]) == media_route
    assert page.downloads == 1


def test_a_429_costs_no_attempt(bot, site):
    (video,) = ask(bot, site.video("Cats").fail(429, times=4)).bot_messages()

    assert video.kind == "video"
    assert not any("attempt" in text for text in history(video))


@pytest.mark.parametrize("is_date", [False, True])
def test_retry_after_holds_back_the_sites_other_links_too(bot, telegram, site, is_date):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=40), usegmt=True)
    busy, other, times = site.video("Busy"), site.video("Other"), []
    refusals = [Refuse(429, {"Retry-After": date if is_date else 40})]
    busy.fault = lambda _: refusals.pop() if refusals else None
    other.fault = lambda _: times.append(bot.now())
    chats, began = [telegram.private_chat(), telegram.private_chat()], bot.now()
    for chat, link in zip(chats, (busy, other), strict=True):
        chat.send(link.url)
    bot.run()

    assert [titles(chat) for chat in chats] == [["Busy"], ["Other"]]
    assert times[0] - began >= timedelta(seconds=38)


def test_a_route_that_answers_429_however_slowly_we_go_gives_way(bot, site, proxy, set_rule):
    set_rule(routes=("direct", proxy("a")))

    assert titles(ask(bot, refusing(site.video("Cats"), "direct", fault=Refuse(429)))) == ["Cats"]


@pytest.mark.parametrize("status", [429, 503])
def test_all_who_wait_for_a_link_share_its_three_attempts(bot, telegram, site, status):
    link, chats = site.status(status), [telegram.private_chat() for _ in range(5)]
    for chat in chats:
        chat.send(link.url)
    bot.run()

    assert all("Try again later" in only_text(chat) for chat in chats)
    assert len(link.requests) == 3


def test_a_long_retry_after_shuts_only_the_route_that_was_told_it(bot, site, proxy, set_rule):
    set_rule(routes=("direct", proxy("a")))
    ban = Refuse(429, {"Retry-After": 1800})
    first, second = (refusing(site.video(it), "direct", fault=ban) for it in ("First", "Second"))

    assert titles(ask(bot, first)) == ["First"]
    bot.skip(minutes=29)
    assert titles(ask(bot, second)) == ["Second"]
    assert (bot.deferrals, routes_taken(second)) == ([], ["a"])


def test_a_proxy_whose_exit_is_down_gives_way_or_else_pages(bot, site, proxy, set_rule, measured):
    set_rule(routes=(proxy("a"), "direct"))
    assert titles(ask(bot, refusing(site.video("Cats"), "a", fault=Refuse(502)))) == ["Cats"]

    set_rule(proxy=proxy("a"))
    for _ in range(3):
        ask(bot, refusing(site.video("Cats"), "a", fault=Refuse(502)))
    assert measured("SiteDown") == [1]


def test_one_users_link_pages_nobody(bot, site, proxy, set_rule, measured):
    set_rule(proxy=proxy("a"))
    ask(bot, site.video("Cats"))
    chat = ask(bot, site.status(407))
    for _ in range(2):
        press(bot, chat, chat.bot_messages()[-1], "Retry")
        bot.run()

    assert "refuses this bot" in only_text(chat)
    assert measured("SiteDown") == []
