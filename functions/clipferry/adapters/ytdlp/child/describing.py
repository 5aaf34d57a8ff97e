"""Cuts yt-dlp's account of a post down to what the function needs."""

from collections.abc import Collection

from yt_dlp.utils import filesize_from_tbr, int_or_none, unsmuggle_url

from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.formats import has_picture, has_sound, is_sectioned
from clipferry.adapters.ytdlp.child.resolving import FoundPost
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE
from clipferry.adapters.ytdlp.child.subtitles.tracks import has_subtitles
from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles import traits_of
from clipferry.domain.links.sites import is_on_video_site
from clipferry.domain.links.urls import is_web, normalise
from clipferry.domain.values import digest

_PLAYABLE_PICTURES = ("avc", "h264")
_PLAYABLE_SOUNDS = ("mp4a", "aac", "mp3")
_HE_AAC = ("mp4a.40.5", "mp4a.40.29")  # Only AAC-LC is sent as it is.
_LIKELY_PLAYABLE_EXTENSIONS = ("mp4", "m4v", "mov", "m4a", "mp3")


def describe(
    found: FoundPost, *, is_restricted: bool, broken_profiles: Collection[str] = ()
) -> messages.Resolved:
    post, first = found.post, found.videos[0]
    post_id = _post_id(found)
    may_be_photo = bool(post.get("direct")) and not post.get("is_embedded")
    return messages.Resolved(
        extractor=post["extractor_key"],
        # An id can hold a link, which grows sixfold when Cyrillic letters are percent-encoded.
        id=post_id if len(post_id) <= messages.MAX_ID_CHARS else digest(post_id),
        title=_text(post.get("title") or first.get("title")),
        description=_text(post.get("description") or first.get("description")),
        performer=_text(first.get("artist") or first.get("uploader") or first.get("channel")),
        wrapper_title=_text(post.get("wrapper_title")),
        author=_text(post.get("post_author")),
        text=_text(post.get("post_text")),
        may_be_photo=may_be_photo,
        # A post makes a bare picture its own, but not another site's gallery.
        is_image_link=bool(post.get("is_gallery")) or (may_be_photo and "post_text" not in post),
        has_soundtrack=bool(post.get("soundtrack")) and not first.get("is_soundtrack"),
        page_url=unsmuggle_url(post["webpage_url"])[0][: messages.MAX_URL_CHARS],
        is_generic=any(each["is_generic"] for each in (post, *found.videos)),
        is_adult=any((each.get("age_limit") or 0) >= ADULT_AGE for each in (post, *found.videos)),
        is_preview=any(map(_is_preview, found.videos)),
        is_restricted=is_restricted,
        items=[_item_formats(item) for item in found.items],
        videos_past_limit=found.videos_past_limit,
        broken_profiles=tuple(sorted(broken_profiles)),
    )


def _post_id(found: FoundPost) -> str:
    if "entries" not in found.post:
        return _id(found.post)
    # With its items, because a post can be edited, and some sites give it its first item's id.
    items = (f"{video['extractor_key']} {_id(video)}" for video in found.videos)
    return f"{_id(found.post)} post {digest(*items)}"


def _id(result: Info) -> str:
    """Links that give the same id share the stored files, with their names and covers."""
    if _has_sitewide_id(result):
        return str(result["id"])
    urls = filter(None, (result.get("wrapper_url"), result["source_url"]))
    return " ".join((*(normalise(it) if is_web(it) else it for it in urls), str(result.get("id"))))


def _has_sitewide_id(result: Info) -> bool:
    """A generic id is only a file name, and a small site's may count within a channel or a host."""
    own_id, traits = result.get("id"), traits_of(result["extractor_key"])
    if not own_id or result["is_generic"] or not is_on_video_site(result["source_url"]):
        return False
    may_be_quoted = traits.can_quote and own_id != result["page_id"]
    return traits.has_unique_ids and (not may_be_quoted or bool(result.get("has_own_words")))


def _is_preview(video: Info) -> bool:
    """Extractors say it in the names of the formats. A generic name is the site's own choice."""
    names = (f"{it['format_id']} {it.get('format_note')}" for it in video["formats"])
    may_be = not (video["is_generic"] or video.get("is_photo"))
    return may_be and all("preview" in name.lower() for name in names)


def _text(text: str | None) -> str:
    # A site's JSON can hold half a surrogate pair, which UTF-8 cannot.
    return (text or "")[: messages.MAX_TITLE_CHARS].encode(errors="replace").decode()


def _item_formats(item: Info | Reason) -> messages.ItemFormats:
    if isinstance(item, Reason):
        return messages.ItemFormats(failure=item)
    duration = item.get("duration")
    streams = [
        _stream(each, duration) for each in reversed(item["formats"][-messages.MAX_STREAMS :])
    ]
    return messages.ItemFormats(
        duration_seconds=duration,
        streams=streams,
        loops=bool(item.get("loops")),
        is_photo=bool(item.get("is_photo")),
        has_subtitles=has_subtitles(item),
        subtitle_language=item.get("subtitle_language"),
    )


def _stream(details: Info, duration_seconds: float | None) -> messages.OfferedStream:
    sides = (details.get("width"), details.get("height"))
    return messages.OfferedStream(
        id=details["format_id"],
        has_picture=has_picture(details),
        has_sound=has_sound(details),
        promises_sound=has_sound(details)
        and (bool(details.get("acodec")) or not has_picture(details)),
        is_seekable=is_sectioned(details),
        is_mirror=bool(details.get("is_mirror")),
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
        return details.get("ext") in _LIKELY_PLAYABLE_EXTENSIONS
    playable = _PLAYABLE_PICTURES if is_picture else _PLAYABLE_SOUNDS
    return codec not in _HE_AAC and str(codec).lower().startswith(playable)
