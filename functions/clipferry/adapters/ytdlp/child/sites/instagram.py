"""Instagram: a post's photos and words, and whether a post that took a login to see is public."""

import math
from typing import Any

from yt_dlp.utils import int_or_none, traverse_obj

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import Extra

_VIDEO_TYPE = 2
_SIGNS_OF_VIDEO = ("video_versions", "video_dash_manifest", "video_duration", "is_video")


class Post(Extra):
    METHODS = ("_extract_product",)

    _are_private: tuple[bool | None, ...] = ()  # One for each post or story item.

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        post = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
        # A public account can post for its close friends or its subscribers alone.
        has_audience = post.get("audience") not in (None, "", "default")
        self._are_private += (has_audience or traverse_obj(post, ("user", "is_private", {bool})),)
        name, handle = (posts.first_text(post, ("user", it)) for it in ("full_name", "username"))
        self._author = posts.author_of(name, handle)

        # The photos are filled in at once, since the extractor goes on to refuse a post that has no
        # formats, and to drop such an item of a story.
        items = traverse_obj(post, ("carousel_media", ..., {dict})) or [post]
        for entry, item in zip(returned.get("entries") or [returned], items, strict=True):
            if not entry["formats"] and not _is_video(item) and (copies := _copies(item)):
                entry |= posts.photo(entry["id"], copies) | {"title": f"Post by {handle}"}

    def changes(self, result: Info) -> Info:
        changes = posts.words(self._author, result.get("description") or "")
        if any(self._are_private):
            return changes | {"availability": "private"}
        return changes | ({} if None in self._are_private else {"availability": "public"})


def _is_video(item: Info) -> bool:
    """A video whose files are withheld still has its cover, which must not pass for a photo."""
    is_typed = item.get("media_type") == _VIDEO_TYPE or "Video" in str(item.get("__typename"))
    return is_typed or any(map(item.get, _SIGNS_OF_VIDEO))


def _copies(item: Info) -> list[Info]:
    """Instagram lists the whole picture first, and then smaller ones and square cuts of it."""
    listed = traverse_obj(item, ("image_versions2", "candidates", lambda _, it: it["url"]))
    copies = posts.by_size(listed[::-1]) or traverse_obj(item, (["display_uri"], {"url": None}))
    stated = traverse_obj(item, {"width": "original_width", "height": "original_height"})
    return [it for it in copies if _has_shape_of(it, stated or copies[-1])] or copies


def _has_shape_of(copy: Info, whole: Info) -> bool:
    sides = [int_or_none(it.get(side)) for it in (copy, whole) for side in ("width", "height")]
    return not all(sides) or math.isclose(sides[0] / sides[1], sides[2] / sides[3], rel_tol=0.02)
