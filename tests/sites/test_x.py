import pytest

from tests.support.chats import ask, ask_in_group, only_text, played, titles, uploads, videos
from tests.support.stand_ins.web import as_json
from tests.support.stand_ins.x import SESSION, X
from tests.support.stand_ins.youtube import YouTube

VIDEO = [("video", "h264+aac", 2)]


@pytest.fixture
def x(web):
    return X(web)


def test_a_shared_tweet_plays_and_no_mirror_is_asked(bot, web, x):
    tweet = x.tweet("Look", x.video())
    chat = ask(bot, tweet.share_url.replace("x.com", "d.fxtwitter.com"))
    requests = len(web.requests)

    assert (played(chat), titles(chat)) == (VIDEO, ["Ann - Look"])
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

    assert titles(first) + titles(second) == ["Ann - Rude remark", "Ann - Original"]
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


def test_a_photo_tweet_is_not_a_video(bot, x):
    assert "not a video" in only_text(ask(bot, x.tweet("Lunch", x.photo())))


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
