import pytest

from tests.support import samples
from tests.support.chats import ask, only_text, titles

COOKIES = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t{expiry}\tlogin\tplanted\n"


def behind_a_login(link):
    answer = link.answer

    def check(http, name):
        if "login=planted" in http.headers.get("Cookie", ""):
            answer(http, name)
        else:
            http.send_head(403, {"Content-Length": 0})

    link.answer = check
    return link


def test_a_barred_site_is_refused_even_for_a_known_link(bot, site, set_rule):
    known, new = site.video("Known"), site.video("New")
    ask(bot, known)
    set_rule(is_barred=True)

    for link in (known, new):
        assert "switched that site off" in only_text(ask(bot, link))
    assert new.requests == []


def test_a_download_waits_while_its_site_is_at_its_limit(bot, telegram, site, set_rule):
    set_rule(max_parallel=1)
    first, second = telegram.private_chat(), telegram.private_chat()
    first.send(site.video("First").url)
    second.send(site.video("Second").url)
    bot.kill_after(1, "put")  # The first dies holding the site's one slot.
    bot.run()

    assert {deferral.reason for deferral in bot.deferrals} == {"site_leased"}
    assert titles(first) + titles(second) == ["First", "Second"]


def test_what_needs_the_operators_login_is_for_the_operator_alone(bot, telegram, site, set_rule):
    admin, video = telegram.private_chat(), behind_a_login(site.video("Secret"))
    set_rule(admin=admin.id, cookies=COOKIES.format(expiry=4_000_000_000))
    admin.send(video.url)
    bot.run()

    assert titles(admin) == ["Secret"]
    assert "only this bot's operator" in only_text(ask(bot, video))


@pytest.mark.parametrize(("command", "told"), [("/subs {} ru", "en, es"), ("/gif {}", "sound")])
def test_so_is_what_it_lacks_even_after_the_operator_has_asked(
    bot, telegram, site, set_rule, command, told
):
    link = samples.subtitled_page(site) if "subs" in command else site.file(b"ID3", "song.mp3")
    admin, text = telegram.private_chat(), command.format(behind_a_login(link).url)
    set_rule(admin=admin.id, cookies=COOKIES.format(expiry=4_000_000_000))
    admin.send(text)
    bot.run()

    assert told in only_text(admin)
    assert "only this bot's operator" in only_text(ask(bot, text))


def test_the_operator_can_share_a_login(bot, site, set_rule):
    set_rule(cookies=COOKIES.format(expiry=4_000_000_000), shares_login=True)

    assert titles(ask(bot, behind_a_login(site.video("Cats")))) == ["Cats"]


def test_expired_cookies_are_reported_as_such(bot, site, set_rule):
    set_rule(cookies=COOKIES.format(expiry=1_000_000_000))

    assert "has expired" in only_text(ask(bot, behind_a_login(site.video("Cats"))))
