"""Keeps a video's formats that we can fetch, or says why there are none."""

from contextlib import suppress

from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import HTTPError

from clipferry.adapters.ytdlp.child import photos
from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.first_looks import PHOTO_EXTENSIONS
from clipferry.adapters.ytdlp.child.manifests import (
    attach_known_playlists,
    rank_dubs_down,
    read_dash,
    read_hls,
)
from clipferry.adapters.ytdlp.child.streams.periods import DASH_PROTOCOL
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.profiles import traits_of
from clipferry.domain.media.image_formats import SIGNATURE_BYTES

MAX_PLAYLIST_TRIES = 3

# The rest need a program that makes its own connections, or are live streams or storyboards.
_HLS_PROTOCOLS = ("m3u8", "m3u8_native", "bunnycdn", "soopvod")
_NATIVE_PROTOCOLS = ("http", "https", DASH_PROTOCOL, "ism", "f4m", *_HLS_PROTOCOLS)


def with_formats(client: Client, video: Info) -> Info:
    """The video with its `formats` ranked, worst first."""
    if video.get("is_photo"):
        return photos.with_photo_formats(video)
    if video.get("is_live") or video.get("live_status") in ("is_live", "is_upcoming"):
        raise VideoUnavailable(Reason.LIVE)
    if video.get("section_start") or video.get("section_end"):
        # Only ffmpeg could fetch such an excerpt, and the whole video is not what was asked for.
        raise VideoUnavailable(Reason.UNSUPPORTED)
    traits = traits_of(video["extractor_key"])
    had_picture = any(map(has_picture, video.get("formats") or []))
    if traits.always_has_video and not any(map(_is_media, video.get("formats") or [])):
        raise VideoUnavailable(Reason.EXTRACTOR_BROKEN)
    if video["extractor_key"] == "HTML5MediaEmbed":
        _prefer_earlier(video.get("formats") or [])
    video |= client.process_video_result(video, download=False)
    listed = video.get("formats") or [dict(video)]
    formats = [it for it in listed if it["protocol"] in _NATIVE_PROTOCOLS and _is_media(it)]
    if traits.has_backing_music and not video.get("is_soundtrack"):
        formats = list(filter(has_picture, formats))
        if not formats:
            raise VideoUnavailable(Reason.NOT_VIDEO)
    # A video's sound is no answer when its picture is out of reach.
    is_locked = video.get("_has_drm")
    lost_picture = any(map(has_picture, listed)) or (had_picture and is_locked)
    if not formats or (lost_picture and not any(map(has_picture, formats))):
        raise VideoUnavailable(Reason.DRM if is_locked else Reason.UNSUPPORTED)
    best = formats[-1]
    if best["ext"] in PHOTO_EXTENSIONS:
        _refuse_photo(client, best)
    attach_known_playlists(client, formats)
    if video["is_generic"]:
        rank_dubs_down(formats)
    if video["is_generic"] and best["protocol"] in _HLS_PROTOCOLS:
        video["duration"] = video.get("duration") or _hls_seconds(client, formats)
    if video["is_generic"] and "periods" in best:
        video["duration"] = read_dash(best) or video.get("duration")
    return video | {"formats": formats}


def has_picture(details: Info) -> bool:
    return details.get("vcodec") != "none"


def has_sound(details: Info) -> bool:
    return details.get("acodec") != "none"


def is_sectioned(details: Info) -> bool:
    """Whether it is HLS or DASH, as against a plain file or another kind of fragments."""
    return details["protocol"] in (DASH_PROTOCOL, *_HLS_PROTOCOLS)


def _hls_seconds(client: Client, formats: list[Info]) -> float | None:
    """From the best playlist that the site gives. The fetch meets a refused one again, and passes
    on to the next rendition."""
    playlists = [it for it in reversed(formats) if it["protocol"] in _HLS_PROTOCOLS]
    *better, last = playlists[:MAX_PLAYLIST_TRIES]
    for playlist in better:
        with suppress(HTTPError):
            return read_hls(client, playlist)
    return read_hls(client, last)


def _is_media(details: Info) -> bool:
    """A storyboard has neither picture nor sound."""
    return has_picture(details) or has_sound(details)


def _refuse_photo(client: Client, details: Info) -> None:
    """A picture in a page's player is neither a post's photo nor an image link."""
    with client.urlopen(Request(details["url"], headers=details["http_headers"])) as response:
        if photos.is_still(response.read(SIGNATURE_BYTES)):
            raise VideoUnavailable(Reason.NOT_VIDEO)


def _prefer_earlier(sources: list[Info]) -> None:
    """Of equal `<source>` tags a browser plays the first, and yt-dlp would take the last."""
    for position, source in enumerate(sources, start=1):
        if "manifest_url" not in source:
            source["source_preference"] = -position
