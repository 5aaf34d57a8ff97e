"""Several cookie jars for one site, and the cookies that the site renews."""

import json

import pytest

from tests.support.chats import ask, only_text, titles

PAST, FUTURE = 1_000_000_000, 4_000_000_000


def jar(value, *, name="session", expiry=FUTURE):
    return f"# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t{expiry}\t{name}\t{value}\n"


@pytest.fixture
def set_jars(set_rule):
    return lambda first, *more: set_rule(cookies=first, more_cookies=more, shares_login=True)


def cookies_sent(link):
    return list(dict.fromkeys(it.headers.get("Cookie") for it in link.requests))


def test_a_refused_jar_gives_way_to_the_next_and_rests(bot, site, set_jars):
    set_jars(jar("old", expiry=PAST), jar("ended", name="sid"), jar("good"))
    first, second = (site.video(it).require_cookie("session=good") for it in ("First", "Second"))

    assert titles(ask(bot, first)) + titles(ask(bot, second)) == ["First", "Second"]
    assert cookies_sent(first) == [None, "sid=ended", "session=good"]
    assert cookies_sent(second) == [None, "session=good"]


def test_a_link_that_no_login_opens_rests_no_jar(bot, site, set_jars):
    set_jars(jar("one"), jar("two"))
    ask(bot, site.status(403))
    ask(bot, video := site.video("Cats").require_cookie("session=one"))

    assert cookies_sent(video) == [None, "session=one"]


def test_the_login_is_called_expired_only_if_every_jar_is(bot, site, set_jars):
    set_jars(jar("old", expiry=PAST), jar("live"))

    assert "refuses this bot" in only_text(ask(bot, site.status(403)))


def renew(bot, site):
    page = site.page("Renewing", sources=[site.video("Open").url])
    page.headers["Set-Cookie"] = "session=renewed; Path=/"
    ask(bot, page.require_cookie("session=exported"))


def test_a_renewed_cookie_is_used_next_time_and_is_stored_unreadable(bot, backend, site, set_jars):
    set_jars(jar("exported") + jar("gone", name="csrftoken", expiry=PAST).partition("\n")[2])
    renew(bot, site)
    ask(bot, site.status(403))  # A link that no login opens must not lose the renewal.

    assert titles(ask(bot, site.video("Second").require_cookie("session=renewed"))) == ["Second"]
    assert "renewed" not in json.dumps(backend.items())

    set_jars(jar("another"))
    ask(bot, third := site.video("Third").require_cookie("session=another"))
    assert cookies_sent(third) == [None, "session=another"]


def test_a_bad_renewal_is_dropped_once_the_export_has_worked(bot, site, set_jars):
    set_jars(jar("exported"))
    renew(bot, site)
    first, second = (site.video(it).require_cookie("session=exported") for it in ("1st", "2nd"))

    assert titles(ask(bot, first)) + titles(ask(bot, second)) == ["1st", "2nd"]
    assert cookies_sent(first) == [None, "session=renewed", "session=exported"]
    assert cookies_sent(second) == [None, "session=exported"]
