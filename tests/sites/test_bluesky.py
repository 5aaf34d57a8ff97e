import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.bluesky import Bluesky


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

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Waves"])


def test_a_quote_gives_the_quoted_video_under_its_own_title(bot, bluesky):
    chat = ask(bot, bluesky.quote(bluesky.video("Waves"), "Look at this"))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Waves"])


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
