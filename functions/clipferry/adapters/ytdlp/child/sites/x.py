"""X: which media is a quoted tweet's, which is a GIF, and a refusal that looks like no video."""

import re
from typing import Any

from yt_dlp.utils import traverse_obj, url_basename

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra
from clipferry.domain.failures import Reason

_MEDIA = ((("extended_entities", "media"), "mediaDetails"), ..., {dict})


class Tweet(Extra):
    METHOD = "_extract_status"

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._tweet: Info = dict(returned)
        # The syndication API, which yt-dlp falls back on after a 429, has its own name for a quote.
        self._quoted: Info = returned.get("quoted_status") or returned.get("quoted_tweet") or {}
        self._gif_ids = set()
        for media in (*_media_of(self._tweet), *_media_of(self._quoted)):
            if media.get("type") == "animated_gif":
                if _id_of(media) == arguments[0]:  # The syndication API gives a GIF no id.
                    media["id_str"] = url_basename(media["video_info"]["variants"][0]["url"])
                self._gif_ids.add(_id_of(media))
                # X's own link to a GIF ends in /photo/1, and yt-dlp refuses an item of this type.
                media["type"] = "video"

    def refusal(self) -> Reason | None:
        """A guest gets no tweet body where a login is wanted. A photo tweet has a body."""
        if any(self._tweet.values()):
            return None
        return Reason.REMOVED if getattr(self.extractor, "is_logged_in", False) else Reason.BLOCKED

    def changes(self, result: Info) -> Info:
        media_id = str(result.get("id"))
        changes: Info = {"loops": media_id in self._gif_ids}
        if _is_sensitive(self._tweet) or _is_sensitive(self._quoted):
            changes["age_limit"] = ADULT_AGE
        if traverse_obj(self._tweet, ("user", "protected")):
            changes["availability"] = "private"
        is_quoted = media_id in {*map(_id_of, _media_of(self._quoted))}
        source = self._quoted if is_quoted else self._tweet
        if media_id not in _own_media_ids(source):
            return changes
        # yt-dlp drops a quoted tweet's author, so the media's words name none on either way to it.
        text = re.sub(r"https?://\S+", "", source.get("full_text") or source.get("text") or "")
        words = {"title": text, "description": text, "uploader": "", "has_own_words": True}
        return changes | words | {"wrapper_title": result["title"]}


def _media_of(tweet: Info) -> list[Info]:
    return list(traverse_obj(tweet, _MEDIA))


def _id_of(media: Info) -> str:
    return str(media.get("id_str") or media.get("id"))


def _own_media_ids(tweet: Info) -> set[str]:
    """A tweet can also show a video that was posted in another, its source."""
    return {_id_of(it) for it in _media_of(tweet) if not it.get("source_status_id_str")}


def _is_sensitive(tweet: Info) -> bool:
    warnings = (media.get("sensitive_media_warning") for media in _media_of(tweet))
    return bool(tweet.get("possibly_sensitive")) or any(warnings)
