"""Adds to yt-dlp's formats what an HLS master playlist says about their sound."""

from itertools import pairwise
from urllib.parse import urljoin

from yt_dlp.utils import parse_codecs, parse_m3u8_attributes

from clipferry.adapters.ytdlp.child.client import Info


def amend_sounds(formats: list[Info], master: str, url: str) -> None:
    """yt-dlp takes a variant without CODECS to hold its own sound, whatever group it names. And it
    knows a dub only by DEFAULT=NO, which a playlist may leave unsaid."""
    lines = [it.strip() for it in master.splitlines()]
    media = [parse_m3u8_attributes(it) for it in lines if it.startswith("#EXT-X-MEDIA:")]
    sounds = [it for it in media if it.get("TYPE") == "AUDIO"]
    if not sounds:
        return
    sounds.sort(key=lambda it: it.get("DEFAULT") != "YES")
    played = {it.get("GROUP-ID"): it for it in reversed(sounds)}
    lines = [it for it in lines if it.startswith("#EXT-X-STREAM-INF:") or it[:1] not in ("#", "")]
    variants = {urljoin(url, uri): parse_m3u8_attributes(tag) for tag, uri in pairwise(lines)}
    offered = {it["url"] for it in formats if it.get("vcodec") == "none"}
    for details in formats:
        variant = variants.get(details["url"], {})
        if details.get("vcodec") == "none":
            details["main_language"] = sounds[0].get("LANGUAGE")
        elif "AUDIO" in variant and (sound := played.get(variant["AUDIO"])):
            if "URI" not in sound:  # The variant holds this one, and only the others are apart.
                own = parse_codecs(variant.get("CODECS")).get("acodec")
                details["acodec"] = None if own == "none" else own
            elif urljoin(url, sound["URI"]) in offered:
                details["acodec"] = "none"
