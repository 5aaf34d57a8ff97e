"""Manifests and players that no site's own extractor reads: we choose as a browser would."""

import re

import pytest

from clipferry.domain.failures import Reason
from clipferry.domain.media.specs import Form
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import resolve

MAIN = '<Role schemeIdUri="urn:mpeg:dash:role:2011" value="main"/>'


def dash(site, *, roles=("", ""), kind="static"):
    """Eight seconds: 3 MB or 400 kB of picture, and English before a richer French."""
    pictures = "".join(
        f'<Representation id="{side}" height="{side}" bandwidth="{rate}" codecs="avc1.64001f"/>'
        for side, rate in ((720, 3_000_000), (360, 400_000))
    )
    segments = '<SegmentTemplate duration="3" media="$RepresentationID$-$Number$.m4s"/>'
    sounds = "".join(
        f'<AdaptationSet mimeType="audio/mp4" lang="{language}">{role}{segments}'
        f'<Representation id="{language}" bandwidth="{rate}" codecs="mp4a.40.2"/></AdaptationSet>'
        for language, rate, role in zip(("en", "fr"), (64_000, 96_000), roles, strict=True)
    )
    manifest = (
        f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="{kind}" '
        'mediaPresentationDuration="PT8S">'
        f'<Period><AdaptationSet mimeType="video/mp4" lang="fr">{MAIN}{segments}{pictures}'
        f"</AdaptationSet>{sounds}</Period></MPD>"
    )
    return site.file(manifest.encode(), "film.mpd")


@pytest.fixture
def item_of(session):
    def item_of(link, **options):
        with session(link.url) as opened:
            (item,) = resolve(opened, **options).items
        return item

    return item_of


@pytest.mark.parametrize("form", [Form.VIDEO, Form.AUDIO])
@pytest.mark.parametrize(("roles", "language"), [(("", ""), "en"), (("", MAIN), "fr")])
def test_dash_is_heard_in_its_main_language_or_else_its_first(site, item_of, form, roles, language):
    assert item_of(dash(site, roles=roles), form=form).format.endswith(language)


@pytest.mark.parametrize("is_embedded", [False, True])
def test_the_dash_rendition_that_fits_is_chosen(site, item_of, is_embedded):
    link = site.post("Page", dash(site)) if is_embedded else dash(site)

    item = item_of(link, fit_bytes=2_000_000)

    assert (re.findall(r"\d+", item.format), item.duration_seconds) == (["360"], 8)


@pytest.mark.parametrize(
    ("marks", "language"),
    [(("", ""), "en"), (("DEFAULT=YES,", ""), "en"), (("", "DEFAULT=YES,"), "fr")],
)
def test_hls_is_heard_in_its_default_language_or_else_its_first(site, item_of, marks, language):
    url = site.hls("Stream").url
    sounds = "".join(
        f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="{it}",LANGUAGE="{it}",{mark}URI="{url}?{it}"\n'
        for it, mark in zip(("en", "fr"), marks, strict=True)
    )
    picture = 'BANDWIDTH=1000,RESOLUTION=160x90,CODECS="avc1.64001f,mp4a.40.2",AUDIO="a"'
    master = f"#EXTM3U\n{sounds}#EXT-X-STREAM-INF:{picture}\n{url}\n"

    assert item_of(site.file(master.encode(), "master.m3u8")).format.endswith(language)


def test_embedded_hls_has_a_length(site, item_of):
    assert item_of(site.post("Page", site.hls("Film"))).duration_seconds == pytest.approx(3)


def test_embedded_live_dash_is_refused(site, failure):
    assert failure(site.post("Page", dash(site, kind="dynamic")).url) is Reason.LIVE


def test_the_first_of_a_players_equal_sources_is_fetched(site, download):
    first, spare = site.video("First"), site.status(404)
    page = f'<html><video><source src="{first.url}"><source src="{spare.url}"></video>'

    _, (file,) = download(site.file(page.encode(), "page.html").url)

    assert file.read_bytes() == first.files["First.mp4"]


def test_a_video_that_a_page_shows_twice_comes_once(site, download):
    post, _ = download(site.page("Twice", sources=["video.mp4"] * 2).url)

    assert (post.title, len(post.items)) == ("Twice", 1)
