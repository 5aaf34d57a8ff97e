"""What holds for videos in a chat holds for a post's photos too."""

import pytest

from tests.support.albums import shown
from tests.support.chats import ask, ask_in_group, press, seen
from tests.support.stand_ins import films
from tests.support.stand_ins.x import X

PHOTO = films.WIDTH


@pytest.fixture
def x(web):
    return X(web)


def test_a_group_without_photos_gets_a_mixed_posts_videos(bot, telegram, x):
    mixed, photos = x.tweet("Mixed", x.gif(), x.photo(), x.video()), x.tweet("Photo", x.photo())
    switched_off, denied = ask_in_group(bot, "/settings"), telegram.group()
    (menu,) = switched_off.bot_messages()
    press(bot, switched_off, menu, "Photos: on")
    bot.run()
    switched_off.delete(menu)
    denied.deny("photo")
    for group, post in ((switched_off, photos), (switched_off, mixed), (denied, mixed)):
        group.send(post.url)
        bot.run()

    assert shown(switched_off) == shown(denied) == ["animation 2", "video 2"]
    assert "Photos left out: 1" in seen(switched_off)[0][1]


def test_a_spoiler_outlasts_a_reply_and_delete_takes_the_whole_post(bot, telegram, x):
    group, url = telegram.group(), x.tweet("Twist", x.photo(), x.photo(), x.gif()).url
    group.send(url, entities=[{"type": "spoiler", "offset": 0, "length": len(url)}])
    bot.run()
    first = group.bot_messages()
    group.send("/video", reply_to=first[1])
    bot.run()
    assert [it.payload.get("has_media_spoiler") for it in group.bot_messages()] == [True] * 6

    group.send("/delete", reply_to=first[2])
    bot.run()
    assert shown(group) == [PHOTO, PHOTO, "animation 2"]
    assert [it for it in first if it in group.messages()] == []


def test_a_known_album_is_offered_inline_and_ignored_when_it_comes_back(bot, telegram, web, x):
    tweet, group = x.tweet("Look", x.photo(), x.video()), telegram.group()
    web.redirect("https://t.co/Look", tweet.url)
    photos = [ask(bot, url).bot_messages()[0] for url in (tweet.url, "https://t.co/Look")]
    query = group.inline_query(tweet.url)
    bot.run()
    query.choose()
    for photo in photos:
        group.forward(photo, sender="dropped")
    bot.run()

    assert [it.kind for it in group.messages()] == ["photo"] * 3
