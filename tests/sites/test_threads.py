import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, ask_in_group, only_text, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.threads import Threads

ANN = "@ann.lee\n"


@pytest.fixture
def threads(web):
    return Threads(web)


@pytest.mark.parametrize("domain", ["threads.com", "threads.net"])
def test_a_shared_video_plays_under_the_posts_text(bot, threads, measured, domain):
    chat = ask(bot, threads.video("Sun & sea").share_url.replace("threads.com", domain))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], [f"{ANN}Sun & sea"])
    assert measured("ProfileBroken", site="threads.com") == []


def test_a_group_gets_a_posts_picture_and_not_its_authors(bot, threads):
    group = ask_in_group(bot, threads.picture().share_url)

    assert (shown(group), caption(group)) == ([films.WIDTH], f"{ANN}Lunch")


def test_a_reply_gives_its_own_mixed_carousel_and_words(bot, threads):
    media = (threads.photo_tag(110), threads.video_tag(3), threads.photo_tag(100))
    chat = ask(bot, threads.post("One\nTwo", *media, author="bob", answering=threads.video()))

    assert (shown(chat), caption(chat)) == ([110, "video 3", 100], "@bob\nOne\nTwo")


def test_a_quote_gives_the_quoted_picture_under_the_quoting_posts_words(bot, threads):
    chat = ask(bot, threads.post("Look", author="bob", quoting=threads.picture()))

    assert (shown(chat), caption(chat)) == ([films.WIDTH], "@bob\nLook")


def test_neither_a_links_preview_nor_the_answered_posts_video_is_a_posts_own(bot, threads):
    post = threads.post("Read", below=threads.link_preview(), answering=threads.video())

    assert "not a video" in only_text(ask(bot, post))
