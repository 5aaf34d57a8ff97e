import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.bluesky import Bluesky
from tests.support.stand_ins.web import html

ANN = "@ann.bsky.social\n"


@pytest.fixture
def bluesky(web):
    return Bluesky(web)


def ask_in_a_group(bot, post):
    group = bot.telegram.group()
    group.send(post.url)
    bot.run()
    return group


def test_a_shared_video_plays(bot, bluesky):
    chat = ask(bot, bluesky.video("Waves"))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], [f"{ANN}Waves"])


def test_a_quote_gives_the_quoted_video_under_the_quoting_posts_words(bot, bluesky):
    chat = ask(bot, bluesky.quote(bluesky.video("Waves"), "Look at this"))

    assert (played(chat), titles(chat)) == (
        [("video", "h264+aac", 2)],
        ["@bob.bsky.social\nLook at this"],
    )


def test_a_group_is_refused_a_video_with_an_adult_label_and_a_quote_of_it(bot, bluesky):
    video = bluesky.video(labels=["porn"])
    quote = bluesky.quote(video)

    assert played(ask(bot, quote)) == [("video", "h264+aac", 2)]
    assert "adult content" in only_text(ask_in_a_group(bot, video))
    assert "adult content" in only_text(ask_in_a_group(bot, quote))


def test_two_authors_posts_with_one_id_each_give_their_own_video(bot, bluesky):
    anns = bluesky.video(seconds=2, author="ann")
    bobs = bluesky.video(seconds=3, author="bob", post_id=anns.id)

    assert played(ask(bot, bobs)) == [("video", "h264+aac", 3)]
    assert played(ask(bot, anns)) == [("video", "h264+aac", 2)]


def test_pictures_arrive_as_they_were_posted_or_else_as_the_sites_copies(bot, bluesky):
    post = bluesky.pictures(110, 100, 120, text="Coast\nroad")
    post.uploads[2].fail(404)
    chat = ask(bot, post)

    assert shown(chat) == [110, 100, films.SMALL_COPY]
    assert caption(chat).startswith(f"{ANN}Coast\nroad")


def test_a_quotes_own_pictures_come_before_the_quoted_video(bot, bluesky):
    assert shown(ask(bot, bluesky.quote(bluesky.video(), widths=[100]))) == [100, "video 2"]


def test_quoted_pictures_keep_their_adult_label(bot, bluesky):
    quote = bluesky.quote(bluesky.pictures(100, labels=["sexual"]))

    assert shown(ask(bot, quote)) == [100]
    assert "adult content" in only_text(ask_in_a_group(bot, quote))


def test_a_cards_thumbnail_is_no_photo(bot, web, bluesky):
    article = web.at("https://news.example/a", lambda _: html("Words"))

    assert "not a video" in only_text(ask(bot, bluesky.card(article)))
