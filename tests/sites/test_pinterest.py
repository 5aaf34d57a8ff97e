import pytest

from tests.support.albums import caption, shown
from tests.support.chats import ask, played, titles
from tests.support.stand_ins import films
from tests.support.stand_ins.pinterest import Pinterest
from tests.support.stand_ins.web import html

ANN = "Ann (@ann)\n"


@pytest.fixture
def pinterest(web):
    return Pinterest(web)


def test_a_shared_video_plays(bot, pinterest):
    chat = ask(bot, pinterest.video("Origami").share_url)

    assert (played(chat), titles(chat)) == ([("video", "h264+aac", 2)], [f"{ANN}Origami"])


def test_a_short_link_is_followed_only_as_far_as_the_pins_address(bot, pinterest, web):
    chat = ask(bot, pinterest.video("Origami").share_url)

    assert (titles(chat), web.asked(r"www\.pinterest\.com/pin/.*")) == ([f"{ANN}Origami"], [])


def test_a_picture_arrives_from_a_countrys_domain_too(bot, pinterest):
    pin = pinterest.picture()
    pin.data["description"] = "Oak &amp; tile"
    chat = ask(bot, pin.url.replace(".com", ".co.uk"))

    assert (shown(chat), caption(chat)) == ([films.WIDTH], f"{ANN}Kitchen\n\nOak & tile")


def test_a_carousel_gives_the_originals_of_its_slots(bot, pinterest):
    assert shown(ask(bot, pinterest.carousel(110, 100))) == [110, 100]


def test_a_story_gives_every_page(bot, pinterest):
    pin = pinterest.story(
        pinterest.video_block(2), pinterest.image_block(100), pinterest.video_block(3)
    )

    assert shown(ask(bot, pin)) == ["video 2", 100, "video 3"]


def test_the_cover_of_a_video_that_does_not_load_is_no_photo(bot, web, pinterest):
    pin = pinterest.video()
    web.on(r"v1\.pinimg\.com/.*", lambda _: html("Gone", 404))

    assert ask(bot, pin).bot_messages()[0].kind == "text"


def test_an_animated_pin_loops(bot, web, pinterest):
    pin, gif = pinterest.picture(), web.file("https://i.pinimg.com/originals/a.gif", films.gif())
    pin.data["images"]["orig"]["url"] = gif.url

    assert shown(ask(bot, pin)) == ["animation 2"]
