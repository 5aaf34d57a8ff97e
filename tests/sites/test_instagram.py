import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, ask_in_group, only_text, played, titles, uploads
from tests.support.stand_ins import films
from tests.support.stand_ins.instagram import SESSION, Instagram

VIDEO = [("video", "h264+aac", 2)]
RULING = {
    "status": "fail",
    "title": "This content may be inappropriate",
    "description": "It's unavailable for certain audiences.",
}

ANN = "Ann (@ann)\n"


@pytest.fixture
def instagram(web):
    return Instagram(web)


def test_a_shared_reel_plays_and_its_other_spellings_cost_no_request(bot, web, instagram):
    reel = instagram.reel("Surf")
    chat = ask(bot, reel.share_url)
    requests = len(web.requests)
    others = [f"instagram.com/p/{reel.code}", f"https://www.ddinstagram.com/reels/{reel.code}/"]

    assert (played(chat), titles(chat)) == (VIDEO, [f"{ANN}Surf"])
    assert [titles(ask(bot, link)) for link in others] == [[f"{ANN}Surf"]] * 2
    assert len(web.requests) == requests


def test_a_short_link_that_redirects_no_browser_plays(bot, instagram):
    assert played(ask(bot, instagram.reel().short_url)) == VIDEO


def test_a_carousel_gives_its_items_or_the_one_that_the_link_names(bot, instagram):
    post = instagram.carousel(2, None, 3)

    assert shown(ask(bot, post)) == ["video 2", films.WIDTH, "video 3"]
    assert shown(ask(bot, f"{post.url}?img_index=2")) == [films.WIDTH]
    assert [seconds for *_, seconds in played(ask(bot, f"{post.url}?igsh=1&img_index=3"))] == [3]


@pytest.mark.parametrize("wall", ["login page", "429 on the login page", "ruling", "short link"])
def test_a_wall_is_a_block_which_the_operators_cookies_lift(
    bot, web, instagram, log_in, measured, wall
):
    reel = instagram.reel()
    instagram.admits_guests = wall == "ruling"
    instagram.login_page_status = 429 if "429" in wall else 200
    reel.ruling = RULING if wall == "ruling" else reel.ruling
    web.redirect(reel.short_url, f"/accounts/login/?next=/reel/{reel.code}/")
    link = reel.short_url if wall == "short link" else reel.url

    assert "wants a login" in only_text(ask(bot, link))
    assert measured("SiteBlocked", site="instagram.com") == [1]
    log_in("instagram.com", "sessionid", SESSION)
    assert played(ask(bot, link)) == VIDEO


def test_a_story_wants_a_login(bot, instagram):
    assert "wants a login" in only_text(ask(bot, "https://www.instagram.com/stories/ann/32/"))


@pytest.mark.parametrize("shares_login", [False, True])
def test_a_private_accounts_reel_is_for_the_operator_alone(
    bot, telegram, instagram, log_in, shares_login
):
    admin, reel = telegram.private_chat(), instagram.reel(is_private=True)
    log_in("instagram.com", "sessionid", SESSION, admin=admin.id, shares_login=shares_login)
    admin.send(reel.url)
    bot.run()

    assert played(admin) == VIDEO
    assert "only this bot's operator" in only_text(ask(bot, reel))


def test_a_reel_that_does_not_say_who_may_see_it_is_not_given_out(bot, instagram, log_in):
    reel, instagram.admits_guests = instagram.reel(is_private=None), False
    log_in("instagram.com", "sessionid", SESSION)

    assert "only this bot's operator" in only_text(ask(bot, reel))


def test_what_a_guest_is_too_young_for_is_adult(bot, instagram, log_in):
    reel, instagram.admits_guests = instagram.reel(), False
    reel.ruling = RULING | {"title": "Restricted Video", "description": "You must be 18 or over"}
    log_in("instagram.com", "sessionid", SESSION)

    assert "adult content" in only_text(ask_in_group(bot, reel))
    assert played(ask(bot, reel)) == VIDEO


def test_a_carousel_of_twenty_arrives_whole_and_is_sent_again_by_file_id(bot, web, instagram):
    *widths, _ = films.PHOTO_WIDTHS
    post = instagram.post(instagram.video(), *map(instagram.photo, widths))
    first = ask(bot, post)
    requests = len(web.requests)
    second = ask_in_group(bot, post.share_url)

    assert shown(first) == shown(second) == ["video 2", *widths]
    assert caption(first) == f"{ANN}Trip"
    assert (uploads(second), len(web.requests)) == ([], requests)


def test_a_members_answer_gives_the_largest_copy_wherever_it_is_listed(bot, instagram, log_in):
    photo, instagram.admits_guests = instagram.photo(180), False
    large, small = photo["image_versions2"]["candidates"]
    sized = [small | {"width": 50, "height": 50}, large | {"width": 180, "height": 90}]
    photo["image_versions2"]["candidates"] = sized
    log_in("instagram.com", "sessionid", SESSION)

    assert shown(ask(bot, instagram.post(photo))) == [180]


def test_a_private_accounts_photo_is_for_the_operator_alone(bot, instagram, log_in):
    post = instagram.post(instagram.photo(), is_private=True)
    log_in("instagram.com", "sessionid", SESSION, shares_login=True)

    assert "only this bot's operator" in only_text(ask(bot, post))


def test_a_link_to_a_storys_photo_gives_that_photo(bot, instagram, log_in):
    _, link = instagram.story(instagram.video(), instagram.photo(110))
    log_in("instagram.com", "sessionid", SESSION)
    chat = ask(bot, link)

    assert (shown(chat), caption(chat).splitlines()[0]) == ([110], "@ann")


def test_the_cover_of_a_withheld_video_is_no_photo(bot, instagram):
    post = instagram.post(instagram.video() | {"video_versions": None})

    assert ask(bot, post).bot_messages()[0].kind == "text"
