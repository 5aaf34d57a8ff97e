"""Follows a link to one video. yt-dlp's own way there would walk a whole playlist."""

from yt_dlp.networking import Request
from yt_dlp.utils import sanitize_url, unsmuggle_url

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_HOPS = 10  # Pages can embed each other in a circle.

# The rest need a program that makes its own connections, or are live streams or storyboards.
_HLS_PROTOCOLS = ("m3u8", "m3u8_native", "bunnycdn", "soopvod")
_NATIVE_PROTOCOLS = ("http", "https", "http_dash_segments", "ism", "f4m", *_HLS_PROTOCOLS)
_IDENTITY = ("_type", "url", "ie_key", "id", "extractor", "extractor_key", "generic_url")


def resolve(client: Client, url: str) -> Info:
    """The video with the formats that we can fetch, worst first.

    Its `generic_url` is the page that it was found on, if no site's own extractor vouches for it.
    """
    if not url.lower().startswith(("http://", "https://")):
        raise VideoUnavailable(Reason.UNSUPPORTED)
    video = _follow(client, {"_type": "url", "url": url}, hops_left=MAX_HOPS)
    if video.get("is_live") or video.get("live_status") in ("is_live", "is_upcoming"):
        raise VideoUnavailable(Reason.LIVE)
    if video.get("section_start") or video.get("section_end"):
        # Only ffmpeg could fetch such an excerpt, and the whole video is not what was asked for.
        raise VideoUnavailable(Reason.UNSUPPORTED)
    video |= client.process_video_result(video, download=False)
    formats = video.get("formats") or [dict(video)]
    video["formats"] = [each for each in formats if each["protocol"] in _NATIVE_PROTOCOLS]
    if video["generic_url"] and not video.get("duration"):
        _refuse_endless_hls(client, video["formats"])
    return video


def _follow(client: Client, result: Info, *, hops_left: int) -> Info:
    kind = result.get("_type", "video")
    if kind == "video":
        if result["extractor_key"] == "HTML5MediaEmbed":  # It numbers even a page's only video.
            result["title"] = result["title"].removesuffix(" (1)")
        return result
    if hops_left == 0:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    if kind not in ("url", "url_transparent"):
        return _follow(client, _first_of_post(result), hops_left=hops_left - 1)
    video = _follow(client, _extract(client, result), hops_left=hops_left - 1)
    # A known site's video is cached for everyone, so a stranger's page may not retitle it.
    if kind == "url" or (result["generic_url"] and not video["generic_url"]):
        return video
    return video | {
        key: value for key, value in result.items() if value is not None and key not in _IDENTITY
    }


def _extract(client: Client, reference: Info) -> Info:
    url = sanitize_url(reference["url"], scheme="https")
    result: Info | None = client.extract_info(
        url, download=False, ie_key=reference.get("ie_key"), process=False
    )
    if not result:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    # A player found in a page bears its own extractor's name, but the page chose its id.
    key = result["extractor_key"]
    is_generic = key == "Generic" or not client.get_info_extractor(key).suitable(url)
    result["generic_url"] = unsmuggle_url(url)[0] if is_generic else None
    return result


def _first_of_post(result: Info) -> Info:
    """yt-dlp calls both a post with several videos and a channel a playlist.

    A post's videos are all at hand. A playlist's are loaded in pages, or are links to other posts.
    """
    entries = result.get("entries")
    if not isinstance(entries, list):
        raise VideoUnavailable(Reason.PLAYLIST)
    if not entries:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    first: Info = entries[0]
    # The generic extractor rates a web page, but not a feed.
    is_web_page = result["generic_url"] and "age_limit" in result
    if not is_web_page and first.get("_type", "video") != "video":
        raise VideoUnavailable(Reason.PLAYLIST)
    inherited = ("id", "title", "extractor", "extractor_key", "webpage_url", "generic_url")
    return {key: result.get(key) for key in inherited} | {
        key: value for key, value in first.items() if value is not None
    }


def _refuse_endless_hls(client: Client, formats: list[Info]) -> None:
    """yt-dlp notices a live manifest when it is the link itself, but not when a page embeds it."""
    if not formats or formats[-1]["protocol"] not in _HLS_PROTOCOLS:
        return
    best = formats[-1]
    response = client.urlopen(Request(best["url"], headers=best["http_headers"]))
    manifest = response.read().decode(errors="replace")
    if "#EXT-X-ENDLIST" not in manifest:
        raise VideoUnavailable(Reason.LIVE)
    best.update(url=response.url, hls_media_playlist_data=manifest)  # Saves the fetch a request.
