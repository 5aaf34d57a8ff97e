"""Pinterest: a pin's words and pictures, and every page of a story. yt-dlp gives one video."""

import re
from typing import Any

from yt_dlp.utils import determine_ext, traverse_obj, unescapeHTML

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import Extra
from clipferry.domain.media.specs import MAX_POST_ITEMS

_AUTHORS = ("closeup_attribution", "native_creator", "pinner")
_BODIES = ("closeup_unified_description", "description", "seo_description")
_ORIGINALS = ("orig", "originals")
_SCALED = re.compile(r"(?<=^https://i\.pinimg\.com/)\d+x(?=/)")
_SQUARE_CUT = re.compile(r"\d+x\d+")  # A size such as `236x` keeps the picture's shape.


class Pin(Extra):
    METHODS = ("_call_api",)

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._pin: Info = returned["data"] or {}
        self._title = unescapeHTML(posts.first_text(self._pin, "title", "grid_title"))
        self._body = unescapeHTML(posts.first_text(self._pin, *_BODIES))

    def whole_post(self, plain: Info) -> Info | None:
        if "url" in plain:  # The pin is another site's player, and its picture only a cover.
            return None
        parts = _parts(self._pin)
        if not parts or (len(parts) == 1 and _is_video(parts[0])):
            return None
        entries = [
            self._entry(f"{self._pin['id']}/{number}", part, is_taken=number <= MAX_POST_ITEMS)
            for number, part in enumerate(parts, start=1)
        ]
        return {"title": self._title, "description": self._body, "entries": entries}

    def changes(self, result: Info) -> Info:
        author = traverse_obj(self._pin, (_AUTHORS, {dict}, filter, any))
        name, handle = (posts.first_text(author, it) for it in ("full_name", "username"))
        return posts.words(posts.author_of(name, handle), self._title, self._body)

    def _entry(self, entry_id: str, part: Info, *, is_taken: bool) -> Info:
        if _is_video(part):
            videos = (part.get("videos") or part.get("video")) if is_taken else None
            video = self.extractor._extract_video({"id": entry_id, "videos": videos})
            return {key: video[key] for key in ("id", "formats", "duration")}
        copies = _copies(part)
        if copies and determine_ext(copies[-1]["url"]) == "gif":
            return posts.loop(entry_id, gif=copies[-1]["url"])
        return posts.photo(entry_id, copies)


def _parts(pin: Info) -> list[Info]:
    """A story's pages, a carousel's slots, or the pin itself: each a video or a picture."""
    blocks = traverse_obj(pin, ("story_pin_data", "pages", ..., {_blocks}, ...))
    slots = traverse_obj(pin, ("carousel_data", "carousel_slots", ..., {dict}))
    parts = [it for it in blocks or slots if _is_video(it) or _copies(it)]
    # Most new pins are stories of one page, whose original is named by the pin.
    if len(parts) > 1 or (parts and (_is_video(parts[0]) or not _copies(pin))):
        return parts
    return [pin] if _is_video(pin) or _copies(pin) else []


def _blocks(page: Info) -> list[Info]:
    """A page's other blocks are text, music and stickers."""
    blocks = traverse_obj(page, ("blocks", lambda _, it: it.get("video") or it.get("image")))
    return [it for it in blocks if "sticker" not in str(it.get("type"))] or [page]


def _is_video(part: Info) -> bool:
    return any(map(part.get, ("videos", "video", "is_video")))


def _copies(part: Info) -> list[Info]:
    sizes = traverse_obj(part, "images", ("image", "images"), expected_type=dict) or {}
    sizes = {name: it for name, it in sizes.items() if traverse_obj(it, ("url", {str}))}
    originals = [it for name, it in sizes.items() if name in _ORIGINALS]
    scaled = {name: it for name, it in sizes.items() if name not in _ORIGINALS}
    whole = [it for name, it in scaled.items() if not _SQUARE_CUT.fullmatch(name)]
    copies = posts.by_size(whole or ([] if originals else [*scaled.values()]))
    if copies and not originals:  # A carousel names no originals, but they lie beside the rest.
        originals = [{"url": _SCALED.sub("originals", copies[-1]["url"])}]
    return copies + originals
