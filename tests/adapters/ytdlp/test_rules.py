"""The operator's rules for a site, with the real yt-dlp. `localhost` stands for a second site."""

from base64 import b64encode

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import resolve
from tests.support.site import Site

HOST = "127.0.0.1"
PAST, FUTURE = 1_000_000_000, 4_000_000_000
CURL = {"generic": {"impersonate": ["chrome"]}}
BACKENDS = pytest.mark.parametrize("arguments", [{}, CURL], ids=["requests", "curl"])


def elsewhere(link):
    return link.url.replace(HOST, "localhost")


def login(*cookies, **more):
    lines = (f"{HOST}\tFALSE\t/\tFALSE\t{end}\t{name}\t{value}\n" for name, value, end in cookies)
    return [SiteRule(domain=HOST, cookies="# Netscape HTTP Cookie File\n" + "".join(lines), **more)]


@pytest.fixture(scope="module")
def proxy(site):
    """It answers for the site, and the guard has no exemption for it."""
    with Site() as proxy:
        proxy._server.links = site._server.links
        yield proxy


def is_proxied(request):
    return request.headers.get("Proxy-Authorization") == f"Basic {b64encode(b'op:s3cret').decode()}"


def through(proxy, domain, arguments=None):
    url = f"http://op:s3cret@{proxy.address}"
    return SiteRule(domain=domain, proxy=url, extractor_args=arguments or {})


@BACKENDS
def test_no_link_redirect_embed_or_fragment_reaches_a_barred_site(site, failure, arguments):
    rules = [
        SiteRule(domain="localhost", is_barred=True),
        SiteRule(domain=HOST, extractor_args=arguments),
    ]
    barred, stream = site.video("Barred"), site.hls("Stream")
    url = elsewhere(barred)
    stream.files["Stream.m3u8"] = stream.files["Stream.m3u8"].replace(b"part-1.ts", url.encode())
    ways_in = [url, site.redirect(url).url, site.page("Page", sources=[url]).url, stream.url]

    assert {failure(way, rules=rules) for way in ways_in} == {Reason.BARRED}
    assert barred.requests == []


@BACKENDS
def test_a_proxy_takes_over_at_the_redirect_to_its_site(site, proxy, download, arguments):
    video = site.video("Video")
    short = site.redirect(elsewhere(video))
    rules = [through(proxy, "localhost"), SiteRule(domain=HOST, extractor_args=arguments)]

    download(short.url, rules=rules)

    assert [is_proxied(request) for request in short.requests] == [False]
    assert {is_proxied(request) for request in video.requests} == {True}
    # Only curl, which the extractor argument calls in, sends a browser's client hints.
    assert ("sec-ch-ua" in map(str.lower, short.requests[0].headers)) is bool(arguments)


def test_a_pages_proxy_also_carries_its_media_from_another_domain(site, proxy, download):
    stream = site.hls("Stream")

    download(site.page("Page", sources=[elsewhere(stream)]).url, rules=[through(proxy, HOST)])

    assert stream.downloads == 1
    assert all(map(is_proxied, stream.requests))


@BACKENDS
def test_a_proxy_is_no_way_to_a_forbidden_address_or_to_itself(site, proxy, failure, arguments):
    secret = site.video("Secret")
    with Site() as forbidden:
        for address in (forbidden.address, proxy.address):
            short = site.redirect(secret.url.replace(site.address, address))
            for domain in (HOST, "localhost"):
                rules = [through(proxy, domain, arguments)]
                assert failure(elsewhere(short), rules=rules) is Reason.FORBIDDEN_ADDRESS

        assert (secret.requests, forbidden.connections) == ([], 0)


def test_a_links_own_login_does_not_follow_it_to_another_site(site, download):
    video = site.video("Video")
    short = site.redirect(elsewhere(video))

    download(short.url.replace("//", "//me:pass@"))

    assert "Authorization" in short.requests[0].headers
    assert not any("Authorization" in request.headers for request in video.requests)


def test_a_circle_of_redirects_ends(site, failure):
    assert failure(site.redirect("go").url) is Reason.UNSUPPORTED


def test_cookies_stay_home_while_the_site_lets_guests_in(site, download):
    link = site.video("Open")

    post, _ = download(link.url, rules=login(("session", "secret", FUTURE)))

    assert not post.is_restricted
    assert not any("Cookie" in request.headers for request in link.requests)


@pytest.mark.parametrize("shares_login", [True, False])
def test_cookies_answer_a_refusal_even_behind_a_short_link(site, download, shares_login):
    link = site.video("Members").require_cookie("session=secret")
    rules = login(("session", "secret", FUTURE), shares_login=shares_login)

    post, _ = download(elsewhere(site.redirect(link)), rules=rules)

    assert post.is_restricted is not shares_login
    assert "Cookie" not in link.requests[0].headers
    assert link.downloads == 1


@pytest.mark.parametrize(
    ("cookies", "reason"),
    [
        ([("session", "secret", PAST)], Reason.COOKIES_EXPIRED),
        ([("session", "secret", PAST), ("theme", "dark", FUTURE)], Reason.COOKIES_EXPIRED),
        ([("session", "wrong", FUTURE), ("theme", "dark", PAST)], Reason.BLOCKED),
    ],
)
def test_an_expired_login_is_told_from_a_block(site, failure, cookies, reason):
    link = site.video("Members").require_cookie("session=secret")

    assert failure(link.url, rules=login(*cookies)) is reason


def test_the_log_hides_a_cookie_wherever_it_turns_up(site, session):
    link = site.video("hunter2").require_cookie("session=hunter2")

    with session(link.url, rules=login(("session", "hunter2", FUTURE))) as opened:
        resolve(opened)

    assert any(line.endswith("/***.mp4") for line in opened.log)
