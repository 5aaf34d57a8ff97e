"""What a manifest says and yt-dlp does not pass on, when no site's own extractor has read it.

Without a length no rendition has a size, so the one that fits could not be told.
"""

import re
from xml.etree.ElementTree import Element, ParseError

from yt_dlp.compat import compat_etree_fromstring
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils import parse_duration

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.domain.failures import Reason, VideoUnavailable

_DUB_PREFERENCE = -2  # Just under yt-dlp's default.
_SEGMENT_SECONDS = re.compile(r"^#EXTINF:\s*(\d{1,9}(?:\.\d+)?)", re.MULTILINE)


def read_hls(client: Client, details: Info) -> float | None:
    """The length in seconds. yt-dlp looks for it, or a live stream, only in a direct link."""
    response = client.urlopen(Request(details["url"], headers=details["http_headers"]))
    manifest = response.read().decode(errors="replace")
    if "#EXT-X-ENDLIST" not in manifest:
        raise VideoUnavailable(Reason.LIVE)
    details.update(url=response.url, hls_media_playlist_data=manifest)  # Saves the fetch a request.
    return sum(map(float, _SEGMENT_SECONDS.findall(manifest))) or None


def read_dash(client: Client, formats: list[Info]) -> float | None:
    """The length in seconds. Also ranks the dubs down, since yt-dlp takes the last one listed."""
    best = formats[-1]
    try:
        response = client.urlopen(Request(best["manifest_url"], headers=best["http_headers"]))
        manifest = compat_etree_fromstring(response.read())
    except (RequestError, ParseError):  # Its address may have been good for one request.
        return None
    if manifest.get("type") == "dynamic":
        raise VideoUnavailable(Reason.LIVE)
    sounds = [each for each in formats if each.get("vcodec") == "none" and each.get("language")]
    if main := _main_language(manifest, among={sound["language"] for sound in sounds}):
        for sound in sounds:
            if sound["language"] != main:
                sound["language_preference"] = _DUB_PREFERENCE
    seconds: float | None = parse_duration(manifest.get("mediaPresentationDuration"))
    return seconds or None


def _main_language(manifest: Element, *, among: set[str]) -> str | None:
    """As a player chooses: the sound with the main role, or else the first."""
    sounds = [
        each
        for each in manifest.iterfind(".//{*}AdaptationSet")
        if each.get("lang") in among and _is_sound(each)
    ]
    sounds.sort(key=lambda each: each.find("{*}Role[@value='main']") is None)
    return sounds[0].get("lang") if sounds else None


def _is_sound(adaptation_set: Element) -> bool:
    return any(each.get("mimeType", "").startswith("audio/") for each in adaptation_set.iter())
