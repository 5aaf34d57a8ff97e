"""Fixtures for tests that take the real yt-dlp adapter to a loopback site."""

from datetime import UTC, datetime, timedelta

import pytest

from clipferry.adapters.ytdlp.site_client import YtDlpSiteClient
from clipferry.domain.failures import VideoUnavailable
from clipferry.domain.media.specs import DownloadSpec, Variant
from tests.support.site import Site

__all__ = ["download", "failure", "session", "site", "sites"]

PLENTY = 10**9


def resolve(opened, *, fit_bytes=PLENTY, check=None, **variant):
    order = DownloadSpec(variant=Variant(**variant), max_file_bytes=fit_bytes)
    return opened.resolve(order, max_download_bytes=PLENTY, check=check)


def fetch(opened, index=0, *, max_bytes=PLENTY, watcher=lambda *_: None):
    return opened.fetch(index, max_bytes=max_bytes, watcher=watcher)


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def sites(site):
    """It may reach the site by two names, which rules take for two sites."""
    sites = YtDlpSiteClient([site.address, site.address.replace("127.0.0.1", "localhost")])
    sites.warm_up()
    yield sites
    sites.close()


@pytest.fixture
def session(sites, tmp_path):
    def session(url, seconds=60, rules=()):
        deadline = datetime.now(UTC) + timedelta(seconds=seconds)
        return sites.session(url, rules=rules, folder=tmp_path, deadline=deadline)

    return session


@pytest.fixture
def download(session):
    def download(url, *, max_bytes=PLENTY, fit_bytes=PLENTY, seconds=60, rules=()):
        with session(url, seconds, rules) as opened:
            return resolve(opened, fit_bytes=fit_bytes), fetch(opened, max_bytes=max_bytes).sources

    return download


@pytest.fixture
def failure(download):
    def failure(url, **limits):
        with pytest.raises(VideoUnavailable) as raised:
            download(url, **limits)
        return raised.value.reason

    return failure
