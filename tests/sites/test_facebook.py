import pytest

from tests.support.chats import ask, only_text, played, titles
from tests.support.stand_ins.facebook import Facebook


@pytest.fixture
def facebook(web):
    return Facebook(web)


def assert_wants_a_login(chat, measured):
    assert "refuses this bot, or wants a login" in only_text(chat)
    assert (measured("SiteBlocked", site="facebook.com"), measured("ExtractorBroken")) == ([1], [])


@pytest.mark.parametrize(
    ("kind", "link"), [("video", "share_url"), ("reel", "share_url"), ("video", "short_url")]
)
def test_a_shared_video_plays(bot, facebook, kind, link):
    post = getattr(facebook, kind)("Harbour")

    chat = ask(bot, getattr(post, link))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Harbour"])


def test_a_share_link_that_leads_to_the_login_page_wants_a_login(bot, facebook, measured):
    link = facebook.send_to_login(facebook.video().share_url)

    assert_wants_a_login(ask(bot, link), measured)


def test_a_login_page_that_leads_back_to_the_share_link_wants_a_login(bot, facebook, measured):
    link = facebook.video().share_url
    facebook.send_to_login(link, then=link)

    assert_wants_a_login(ask(bot, link), measured)


def test_a_public_video_that_the_login_page_names_plays(bot, facebook):
    video = facebook.video("Harbour")

    chat = ask(bot, facebook.send_to_login(video.share_url, then=video.url))

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], ["Harbour"])


def test_a_page_that_shows_a_guest_no_video_wants_a_login(bot, facebook, measured):
    video = facebook.video()
    video.is_public = False

    assert_wants_a_login(ask(bot, video.share_url), measured)
