"""Does, with no network, the work that every child would otherwise repeat.

It comes in two stages, so that a cold instance's first link waits only for what every link needs.
"""

import gc
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from yt_dlp.utils import DownloadError

from clipferry.adapters.ytdlp.child.client import GENERIC, Client
from clipferry.adapters.ytdlp.child.link_patterns import first_suitable
from clipferry.adapters.ytdlp.child.sites import warm_up_sites
from clipferry.adapters.ytdlp.messages import ChildReply

_SAMPLE_URL = "https://example.com/video.mp4"


class WarmUp:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._is_finished = False
        self._is_wanted = mmap.mmap(-1, 1)  # The server shares it with its children.
        client.on_web_page = self._want_rest

    def begin(self) -> None:
        """What even a link to a plain file needs."""
        client = self._client
        with _keeping_objects():
            first_suitable(client._ies, _SAMPLE_URL)
            client.get_info_extractor(GENERIC)
            sample = {"id": "video", "title": "video", "url": _SAMPLE_URL, "extractor": "generic"}
            client.process_video_result(sample, download=False)
            # A session loads the certificate authorities, which takes longer than a small download.
            requests = client._request_director.handlers["Requests"]
            requests._get_instance(cookiejar=client.cookiejar, legacy_ssl_support=None)
            for message in get_args(ChildReply):
                message.model_rebuild()
            warm_up_sites(client)

    def finish(self) -> None:
        """What web pages need. Until it is done, each child does its own part of it."""
        if self._is_finished:
            return
        self._is_finished = True
        # A page with no video loads every extractor, which compiles its patterns.
        with _keeping_objects(), suppress(DownloadError):
            self._client.extract_info("data:text/html,<html></html>", download=False)
        self._client.forget_requests()

    def finish_if_wanted(self) -> None:
        if self._is_wanted[0]:
            self.finish()

    def _want_rest(self) -> None:
        self._is_wanted[0] = 1


@contextmanager
def _keeping_objects() -> Iterator[None]:
    gc.disable()  # A warm-up makes many objects and little garbage.
    yield
    gc.freeze()  # A collection in a child would copy every page that it touched.
    gc.enable()
