"""Adds to yt-dlp's formats what an HLS master playlist says about their sound and subtitles."""

from itertools import pairwise
from urllib.parse import urljoin

from yt_dlp.utils import parse_codecs, parse_m3u8_attributes

from clipferry.adapters.ytdlp.child.client import Info


def amend_sounds(formats: list[Info], master: str, url: str) -> None:
    """yt-dlp takes a variant without CODECS to hold its own sound, whatever group it names. And it
    knows a dub only by DEFAULT=NO, which a playlist may leave unsaid."""
    lines = [it.strip() for it in master.splitlines()]
    sounds = _media(master, "AUDIO")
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


def amend_subtitles(subtitles: Info, master: str, url: str) -> None:
    listed = _media(master, "SUBTITLES")
    forced = {urljoin(url, it.get("URI")) for it in listed if it.get("FORCED") == "YES"}
    for track in (it for tracks in subtitles.values() for it in tracks):
        track["is_forced"] = track["url"] in forced
        if track["ext"] != "vtt":  # yt-dlp knows a playlist only by its extension.
            track["protocol"] = "m3u8_native"


def _media(master: str, kind: str) -> list[dict[str, str]]:
    tags = (it for it in map(str.strip, master.splitlines()) if it.startswith("#EXT-X-MEDIA:"))
    return [it for it in map(parse_m3u8_attributes, tags) if it.get("TYPE") == kind]
