"""Cuts yt-dlp's account of a post down to what the function needs."""

from yt_dlp.utils import filesize_from_tbr, int_or_none, unsmuggle_url

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.formats import has_picture, has_sound
from clipferry.adapters.ytdlp.child.resolving import Found
from clipferry.adapters.ytdlp.messages import MAX_STREAMS, MAX_TITLE_CHARS, Offer, Resolved, Stream
from clipferry.domain.failures import Reason
from clipferry.domain.links import normalise
from clipferry.domain.sites import host_of, video_site
from clipferry.domain.values import digest

ADULT_AGE = 18

_PLAYABLE_PICTURES = ("avc", "h264")
_PLAYABLE_SOUNDS = ("mp4a", "aac", "mp3")
_LIKELY_PLAYABLE_EXTENSIONS = ("mp4", "m4v", "mov", "m4a", "mp3")


def describe(found: Found, *, is_restricted: bool) -> Resolved:
    post, first = found.post, found.videos[0]
    return Resolved(
        extractor=post["extractor_key"],
        id=_post_id(found),
        title=_text(post.get("title") or first["title"]),
        description=_text(post.get("description") or first.get("description")),
        performer=_text(first.get("artist") or first.get("uploader") or first.get("channel")),
        page_url=unsmuggle_url(post["webpage_url"])[0],
        is_generic=any(each["is_generic"] for each in (post, *found.videos)),
        is_adult=any((each.get("age_limit") or 0) >= ADULT_AGE for each in (post, *found.videos)),
        is_restricted=is_restricted,
        offers=[_offer(item) for item in found.items],
        videos_past_limit=found.videos_past_limit,
    )


def _post_id(found: Found) -> str:
    if "entries" not in found.post:
        return _id(found.post)
    # With its items, because a post can be edited, and some sites give it its first item's id.
    items = (f"{video['extractor_key']} {_id(video)}" for video in found.videos)
    return f"{_id(found.post)} post {digest(*items)}"


def _id(result: Info) -> str:
    """A generic id is only a file name, and a small site's may count within a channel or a host."""
    url, own_id = result["source_url"], result.get("id")
    if own_id and not result["is_generic"] and video_site(host_of(url)):
        return str(own_id)
    is_web = url.lower().startswith(("http://", "https://"))
    return f"{normalise(url) if is_web else url} {own_id}"


def _text(text: str | None) -> str:
    # A site's JSON can hold half a surrogate pair, which UTF-8 cannot.
    return (text or "")[:MAX_TITLE_CHARS].encode(errors="replace").decode()


def _offer(item: Info | Reason) -> Offer:
    if isinstance(item, Reason):
        return Offer(failure=item)
    duration = item.get("duration")
    streams = [_stream(each, duration) for each in reversed(item["formats"][-MAX_STREAMS:])]
    return Offer(duration_seconds=duration, streams=streams)


def _stream(details: Info, duration_seconds: float | None) -> Stream:
    sides = (details.get("width"), details.get("height"))
    return Stream(
        id=details["format_id"],
        has_picture=has_picture(details),
        has_sound=has_sound(details),
        is_playable=_is_playable(details),
        preference=_rank(details.get("preference")),
        language_preference=_rank(details.get("language_preference")),
        shorter_side_pixels=int_or_none(min(filter(None, sides), default=None)),
        sound_kbps=details.get("abr"),
        size_bytes=int_or_none(
            details.get("filesize")
            or details.get("filesize_approx")
            or filesize_from_tbr(details.get("tbr"), duration_seconds)
        ),
    )


def _rank(preference: float | None) -> float:
    return -1 if preference is None else preference  # yt-dlp's default.


def _is_playable(details: Info) -> bool:
    if details.get("dynamic_range") not in (None, "SDR"):
        return False
    is_picture = has_picture(details)
    codec = details.get("vcodec" if is_picture else "acodec")
    if not codec:
        return details["ext"] in _LIKELY_PLAYABLE_EXTENSIONS
    return str(codec).lower().startswith(_PLAYABLE_PICTURES if is_picture else _PLAYABLE_SOUNDS)
