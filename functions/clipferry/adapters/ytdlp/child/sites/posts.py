"""The parts from which the extras build a post: its photos, its author and its text."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from yt_dlp.utils import MEDIA_EXTENSIONS, int_or_none, traverse_obj, url_or_none

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.domain.links.sites import is_on_video_site

MAX_PHOTO_COPIES = 3  # Sites list a dozen sizes, and each one that fails costs a request.

_FILE_EXTENSIONS = ("gif", "m3u8", "mpd", *MEDIA_EXTENSIONS.video, *MEDIA_EXTENSIONS.audio)


def photo(photo_id: str | None, copies: Iterable[Info]) -> Info:
    """Each copy has a `url` and perhaps its sides, and the best is the last. A copy that is the
    same file as the best has `is_mirror`.

    A photo with no copy stands for one that the site has lost, and is counted as failed.
    """
    by_url = {url: copy for copy in copies if (url := url_or_none(copy.get("url")))}
    formats = [
        {
            "url": url,
            "format_id": f"photo{number}",
            "width": int_or_none(copy.get("width")),
            "height": int_or_none(copy.get("height")),
            "is_mirror": copy.get("is_mirror"),
        }
        for number, (url, copy) in enumerate(list(by_url.items())[-MAX_PHOTO_COPIES:])
    ]
    return {"id": photo_id, "is_photo": True, "formats": formats}


def loop(loop_id: str, *, gif: str | None, mp4: str | None = None) -> Info:
    """An animated picture. An MP4 of it is smaller than the GIF, and needs no encoding."""
    formats = [
        {"url": url, "format_id": kind, "ext": kind, "acodec": "none", "preference": rank}
        for rank, (kind, url) in enumerate({"gif": gif, "mp4": mp4}.items())
        if url
    ]
    return {"id": loop_id, "loops": True, "formats": formats}


def by_size(copies: list[Info]) -> list[Info]:
    """Smallest first, or as they are if one of them does not state its width."""
    widths = [int_or_none(copy.get("width")) for copy in copies]
    return sorted(copies, key=lambda copy: int(copy["width"])) if all(widths) else copies


def videos_in(plain: Info) -> list[Info]:
    """The videos that yt-dlp found in the post itself, without the pages that it links to."""
    return [entry for entry in entries_of(plain) if entry.get("formats")]


def entries_of(plain: Info) -> list[Info]:
    return list(plain.get("entries") or [plain])


def is_file_link(url: str | None) -> bool:
    """Whether it is named like a media file, which a post shows as if it were its own."""
    return PurePosixPath(urlsplit(url or "").path).suffix[1:].lower() in _FILE_EXTENSIONS


def is_video_link(url: str | None) -> bool:
    return bool(url and is_on_video_site(url))


def file_stem(url: str) -> str:
    """A picture's name stays the same, where its address has a signature that changes."""
    return PurePosixPath(urlsplit(url).path).stem


def first_text(source: Any, *paths: Any) -> str:
    """The first of these places that holds more than white space."""
    texts = (traverse_obj(source, path, expected_type=str, get_all=False) for path in paths)
    return next((text.strip() for text in texts if text and text.strip()), "")


def words(author: str, *paragraphs: str) -> Info:
    """A post's author and text. A title that the body repeats is given once."""
    text = "\n\n".join(dict.fromkeys(filter(None, map(str.strip, paragraphs))))
    return {"post_author": author, "post_text": text}


def author_of(name: str, handle: str) -> str:
    if name and handle:
        return f"{name} (@{handle})"
    return f"@{handle}" if handle else name
