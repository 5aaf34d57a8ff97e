"""Cuts yt-dlp's account of a video down to what the function needs."""

from yt_dlp.utils import filesize_from_tbr, int_or_none, unsmuggle_url

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.messages import MAX_STREAMS, MAX_TITLE_CHARS, Resolved, Stream


def describe(video: Info) -> Resolved:
    duration = video.get("duration")
    generic_url = video["generic_url"]
    streams = [_stream(each, duration) for each in reversed(video["formats"][-MAX_STREAMS:])]
    return Resolved(
        extractor=video["extractor_key"],
        # A generic id is only a file name, which different videos share.
        id=f"{generic_url} {video['id']}" if generic_url else video["id"],
        # A site's JSON can hold half a surrogate pair, which UTF-8 cannot.
        title=video["title"][:MAX_TITLE_CHARS].encode(errors="replace").decode(),
        page_url=unsmuggle_url(video["webpage_url"])[0],
        is_generic=bool(generic_url),
        duration_seconds=duration,
        streams=[stream for stream in streams if stream.has_picture or stream.has_sound],
    )


def _stream(details: Info, duration_seconds: float | None) -> Stream:
    sides = (details.get("width"), details.get("height"))
    return Stream(
        id=details["format_id"],
        has_picture=details.get("vcodec") != "none",
        has_sound=details.get("acodec") != "none",
        preference=details["preference"] if details.get("preference") is not None else -1,
        shorter_side_pixels=int_or_none(min(filter(None, sides), default=None)),
        size_bytes=int_or_none(
            details.get("filesize")
            or details.get("filesize_approx")
            or filesize_from_tbr(details.get("tbr"), duration_seconds)
        ),
    )
