"""One request never changes another's answer, although they share the caches."""

import json

import pytest

from tests.support.chats import ask, ask_in_group, only_text, titles, videos
from tests.support.media import PLAYABLE, make

LIMIT_BYTES = 60_000


@pytest.fixture(scope="module")
def long_film(tmp_path_factory):
    """Under the limit it needs more parts than a group allows, whether copied or encoded."""
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    return make(path, f"{PLAYABLE} -qp 4 -g 10", seconds=12, size="320x180")


def test_a_groups_limit_on_parts_takes_no_item_from_a_private_chat(bot, site, long_film):
    bot.configure(MaxUploadBytes=LIMIT_BYTES)
    short = site.video("Short")
    post = site.post("Trip", short, site.file(long_film, "Long.mp4"))
    group, private = ask_in_group(bot, post), ask(bot, post)

    assert titles(group) == ["Trip\nItems that I couldn't get: 1."]
    assert len(videos(private)) > 4
    assert "couldn't get" not in str(titles(private))
    assert titles(ask_in_group(bot, post)) == titles(group)
    assert short.downloads == 2


def test_groups_neither_fetch_nor_evict_a_video_in_too_many_parts(bot, site, long_film):
    bot.configure(MaxUploadBytes=LIMIT_BYTES)
    film = site.file(long_film, "Long.mp4")
    link = site.page("Long", sources=[film.url])
    parts, requests = titles(ask(bot, link)), len(link.requests)
    bot.skip(hours=1)

    for _ in range(3):
        assert "too large" in only_text(ask_in_group(bot, link))
    assert titles(ask(bot, link)) == parts
    assert len(link.requests) == requests
    assert "too large" in only_text(ask_in_group(bot, site.redirect(link)))
    assert film.downloads == 1


def test_groups_share_a_refusal_that_does_not_bind_a_private_chat(bot, site, long_film):
    bot.configure(MaxUploadBytes=LIMIT_BYTES)
    film = site.file(long_film, "Long.mp4")
    link = site.page("Long", sources=[film.url])

    for spelling in (link, link, site.redirect(link)):
        assert "too large" in only_text(ask_in_group(bot, spelling))
    assert film.downloads == 1
    assert len(videos(ask(bot, link))) > 3


@pytest.mark.parametrize("commands", [("/verbose", "/video"), ("/video", "/verbose")])
def test_verbose_neither_takes_nor_leaves_a_refusal(bot, site, long_film, commands):
    bot.configure(MaxUploadBytes=10_000)
    link = site.file(long_film, "Long.mp4")
    for command in commands:
        ask(bot, f"{command} {link.url}")

    assert link.downloads == 2


@pytest.mark.parametrize("status", [403, 404, 503])
def test_verbose_leaves_a_good_entry_while_its_site_fails(bot, site, status):
    video = site.video("Cats")
    ask(bot, video)

    assert videos(ask(bot, f"/verbose {video.fail(status).url}")) == []
    assert titles(ask(bot, video)) == ["Cats"]


def test_a_result_stays_usable_while_its_lease_is_held(bot, telegram, site):
    video = site.video("Cats")
    ask(bot, video)
    telegram.private_chat().send(f"/verbose {video.url}")
    bot.run("updates")
    bot.kill_after(1, "save")  # It dies holding the link's lease.
    bot.step("downloads")
    chat = telegram.private_chat()
    chat.send(video.url)
    bot.run("updates", "outbound")

    assert titles(chat) == ["Cats"]


def test_a_post_with_a_missing_item_is_kept_as_briefly_as_a_refusal(bot, site):
    missing = site.video("Last").fail(404)
    post = site.post("Trip", site.video("First"), missing)
    assert len(videos(ask(bot, post))) == 1

    missing.fail(404, times=0)
    assert len(videos(ask(bot, post))) == 1
    bot.skip(minutes=6)
    assert len(videos(ask(bot, post))) == 2


@pytest.mark.parametrize(("refused", "other"), [("?utm_source=x", ""), ("", "?t=65")])
def test_a_refusal_binds_only_its_own_spelling(bot, site, refused, other):
    video = site.video("Cats").fail(404, times=1)

    assert "not found" in only_text(ask(bot, video.url + refused))
    assert titles(ask(bot, video.url + other)) == ["Cats"]


def test_everyday_requests_store_nothing_but_format_1(bot, backend, site):
    video = site.video("Cats")
    for link in (video, site.redirect(video), site.status(404), site.post("Trip", video, video)):
        ask(bot, link)
        ask_in_group(bot, link)

    assert {json.loads(item["body"]["S"])["v"] for item in backend.items()} == {1}
