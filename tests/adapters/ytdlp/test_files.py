"""A plain file is asked for once, or over several connections if it is large."""

from random import Random

import pytest

from clipferry.adapters.ytdlp.child.connections import MAX_CONNECTIONS
from clipferry.adapters.ytdlp.child.parallel_ranges import LARGE_BYTES
from tests.support.sessions import *  # noqa: F403 - Fixtures.
from tests.support.sessions import resolve
from tests.support.site import Cut, Refuse, Site

LARGE = Random(0).randbytes(2 * LARGE_BYTES)


@pytest.fixture(scope="module")
def site():
    """One connection is too slow to bring a large file within its head start."""
    with Site(bytes_per_second=4 * LARGE_BYTES) as site:
        yield site


def once(link):
    link.fault = lambda _: Refuse(410) if len(link.requests) > 1 else None
    return link


@pytest.mark.parametrize("name", ["a.mp4", "no type"])
def test_a_link_that_works_once_arrives_even_behind_a_redirect(site, download, name):
    link = once(site.file(LARGE[:100_000], name))

    assert download(once(site.redirect(link)).url)[1][0].read_bytes() == LARGE[:100_000]
    assert len(link.requests) == 1


@pytest.mark.parametrize(
    ("header", "title"),
    [
        ('attachment; filename="Trip; day 1.mp4"', "Trip; day 1"),
        ("attachment; filename=plain.mp4; filename*=UTF-8''Caf%C3%A9%20%3Cb%3E.mp4", "Café <b>"),
        (f"inline; filename={'Кот.mp4'.encode().decode('latin-1')}", "Кот"),
        ('attachment; filename="../folder/%(id)s.mp4"', "%(id)s"),
        ("attachment; filename*=undefined''a; filename=", "download"),
    ],
)
def test_a_file_takes_the_name_that_its_site_states(site, session, header, title):
    link = site.video("download")
    link.headers = {"Content-Disposition": header}

    with session(link.url) as opened:
        assert resolve(opened).title == title


def test_a_large_file_comes_in_parts_and_a_part_that_is_cut_is_resumed(site, download):
    link = site.file(LARGE, "a.mp4")
    link.fault = lambda _: Cut(lambda asked: asked // 2) if len(link.requests) == 2 else None

    assert download(link.url)[1][0].read_bytes() == LARGE
    assert 3 <= len(link.requests) <= MAX_CONNECTIONS + 1


@pytest.mark.parametrize(
    ("changes", "requests"),
    [
        ({"offers_ranges": False}, 1),
        ({"honours_range": False}, 2),
        ({"fault": lambda it: Refuse(429) if "Range" in it.headers else None}, 2),
    ],
    ids=["no ranges", "ignored ranges", "429"],
)
def test_a_large_file_comes_over_one_connection_if_it_must(site, download, changes, requests):
    link = site.file(LARGE, "a.mp4")
    vars(link).update(changes)

    assert download(link.url)[1][0].read_bytes() == LARGE
    assert len(link.requests) <= requests


@pytest.mark.parametrize("header", ["ETag", None])
def test_parts_of_different_files_are_not_joined(site, download, header):
    link, changed = site.file(LARGE, "a.mp4"), LARGE[::-1]

    def change(request):
        link.headers = {header: len(link.requests)} if header else {}
        if "Range" in request.headers:
            link.files["a.mp4"] = changed

    link.fault = change

    assert download(link.url)[1][0].read_bytes() in (LARGE, changed)
