"""Extractors that hand back what a test has scripted, and a fixture that resolves with them."""

import pytest
from yt_dlp.extractor import imgur
from yt_dlp.extractor.common import InfoExtractor

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.describing import describe
from clipferry.adapters.ytdlp.child.guard import Guard
from clipferry.adapters.ytdlp.child.logins import resolve_with_logins
from clipferry.adapters.ytdlp.child.routes import Routes
from clipferry.adapters.ytdlp.child.subtitles.tracks import with_subtitles
from clipferry.adapters.ytdlp.renditions import as_post, choose_all
from clipferry.domain.media.specs import DownloadSpec, Form, Variant

__all__ = ["post_of"]

# No request is made: these extractors stand in for the real ones, which are taken out.
URL = "https://vimeo.com/watch"


class TubeIE(InfoExtractor):
    _VALID_URL = r"https://(vimeo\.com|tube\.invalid)/"

    def _real_extract(self, url):
        return TubeIE.result(self) if callable(TubeIE.result) else TubeIE.result


class TikTokIE(TubeIE):
    _VALID_URL = r"https://tiktok\.com/"


class InstagramIE(TubeIE):
    _VALID_URL = r"https://www\.instagram\.com/"


class YoutubeTabIE(TubeIE):
    _VALID_URL = r"https://www\.youtube\.com/"


class ImgurAlbumIE(imgur.ImgurAlbumIE):
    """The real extractor, given the site's answer."""

    def _call_api(self, *_, **__):
        return TubeIE.album

    def _imgur_result(self, item_id):
        return self.url_result(f"https://tube.invalid/{item_id}")


@pytest.fixture(scope="module")
def post_of():
    client = Client(Guard([]))
    client._ies.clear()
    client.urlopen = lambda request: pytest.fail("No request may leave this test")
    for extractor in (TubeIE, TikTokIE, InstagramIE, YoutubeTabIE, ImgurAlbumIE):
        client.add_info_extractor(extractor())

    def post_of(result, max_bytes=1000, *, url=URL, download_bytes=10**9, rules=(), **variant):
        client.may_list = variant.pop("may_list", False)
        TubeIE.result = result
        client.routes = Routes(rules)
        client.variant = Variant(**variant)
        client.cookiejar.clear()
        client.logger.are_cookies_rejected = False
        found, is_restricted = resolve_with_logins(client, url)
        if client.variant.form is Form.SUBTITLES:
            found = with_subtitles(found, client.variant.language)
        resolved = describe(found, is_restricted=is_restricted)
        spec = DownloadSpec(variant=client.variant, max_file_bytes=max_bytes)
        return as_post(resolved, choose_all(resolved, spec, max_download_bytes=download_bytes))

    return post_of


def stream(name, vcodec="avc1", acodec="mp4a", **details):
    url = f"https://tube.invalid/{name}.mp4"
    return {"format_id": name, "url": url, "vcodec": vcodec, "acodec": acodec, **details}


def video(*formats, **details):
    return {"id": "v1", "title": "Title", "formats": list(formats or [stream("only")]), **details}


def in_turn(*results):
    """A result for each page that is read."""
    pages = iter(results)
    return lambda extractor: next(pages)
