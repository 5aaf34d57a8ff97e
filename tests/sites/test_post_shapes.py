"""The less common forms of the sites' answers. Only the extractor runs, and not the whole bot."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import samples
from tests.support.sessions import fetch, resolve
from tests.support.stand_ins import films
from tests.support.stand_ins.bluesky import Bluesky
from tests.support.stand_ins.instagram import Instagram
from tests.support.stand_ins.pinterest import Pinterest
from tests.support.stand_ins.reddit import Reddit
from tests.support.stand_ins.tiktok import TikTok
from tests.support.stand_ins.x import X

WIDTH = 120


@pytest.fixture
def session(extractor, tmp_path):
    deadline = datetime.now(UTC) + timedelta(minutes=1)
    return lambda post: extractor.session(post.url, rules=(), folder=tmp_path, deadline=deadline)


def instagram_photo_with_one_address(web):
    instagram = Instagram(web)
    photo = instagram.photo(WIDTH)
    url = photo.pop("image_versions2")["candidates"][0]["url"]
    return instagram.post(photo | {"display_uri": url})


def instagram_photo_with_a_wider_square_cut(web):
    instagram = Instagram(web)
    photo = instagram.photo(WIDTH) | {"original_width": WIDTH, "original_height": films.HEIGHT}
    whole, cut = photo["image_versions2"]["candidates"]
    whole |= {"width": WIDTH, "height": films.HEIGHT}
    cut |= {"width": 150, "height": 150}
    return instagram.post(photo)


def retweet(web):
    x = X(web)
    tweet, original = x.tweet("RT @ann: Lunch"), x.tweet("Lunch", x.photo(WIDTH))
    tweet.result["legacy"]["retweeted_status_result"] = {"result": original.result}
    return tweet


def tweet_with_limits_and_an_articles_card(web):
    x = X(web)
    tweet = x.tweet("Lunch", x.photo(WIDTH))
    card = {"legacy": {"name": "summary_large_image", "binding_values": [{"key": "title"}]}}
    limited = {"__typename": "TweetWithVisibilityResults", "tweet": tweet.result | {"card": card}}
    tweet.result = limited
    return tweet


def story_pin_of_one_page_with_no_domain(web):
    pinterest = Pinterest(web)
    pin = pinterest.story(pinterest.image_block(WIDTH))
    pin.data |= {"images": None, "domain": None}
    return pin


def gallery_that_states_no_order(web):
    reddit = Reddit(web)
    post = reddit.gallery(reddit.photo(WIDTH))
    del post.data["gallery_data"]
    return post


def bluesky_gallery(web):
    return Bluesky(web).pictures(WIDTH, key="items")


def slideshow_in_the_apps_words(web):
    post = TikTok(web).slideshow(WIDTH)
    image = {"display_image": {"url_list": [post.mirrors[0][0].url]}}
    del post.item["imagePost"]
    post.item["image_post_info"] = {"images": [image]}
    return post


@pytest.mark.parametrize(
    "publish",
    [
        instagram_photo_with_one_address,
        instagram_photo_with_a_wider_square_cut,
        retweet,
        tweet_with_limits_and_an_articles_card,
        story_pin_of_one_page_with_no_domain,
        gallery_that_states_no_order,
        bluesky_gallery,
        slideshow_in_the_apps_words,
    ],
)
def test_the_original_photo_and_the_author_are_found(web, session, publish):
    with session(publish(web)) as opened:
        post = resolve(opened)
        fetched = fetch(opened).sources[0].read_bytes()

    assert ([it.is_photo for it in post.items], post.broken_profiles) == ([True], ())
    assert post.author in ("Ann (@ann)", "u/ann", "@ann.bsky.social")
    assert fetched == films.jpeg(WIDTH)


def test_only_a_mirror_is_as_good_as_the_original_whatever_sides_are_stated(web, session):
    encoded, mirrored = Bluesky(web).pictures(WIDTH), TikTok(web).slideshow(WIDTH)
    encoded.view["embed"]["images"][0]["aspectRatio"] = {"width": WIDTH, "height": films.HEIGHT}
    encoded.uploads[0].fail(404)
    mirrored.mirrors[0][0].fail(404)

    for post, is_fallback in ((encoded, True), (mirrored, False)):
        with session(post) as opened:
            resolve(opened)
            assert fetch(opened).is_fallback is is_fallback


def test_a_bluesky_posts_gif_comes_before_the_quoted_pictures(web, session):
    bluesky, gif = Bluesky(web), web.file("https://media.tenor.com/a.gif", samples.picture("gif"))
    post = bluesky.quote(bluesky.pictures(WIDTH), widths=[WIDTH])
    post.view["embed"]["media"] = {"external": {"uri": f"{gif.url}?hh=48&ww=64"}}

    with session(post) as opened:
        items = resolve(opened).items

    assert [(it.is_photo, it.failure) for it in items] == [(False, None), (True, None)]


@pytest.mark.parametrize(("of_post", "of_author"), [("nudity", "spam"), ("spam", "porn")])
def test_a_bluesky_post_is_adult_by_its_own_label_or_its_authors(web, session, of_post, of_author):
    post = Bluesky(web).pictures(WIDTH, labels=[of_post])
    post.view["author"]["labels"] = [{"val": of_author}]

    with session(post) as opened:
        assert resolve(opened).is_adult


def test_a_reddit_posts_gif_may_prove_to_be_its_photo(web, session):
    with session(Reddit(web).gif()) as opened:
        post = resolve(opened)

    assert (post.may_be_photo, post.is_image_link) == (True, False)
