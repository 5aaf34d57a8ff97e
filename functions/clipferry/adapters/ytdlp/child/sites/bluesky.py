"""Bluesky: the rating of a post that quotes or links to a video. yt-dlp gives only the video's."""

from typing import Any

from yt_dlp.utils import traverse_obj

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra

_ADULT_LABELS = {"sexual", "porn", "graphic-media"}  # The same as yt-dlp's.
_POST_AND_QUOTE = (None, ("embed", "record", (None, "record")))


class Labels(Extra):
    METHOD = "_extract_post"

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._labels = set(traverse_obj(returned, (_POST_AND_QUOTE, "labels", ..., "val")))

    def changes(self, result: Info) -> Info:
        return {"age_limit": ADULT_AGE} if self._labels & _ADULT_LABELS else {}
