"""Keeps the HLS playlists that one page has led to. yt-dlp asks for a linked one three times."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from yt_dlp.networking import Response
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils import determine_ext

from clipferry.adapters.ytdlp.child.client import Page

_OPENING = b"#EXTM3U"


@dataclass(frozen=True)
class Playlist:
    url: str
    """After any redirect."""
    content: bytes
    headers: Any

    @property
    def text(self) -> str:
        return self.content.decode(errors="ignore")


class Playlists:
    def __init__(self) -> None:
        self._page: Page | None = None
        self._by_url: dict[str, Playlist] = {}

    def known(self, page: Page, url: str) -> Playlist | None:
        # Another page may be read with a login, or after the addresses have expired.
        return self._by_url.get(url) if page is self._page else None

    def answer(self, page: Page, url: str, send: Callable[[], Any]) -> Any:
        if page is not self._page:
            self._page, self._by_url = page, {}
        if url not in self._by_url:
            response = send()
            if not response or not _says_playlist(response):
                return response
            try:
                playlist = Playlist(response.url, response.read(), response.headers)
            except RequestError:
                return send()  # If it is cut again, yt-dlp deals with that in its own way.
            if playlist.content.startswith(_OPENING):
                self._by_url[url] = playlist
        playlist = self._by_url.get(url) or playlist
        return Response(BytesIO(playlist.content), playlist.url, playlist.headers)


def _says_playlist(response: Response) -> bool:
    content_type = response.get_header("Content-Type", "").lower()
    is_named = determine_ext(response.url) == "m3u8" and not content_type.startswith("video/")
    return response.status == 200 and ("mpegurl" in content_type or is_named)


PLAYLISTS = Playlists()
"""There is one for the process, as the method whose answers it keeps is."""
