"""The whole bot, with a yt-dlp that finds every host name at the stand-ins."""

from contextlib import closing

import pytest

from clipferry.adapters.ytdlp.sites import YtDlpSites
from tests.support.pipeline import Pipeline
from tests.support.stand_ins.web import Web


@pytest.fixture(scope="session")
def shared_web():
    with Web() as web:
        yield web


@pytest.fixture(scope="session")
def extractor(shared_web):
    with closing(YtDlpSites(shared_web.addresses, release=shared_web.python_path)) as sites:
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
