"""The whole bot, with a yt-dlp that finds every host name at the stand-ins."""

from contextlib import closing

import pytest

from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from tests.support.pipeline import Pipeline
from tests.support.stand_ins.web import Web


@pytest.fixture(scope="session")
def shared_web():
    with Web() as web:
        yield web


@pytest.fixture(scope="session")
def extractor(shared_web):
    with closing(YtDlpSiteClient(shared_web.addresses, release=shared_web.python_path)) as sites:
        yield sites


@pytest.fixture
def web(shared_web):
    """It has no sites until the test adds their stand-ins."""
    shared_web.reset()
    yield shared_web
    assert shared_web.errors == []


@pytest.fixture
def bot(backend, telegram, extractor, web):
    return Pipeline(backend, telegram, sites=extractor)


@pytest.fixture
def log_in(set_rule):
    """Gives the bot a cookie for a site, as `clipferry site set --cookies` does."""

    def log_in(domain, name, value, **settings):
        cookies = f"# Netscape HTTP Cookie File\n.{domain}\tTRUE\t/\tTRUE\t0\t{name}\t{value}\n"
        set_rule(domain, cookies=cookies, **settings)

    return log_in
