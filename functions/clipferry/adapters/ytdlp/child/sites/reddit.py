"""Reddit: the title and rating of a crosspost's original, and which videos are GIFs."""

from typing import Any

from yt_dlp.utils import traverse_obj

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra

MAX_LOOP_SECONDS = 60  # Reddit calls every silent video a GIF, and a long one needs its seek bar.


class Crosspost(Extra):
    METHOD = "_download_json"

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._post: Info = traverse_obj(returned, (0, "data", "children", 0, "data"))

    def changes(self, result: Info) -> Info:
        parent = traverse_obj(self._post, ("crosspost_parent_list", 0))
        original = parent or self._post
        is_gif = traverse_obj(original, (("secure_media", "media"), "reddit_video", "is_gif", any))
        changes: Info = {
            "loops": bool(is_gif) and (result.get("duration") or 0) <= MAX_LOOP_SECONDS
        }
        if original.get("over_18"):
            changes["age_limit"] = ADULT_AGE
        # A link post can name a video that was uploaded with another post.
        is_inline = result.get("id") in (original.get("media_metadata") or {})
        if "formats" not in result or not (original.get("is_video", True) or is_inline):
            return changes
        return changes | {
            "wrapper_title": result["title"],
            "title": original.get("title") or "",
            "description": original.get("selftext"),
            "uploader": original.get("author"),
            "has_own_words": True,
        }
