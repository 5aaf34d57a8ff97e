"""Which subtitles a video has, and which of them answer a request for a language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from yt_dlp.utils.networking import HTTPHeaderDict

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.formats import has_picture
from clipferry.adapters.ytdlp.child.resolving import FoundPost
from clipferry.adapters.ytdlp.child.subtitles.languages import base_of, is_second_form
from clipferry.adapters.ytdlp.messages import LANGUAGE_PATTERN
from clipferry.domain.failures import MAX_LANGUAGES_LISTED, Alternative, Reason, VideoUnavailable

_CHATS = ("live_chat", "rechat", "danmaku", "comments")  # yt-dlp lists these among the languages.
# Best first. YouTube's automatic WebVTT repeats each line as it scrolls, and its SRT does not.
_KNOWN_EXTENSIONS = ("srt", "vtt", "ass", "ssa", "ttml", "dfxp", "tt")
# Any other extension is worth a try, since yt-dlp takes it from an address such as `captions.php`.
_UNREADABLE_EXTENSIONS = re.compile(r"json3?|srv\d|mp4|ismt|scc|sami|smi|stl|creator_caption")
_ORIGINAL = "-orig"
_UNDETERMINED = "und"


@dataclass(frozen=True)
class _Track:
    language: str
    is_automatic: bool
    is_forced: bool
    details: Info


def has_subtitles(video: Info) -> bool:
    return any(_tracks(video))


def with_subtitles(found: FoundPost, language: str) -> FoundPost:
    """Each video's `formats` become its tracks in that language, worst first."""
    items = [it if isinstance(it, Reason) else _in_language(it, language) for it in found.items]
    if (chosen := replace(found, items=items)).videos:
        return chosen
    tracks = [track for video in found.videos for track in _tracks(video)]
    languages = dict.fromkeys(it.language for it in sorted(tracks, key=lambda it: it.is_automatic))
    listed = [Alternative(value=it) for it in languages][:MAX_LANGUAGES_LISTED]
    raise VideoUnavailable(Reason.NO_SUBTITLES, alternatives=listed)


def _in_language(video: Info, wanted: str) -> Info | Reason:
    if video.get("is_photo"):
        return Reason.NOT_VIDEO
    tracks = list(_tracks(video))
    if any(it.language != _UNDETERMINED for it in tracks):  # Or else there is nothing to choose by.
        tracks = [it for it in tracks if base_of(it.language) == base_of(wanted)]
    if not tracks:
        return Reason.NO_SUBTITLES
    best = min(tracks, key=lambda it: _distance(it, wanted))
    copies = [it.details for it in tracks if replace(it, details=best.details) == best]
    kind = "automatic" if best.is_automatic else "written"
    # The media's headers, since a site that wants a Referer for one wants it for the other.
    headers = video["formats"][-1].get("http_headers")
    streams = (
        it for it in video["formats"] if it["protocol"].startswith("m3u8") and has_picture(it)
    )
    clocked = next(streams, None)
    formats = [
        {"protocol": "https"}
        | details
        | {
            "format_id": f"{best.language}-{kind}-{number}",
            "video": clocked,  # HLS ties the cues' times to its clock.
            "http_headers": HTTPHeaderDict(headers, details.get("http_headers")),
        }
        for number, details in enumerate(sorted(copies, key=_extension_rank))
    ]
    return video | {"formats": formats[::-1], "subtitle_language": best.language}


def _tracks(video: Info) -> Iterator[_Track]:
    automatic = video.get("automatic_captions") or {}
    yield from _readable(video.get("subtitles") or {}, is_automatic=False)
    # YouTube marks the spoken language. Its others are machine translations, which it rations.
    spoken = {
        name.removesuffix(_ORIGINAL): tracks
        for name, tracks in automatic.items()
        if str(name).endswith(_ORIGINAL)
    }
    yield from _readable(spoken or automatic, is_automatic=True)
    if not automatic:  # A site with automatic captions may have put them in its manifests too.
        in_manifests = (it.get("manifest_subtitles") for it in video["formats"])
        yield from _readable(next(filter(None, in_manifests), {}), is_automatic=False)


def _readable(by_name: Info, *, is_automatic: bool) -> Iterator[_Track]:
    for name, tracks in by_name.items():
        for details in tracks if name not in _CHATS else ():
            url, extension = details.get("url") or "", details.get("ext") or ""
            is_readable = not _UNREADABLE_EXTENSIONS.fullmatch(extension)
            has_source = url or details.get("data") or details.get("periods")
            if is_readable and has_source and "tlang=" not in url:
                yield _Track(_tag(name), is_automatic, bool(details.get("is_forced")), details)


def _tag(name: object) -> str:
    """A site chooses the name, such as `en_US` or `English (CC)`. Only a plain start is kept."""
    tag = re.match(rf"{LANGUAGE_PATTERN}\b", str(name or "").lower().replace("_", "-"))
    return tag[0] if tag else _UNDETERMINED


def _distance(track: _Track, wanted: str) -> tuple[int, ...]:
    """Lower is better. A forced track has only the lines that are spoken in another language."""
    tag = track.language
    is_written_otherwise = is_second_form(tag) != is_second_form(wanted)
    return track.is_forced, track.is_automatic, is_written_otherwise, tag != wanted, len(tag)


def _extension_rank(details: Info) -> int:
    return (*_KNOWN_EXTENSIONS, details.get("ext")).index(details.get("ext"))
