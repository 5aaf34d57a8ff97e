from tests.support.chats import ask, methods, uploads, videos


def contents(*links):
    return [next(iter(link.files.values())) for link in links]


def arrived(chat):
    return [video.path.read_bytes() for video in videos(chat)]


def test_a_post_arrives_as_one_album_in_order_and_is_uploaded_once(bot, site):
    items = [site.video(name) for name in "cab"]
    post = site.post("Holiday", *items)
    first, second = ask(bot, post), ask(bot, post)

    assert arrived(first) == arrived(second) == contents(*items)
    assert [video.text for video in first.bot_messages()] == ["Holiday", "", ""]
    assert (methods(second), uploads(second)) == (["sendMediaGroup"], [])


def test_past_ten_videos_the_caption_says_what_was_left_out(bot, site):
    items = [site.video(str(number)) for number in range(12)]
    chat = ask(bot, site.post("Many", *items))

    assert arrived(chat) == contents(*items[:10])
    assert "past the first ten: 2" in videos(chat)[0].text


def test_a_broken_item_loses_no_other(bot, site):
    first, last = site.video("First"), site.video("Last")
    chat = ask(bot, site.post("Holiday", first, site.status(404), last))

    assert arrived(chat) == contents(first, last)
    assert "couldn't get: 1" in videos(chat)[0].text


def test_a_post_with_a_passing_gap_is_not_cached(bot, site):
    first, last = site.video("First"), site.video("Last").fail(503)
    post = site.post("Holiday", first, last)
    assert arrived(ask(bot, post)) == contents(first)

    last.fail(503, times=0)
    assert arrived(ask(bot, post)) == contents(first, last)
