"""What a manifest says and yt-dlp does not pass on, when no site's own extractor has read it.

Without a length no rendition has a size, so the one that fits could not be told.
"""

import re
from xml.etree.ElementTree import Element, ParseError

from yt_dlp.compat import compat_etree_fromstring
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils import parse_duration, parse_m3u8_attributes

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


def rank_hls_languages(client: Client, formats: list[Info]) -> None:
    """yt-dlp knows a dub only by DEFAULT=NO, which a manifest may leave unsaid."""
    sounds, best = _spoken(formats), formats[-1]
    languages = {sound["language"] for sound in sounds}
    if len(languages) < 2 or not best.get("manifest_url"):
        return
    try:
        response = client.urlopen(Request(best["manifest_url"], headers=best["http_headers"]))
        lines = response.read().decode(errors="replace").splitlines()
    except RequestError:
        return
    media = [parse_m3u8_attributes(line) for line in lines if line.startswith("#EXT-X-MEDIA:")]
    media = [it for it in media if it.get("TYPE") == "AUDIO"]
    media.sort(key=lambda it: it.get("DEFAULT") != "YES")
    if media:
        _rank_dubs_down(sounds, media[0].get("LANGUAGE"))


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
    sounds = _spoken(formats)
    _rank_dubs_down(sounds, _main_language(manifest, among={it["language"] for it in sounds}))
    seconds: float | None = parse_duration(manifest.get("mediaPresentationDuration"))
    return seconds or None


def _spoken(formats: list[Info]) -> list[Info]:
    return [each for each in formats if each.get("vcodec") == "none" and each.get("language")]


def _rank_dubs_down(sounds: list[Info], main_language: str | None) -> None:
    for sound in sounds:
        if main_language and sound["language"] != main_language:
            sound["language_preference"] = _DUB_PREFERENCE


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
