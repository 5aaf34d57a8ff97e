"""What a manifest says and yt-dlp does not pass on, when no site's own extractor has read it.

Without a length no rendition has a size, so the one that fits could not be told.
"""

import re

from yt_dlp.networking import Request

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.streams.playlists import PLAYLISTS
from clipferry.domain.failures import Reason, VideoUnavailable

_DUB_PREFERENCE = -2  # Just under yt-dlp's default.
_SEGMENT_SECONDS = re.compile(r"^#EXTINF:\s*(\d{1,9}(?:\.\d+)?)", re.MULTILINE)


def attach_known_playlists(client: Client, formats: list[Info]) -> None:
    """Saves the fetch a request for each that the extractor has read."""
    for details in formats:
        playlist = PLAYLISTS.known(client.page, details["url"])
        if playlist and not details.get("hls_media_playlist_data"):
            details.update(url=playlist.url, hls_media_playlist_data=playlist.text)


def read_hls(client: Client, details: Info) -> float | None:
    """The length in seconds. yt-dlp looks for it, or a live stream, only in a direct link."""
    if not (playlist := details.get("hls_media_playlist_data")):
        response = client.urlopen(Request(details["url"], headers=details["http_headers"]))
        playlist = response.read().decode(errors="ignore")
        details.update(url=response.url, hls_media_playlist_data=playlist)
    if "#EXT-X-ENDLIST" not in playlist:
        raise VideoUnavailable(Reason.LIVE)
    return sum(map(float, _SEGMENT_SECONDS.findall(playlist))) or None


def read_dash(details: Info) -> float | None:
    """The length in seconds."""
    if details["layout"].is_live:
        raise VideoUnavailable(Reason.LIVE)
    seconds: float | None = details["presentation_seconds"]
    return seconds


def rank_dubs_down(formats: list[Info]) -> None:
    """Of sounds that are otherwise equal, yt-dlp takes the last one listed."""
    spoken = [it for it in formats if it.get("vcodec") == "none" and it.get("language")]
    for sound in spoken:
        if sound.get("main_language") not in (None, sound["language"]):
            sound["language_preference"] = _DUB_PREFERENCE
