import pytest

from tests.support.chats import ask, ask_in_group, only_text, played, titles
from tests.support.stand_ins.instagram import SESSION, Instagram

VIDEO = [("video", "h264+aac", 2)]
RULING = {
    "status": "fail",
    "title": "This content may be inappropriate",
    "description": "It's unavailable for certain audiences.",
}


@pytest.fixture
def instagram(web):
    return Instagram(web)


def test_a_shared_reel_plays_and_its_other_spellings_cost_no_request(bot, web, instagram):
    reel = instagram.reel("Surf")
    chat = ask(bot, reel.share_url)
    requests = len(web.requests)
    others = [f"instagram.com/p/{reel.code}", f"https://www.ddinstagram.com/reels/{reel.code}/"]

    assert (played(chat), titles(chat)) == (VIDEO, ["Surf"])
    assert [titles(ask(bot, link)) for link in others] == [["Surf"]] * 2
    assert len(web.requests) == requests


def test_a_short_link_that_redirects_no_browser_plays(bot, instagram):
    assert played(ask(bot, instagram.reel().short_url)) == VIDEO


def test_a_carousel_gives_its_videos_or_the_one_that_the_link_names(bot, instagram):
    post = instagram.carousel(2, None, 3)

    assert [seconds for *_, seconds in played(ask(bot, post))] == [2, 3]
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
