"""Steps in where yt-dlp reads manifests and downloads fragments, for every extractor alike.

Most of these names are private, so a release's smoke test has streams that only arrive with them.
"""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

from yt_dlp.downloader.dash import DashSegmentsFD
from yt_dlp.downloader.hls import HlsFD
from yt_dlp.extractor.common import InfoExtractor

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.streams.masters import amend_sounds, amend_subtitles
from clipferry.adapters.ytdlp.child.streams.mpd import read_periods
from clipferry.adapters.ytdlp.child.streams.periods import merge_periods, merge_subtitles
from clipferry.adapters.ytdlp.child.streams.playlists import PLAYLISTS

OWN_DOWNLOAD = "own_download"
"""The downloader's option that holds the function to run in place of its own work."""


def install_hooks() -> None:
    """They last as long as the process."""
    parse_periods = InfoExtractor._parse_mpd_periods
    parse_playlist = InfoExtractor._parse_m3u8_formats_and_subtitles
    request = InfoExtractor._request_webpage

    def parsing_periods(self: Any, mpd_doc: Element, *rest: Any, **named: Any) -> Iterator[Info]:
        return read_periods(mpd_doc, lambda it: parse_periods(self, it, *rest, **named))

    def merging_periods(self: Any, periods: Iterable[Info]) -> tuple[list[Info], Info]:
        periods = list(periods)
        return _with_subtitles(merge_periods(periods), merge_subtitles(periods)), {}

    def parsing_playlist(
        self: Any, m3u8_doc: str, m3u8_url: str | None = None, *rest: Any, **named: Any
    ) -> tuple[list[Info], Info]:
        formats, subtitles = parse_playlist(self, m3u8_doc, m3u8_url, *rest, **named)
        amend_sounds(formats, m3u8_doc, m3u8_url or "")
        amend_subtitles(subtitles, m3u8_doc, m3u8_url or "")
        return _with_subtitles(formats, subtitles), subtitles

    def requesting(self: Any, url_or_request: Any, *rest: Any, **named: Any) -> Any:
        def send() -> Any:
            return request(self, url_or_request, *rest, **named)

        if not isinstance(url_or_request, str) or named.get("data") or named.get("query"):
            return send()
        return PLAYLISTS.answer(self._downloader.page, url_or_request, send)

    def downloading(self: Any, *_: Any) -> bool:
        self.params[OWN_DOWNLOAD]()
        return True

    InfoExtractor._parse_mpd_periods = parsing_periods
    InfoExtractor._merge_mpd_periods = merging_periods
    InfoExtractor._parse_m3u8_formats_and_subtitles = parsing_playlist
    InfoExtractor._request_webpage = requesting
    HlsFD.real_download = DashSegmentsFD.real_download = downloading


def _with_subtitles(formats: list[Info], subtitles: Info) -> list[Info]:
    """Many extractors, among them that of a page's player, keep only a manifest's formats."""
    for details in formats:
        details["manifest_subtitles"] = subtitles
    return formats
