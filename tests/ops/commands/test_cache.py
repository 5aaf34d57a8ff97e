"""`clipferry cache`: a video is taken down under every spelling, and no other with it."""

from datetime import UTC, datetime

import pytest

from clipferry.adapters.formats import encode
from clipferry.domain.media.bars import MAX_BARS, MAX_FINGERPRINTS, Bars, link_fingerprints
from clipferry_ops.cache.bars import new_bar, with_bars
from clipferry_ops.errors import CommandFailed
from tests.support.chats import ask, only_text, seen, titles, uploads
from tests.support.operator import operator_of, store_as_format_1

TAKEN_DOWN = "has taken that video down"


@pytest.fixture
def operator(bot, tmp_path):
    bot.backend.empty_bucket()
    with operator_of(bot, tmp_path) as operator:
        yield operator


def held(bot):
    """The keys of all cache entries, file_ids and objects."""
    backend = bot.backend
    objects = backend.aws.client("s3").list_objects_v2(Bucket=backend.bucket).get("Contents", [])
    keys = {it["pk"]["S"] for it in backend.items()}
    entries = {it for it in keys if it.startswith(("link#", "blob#", "upload#"))}
    return entries | {it["Key"] for it in objects}


@pytest.mark.parametrize("age", ["new", "format 1", "forgotten"])
def test_remove_takes_every_variant_under_every_link_and_nothing_else(bot, site, operator, age):
    ask(bot, site.video("Dogs"))
    others, video = held(bot), site.video("Cats")
    short, chat = site.redirect(video), bot.telegram.private_chat()
    for text in (
        f"{video.url}?utm_source=x",
        short.url,
        f"/audio {short.url}",
        f"{video.url} 0:00-0:01",
    ):
        chat.send(text)
        bot.run()
    if age == "format 1":
        store_as_format_1(bot)
    if age == "forgotten":
        chat.send("/forget")
        bot.run()

    before = held(bot)
    shown = operator.data("cache", "show", video.url)
    assert held(bot) == before
    assert [it["files"][0]["kind"] for it in shown["variants"]] == ["video", "audio", "video"]
    assert all(it["is_cached"] and it["file_ids"] == 1 for it in shown["variants"])
    assert (short.url in shown["links"]) is (age != "forgotten")

    assert "files in S3 3" in operator.run("cache", "remove", f"<{video.url}>")
    assert held(bot) == others
    assert "Nothing is held" in operator.run("cache", "remove", video.url)
    assert len(uploads(ask(bot, video))) == 1


def test_a_link_that_nobody_has_sent_is_resolved_to_find_its_video(bot, site, operator):
    ask(bot, video := site.video("Cats"))

    assert operator.data("cache", "remove", site.redirect(video).url)["file_ids"] == 1
    assert held(bot) == set()


def test_a_bar_holds_for_every_link_and_variant_until_it_is_lifted(bot, site, operator):
    ask(bot, video := site.video("Cats"))
    assert operator.data("cache", "remove", video.url, "--bar")["is_barred"]
    downloads = video.downloads
    bot.skip(days=400)

    for text in (video.url, f"/audio {video.url}", f"/verbose {video.url}?utm_source=x"):
        assert any(TAKEN_DOWN in words for _, words in seen(ask(bot, text)))
    assert video.downloads == downloads
    assert TAKEN_DOWN in only_text(ask(bot, f"/file {site.redirect(video).url}"))
    assert not any(it.startswith(("blob", "upload")) for it in held(bot))
    assert titles(ask(bot, site.video("Dogs"))) == ["Dogs"]

    assert [it["link"] for it in operator.data("cache", "bars")] == [video.url]
    operator.run("cache", "unbar", video.url)
    assert titles(ask(bot, video)) == ["Cats"]
    assert "not barred" in operator.run("cache", "unbar", video.url, exits=1)


def test_a_bar_stops_the_same_bytes_from_another_address(bot, site, operator):
    video = site.video("Cats")
    ask(bot, video)
    operator.run("cache", "remove", video.url, "--bar")

    assert TAKEN_DOWN in only_text(ask(bot, f"{video.url}?again=1"))
    assert TAKEN_DOWN in only_text(ask(bot, site.post("Both", site.video("Dogs"), video)))


def test_a_bar_holds_inline_for_what_is_still_cached(bot, telegram, site, operator):
    """So it is after a restore, or a removal that was cut short."""
    ask(bot, video := site.video("Cats"))
    bot.worker.table.save(Bars().adding(new_bar(video.url, link_fingerprints(video.url))))

    query = telegram.group().inline_query(video.url)
    bot.run()

    assert query.wait_for_results() == []


def test_a_bar_stops_a_video_that_is_already_on_its_way(bot, telegram, site, operator):
    chat, video = telegram.private_chat(), site.video("Cats")
    chat.send(video.url)
    bot.run("updates", "downloads")
    operator.run("cache", "remove", video.url, "--bar")
    bot.run()

    assert TAKEN_DOWN in only_text(chat)
    assert held(bot) == set()


def test_a_bar_does_not_spread_through_a_link_that_has_led_to_two_videos(bot, site, operator):
    cats, dogs = site.video("Cats"), site.video("Dogs")
    short = site.redirect(cats)
    ask(bot, short)
    short.location = dogs.url
    ask(bot, f"/file {short.url}")

    operator.run("cache", "remove", cats.url, "--bar")

    assert titles(ask(bot, dogs)) == ["Dogs"]


def test_a_link_that_its_site_refuses_is_barred_all_the_same(bot, site, operator):
    gone = site.status(404)

    assert "may have been missed" in operator.run("cache", "remove", gone.url, "--bar", exits=3)
    assert TAKEN_DOWN in only_text(ask(bot, gone))


@pytest.mark.parametrize("typed", ["", "1a2b3c4d", "my video.mp4", "ftp://example.com/a"])
def test_what_is_no_link_is_refused(operator, typed):
    assert "no web link" in operator.run("cache", "remove", typed, "--bar", exits=1)


def test_the_most_bars_fit_in_one_item_and_one_more_is_refused():
    each, link = MAX_FINGERPRINTS // MAX_BARS, "https://example.com/" + '"я' * 500
    bars = [new_bar(link, (f"{n:08}{m:08}" for m in range(each))) for n in range(MAX_BARS + 1)]
    full = Bars(videos=tuple(it.but(at=datetime.max.replace(tzinfo=UTC)) for it in bars[1:]))

    assert len(encode(full)) < 400_000
    with pytest.raises(CommandFailed, match="At most 1,000 videos"):
        with_bars(full, bars[:1])
