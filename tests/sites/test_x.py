import struct

import pytest

from tests.support import samples
from tests.support.albums import caption, shown
from tests.support.chats import ask, ask_in_group, only_text, played, titles, uploads, videos
from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json
from tests.support.stand_ins.x import SESSION, X
from tests.support.stand_ins.youtube import YouTube

VIDEO = [("video", "h264+aac", 2)]

ANN = "Ann (@ann)\n"


@pytest.fixture
def x(web):
    return X(web)


def test_a_shared_tweet_plays_and_no_mirror_is_asked(bot, web, x):
    tweet = x.tweet("Look", x.video())
    chat = ask(bot, tweet.share_url.replace("x.com", "d.fxtwitter.com"))
    requests = len(web.requests)

    assert (played(chat), titles(chat)) == (VIDEO, [f"{ANN}Look"])
    assert played(ask(bot, tweet.share_url)) == VIDEO
    assert (len(web.requests), web.asked(".*fxtwitter.*")) == (requests, [])


def test_a_short_link_stops_at_the_tweet(bot, web, x):
    link = web.redirect("https://t.co/Ab1", x.tweet("Look", x.video()).url)

    assert played(ask(bot, link)) == VIDEO
    assert web.asked(r"x\.com/ann/.*") == []


@pytest.mark.parametrize("ending", ["", "/photo/1"])
def test_a_gif_loops(bot, x, ending):
    assert played(ask(bot, x.tweet("Wave", x.gif()).url + ending)) == [("animation", "h264", 2)]


def test_a_quote_has_the_quoted_tweets_rating_and_lends_it_no_words(bot, x):
    tweet = x.tweet("Original", x.video(), is_sensitive=True)
    quote = x.tweet("Rude remark", quoting=tweet)
    first, second = ask(bot, quote), ask(bot, tweet)

    assert titles(first) + titles(second) == [f"{ANN}Rude remark", f"{ANN}Original"]
    assert videos(second)[0].payload["video"]["file_name"] == "Original.mp4"
    assert len(uploads(first, second)) == 1
    for link in (tweet, quote):
        assert "adult content" in only_text(ask_in_group(bot, link))


def test_a_sensitive_tweet_rates_only_its_own_link_to_a_video(bot, web, x):
    video = YouTube(web).video("Cats")

    tweet = x.tweet("Look", link=video.share_url, is_sensitive=True)

    assert "adult content" in only_text(ask_in_group(bot, tweet))
    assert titles(ask_in_group(bot, video)) == ["Cats"]


@pytest.mark.parametrize("result", [{}, {"result": {"__typename": "TweetTombstone"}}])
def test_a_tweet_with_no_body_wants_a_login(bot, x, log_in, measured, result):
    tweet = x.tweet("Look", x.video())
    tweet.for_guests = {"data": {"tweetResult": result}}

    assert "wants a login" in only_text(ask(bot, tweet))
    assert measured("SiteBlocked", site="x.com") == [1]
    log_in("x.com", "auth_token", SESSION, shares_login=True)
    assert played(ask(bot, tweet)) == VIDEO


def test_a_text_tweet_is_not_a_video(bot, x):
    assert "not a video" in only_text(ask(bot, x.tweet("Lunch")))


@pytest.mark.parametrize(
    "answer",
    [
        {"errors": [{"message": "_Missing: No status found with that ID."}]},
        {"data": {"tweetResult": {"result": {"tombstone": {"text": {"text": "It was deleted"}}}}}},
    ],
)
def test_a_deleted_tweet_is_removed(bot, x, answer):
    tweet = x.tweet("Gone")
    tweet.for_guests = answer

    assert "has been removed" in only_text(ask(bot, tweet))


def test_two_gifs_from_the_syndication_api_are_kept_apart(bot, web, x):
    gifs = [{key: it for key, it in x.gif(n).items() if key != "id_str"} for n in (2, 3)]
    web.on(r"x\.com/i/api/graphql/.*", lambda _: as_json({}, 429))
    web.on(
        r"cdn\.syndication\.twimg\.com/.*", lambda _: as_json({"text": "Two", "mediaDetails": gifs})
    )
    chats = [ask(bot, f"https://x.com/ann/status/7/photo/{n}") for n in (1, 2)]

    assert list(map(played, chats)) == [[("animation", "h264", seconds)] for seconds in (2, 3)]


def test_a_tweets_file_has_one_name_whoever_asks_first(bot, x):
    (video,) = videos(ask(bot, x.tweet("Original https://t.co/a", x.video())))

    assert video.payload["video"]["file_name"] == "Original.mp4"


def test_a_mixed_tweet_arrives_in_order_and_a_link_can_name_one_item(bot, x):
    tweet = x.tweet("Day out", x.photo(100), x.video(), x.photo(110), x.gif(3))

    assert shown(ask(bot, tweet)) == [100, "video 2", 110, "animation 3"]
    assert shown(ask(bot, f"{tweet.url}/photo/3")) == [110]


def test_a_photo_whose_original_is_refused_arrives_as_the_given_copy(bot, x):
    photo = x.photo()
    x.originals[photo["id_str"]].fail(404)

    assert shown(ask(bot, x.tweet("Lunch", photo))) == [films.SMALL_COPY]


def test_a_quoted_photo_keeps_its_rating_and_each_link_its_own_words(bot, x):
    tweet = x.tweet("Original", x.photo(100), is_sensitive=True)
    quote = x.tweet("Rude remark", quoting=tweet)
    first, second = ask(bot, quote), ask(bot, tweet)

    assert (shown(first), shown(second)) == ([100], [100])
    assert [caption(first), caption(second)] == [f"{ANN}Rude remark", f"{ANN}Original"]
    assert "adult content" in only_text(ask_in_group(bot, quote))


def test_the_syndication_api_gives_a_tweets_photos_and_then_the_quoted_ones(bot, x):
    quoted = x.tweet("Original", x.video(), x.photo(120))
    x.syndicate(tweet := x.tweet("Mine", x.photo(100), x.photo(110), quoting=quoted))
    chat = ask(bot, tweet)

    assert (shown(chat), caption(chat)) == ([100, 110, "video 2", 120], f"{ANN}Mine")
    assert shown(ask(bot, f"{tweet.url}/photo/2")) == [110]


def test_a_tweet_with_a_photo_and_a_link_has_the_link_written_out_and_not_followed(bot, web, x):
    link = "https://news.example/a"
    chat = ask(bot, x.tweet("Salt & <pepper>\nhttps://t.co/Link1", x.photo(100), link=link))

    assert (shown(chat), caption(chat)) == ([100], f"{ANN}Salt & <pepper>\n{link}")
    assert web.asked(r"news\.example/.*") == []


def test_a_long_tweet_has_its_whole_text_under_an_author_in_the_newer_form(bot, x):
    tweet = x.tweet("It begins…", x.photo())
    tweet.result["note_tweet"] = {"note_tweet_results": {"result": {"text": "It begins and ends"}}}
    user = {"core": {"name": "Bob", "screen_name": "bob"}, "legacy": {}}
    tweet.result["core"]["user_results"]["result"] = user

    assert caption(ask(bot, tweet)) == "Bob (@bob)\nIt begins and ends"


def test_a_protected_accounts_photo_is_for_the_operator_alone(bot, x, log_in):
    tweet = x.tweet("Secret", x.photo())
    tweet.result["core"]["user_results"]["result"]["privacy"] = {"protected": True}
    tweet.for_guests = {"data": {"tweetResult": {}}}
    log_in("x.com", "auth_token", SESSION, shares_login=True)

    assert "only this bot's operator" in only_text(ask(bot, tweet))


def test_a_still_gif_is_a_tweets_photo_and_stays_an_image_link_by_itself(bot, web, x):
    gif = web.file("https://news.example/a.gif", samples.picture("gif"))

    assert shown(ask_in_group(bot, x.tweet("Look", link=gif.url))) == [64]
    assert ask_in_group(bot, gif).bot_messages() == []


def test_a_linked_file_comes_before_the_quoted_photos(bot, web, x):
    link = web.file("https://news.example/a.mp4", films.mp4()).url
    tweet = x.tweet("Look", link=link, quoting=x.tweet("Lunch", x.photo(100)))

    assert shown(ask(bot, tweet)) == ["video 2", 100]


def test_what_a_photo_cannot_give_comes_from_the_tweets_link(bot, web, x):
    tweet = x.tweet("Listen", x.photo(), link=web.file("https://news.example/a", films.mp4()).url)

    assert shown(ask(bot, f"/audio {tweet.url}")) == ["audio 2"]


def test_an_original_that_proves_unusable_gives_way_to_the_copy(bot, x):
    whole = films.jpeg()
    sides = whole.index(b"\xff\xc0") + 5
    huge = whole[:sides] + struct.pack(">HH", 7000, 9000) + whole[sides + 4 :]
    photos = [x.photo() for _ in range(3)]
    for photo, content in zip(photos, (huge, whole[:-100], b'{"error": 1}'), strict=True):
        x.originals[photo["id_str"]].content = content
    chat = ask(bot, x.tweet("Lunch", *photos))

    assert shown(chat) == [films.SMALL_COPY] * 3
    assert "reduced" in caption(chat)
