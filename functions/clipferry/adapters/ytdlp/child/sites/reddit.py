"""Reddit: a post's pictures and words, a crosspost's original, and which videos are GIFs."""

import re
from typing import Any

from yt_dlp.utils import determine_ext, traverse_obj, unescapeHTML

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra
from clipferry.domain.links.sites import host_of, is_within
from clipferry.domain.media.specs import MAX_POST_ITEMS

MAX_LOOP_SECONDS = 60  # Reddit calls every silent video a GIF, and a long one needs its seek bar.

_PICTURE_HOSTS = ("i.redd.it", "preview.redd.it")
_PREVIEW = re.compile(r"^https://preview\.redd\.it/([^?]+).*")
_ORIGINAL = r"https://i.redd.it/\1"
# What stands in a text post where its picture is shown.
_INLINE_PICTURE = re.compile(
    r"^(https://(preview|i)\.redd\.it/\S+|!\[\w+\]\(.+\))$\n*", re.MULTILINE
)


class Post(Extra):
    METHODS = ("_download_json",)

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._post: Info = traverse_obj(returned, (0, "data", "children", 0, "data")) or {}
        self._original: Info = traverse_obj(self._post, ("crosspost_parent_list", 0)) or self._post

    def whole_post(self, plain: Info) -> Info | None:
        uploads = _uploads(self._original)
        found = {video["id"]: video for video in posts.videos_in(plain)}
        if {*uploads} <= {*found}:
            return None
        entries = [
            found.get(media_id) or self._entry(media_id, media, is_taken=number <= MAX_POST_ITEMS)
            for number, (media_id, media) in enumerate(uploads.items(), start=1)
        ]
        return {"title": _text(self._post, "title"), "entries": entries}

    def changes(self, result: Info) -> Info:
        post, original = self._post, self._original
        author = posts.first_text(post, "author")
        body = _INLINE_PICTURE.sub("", _text(post, "selftext"))
        changes = posts.words(author and f"u/{author}", _text(post, "title"), body)
        if traverse_obj(original, (("secure_media", "media"), "reddit_video", "is_gif", any)):
            changes["loops"] = (result.get("duration") or 0) <= MAX_LOOP_SECONDS
        if post.get("over_18") or original.get("over_18"):
            changes["age_limit"] = ADULT_AGE
        # A link post can name a video that was uploaded with another post.
        is_inline = result.get("id") in (original.get("media_metadata") or {})
        is_own = original.get("is_video", True) or is_inline
        if "formats" not in result or result.get("has_own_words") or not is_own:
            return changes
        return changes | {
            "wrapper_title": result["title"],
            "title": original.get("title") or "",
            "description": original.get("selftext"),
            "uploader": original.get("author"),
            "has_own_words": True,
        }

    def _entry(self, media_id: str, media: Info, *, is_taken: bool) -> Info:
        # Another post can show the same picture, so the id names the post whose title it has.
        entry_id = f"{self.extractor.get_temp_id(self.url)}/{media_id}"
        gif, mp4, stream = (_text(media, it) for it in (("s", "gif"), ("s", "mp4"), "dashUrl"))
        if gif or mp4:
            entry = posts.loop(entry_id, gif=gif, mp4=mp4)
        elif stream and is_taken:
            formats = self.extractor._extract_mpd_formats(stream, entry_id, fatal=False)
            entry = {"id": entry_id, "formats": formats}
        else:
            entry = posts.photo(entry_id, _copies(media))
        return entry | {"has_own_words": True}


def _uploads(post: Info) -> dict[str, Info]:
    """What was uploaded with the post, in order and by id, in the form of `media_metadata`."""
    url, metadata = _text(post, "url"), post.get("media_metadata") or {}
    if listed := traverse_obj(post, ("gallery_data", "items", ..., "media_id", {str})):
        return {media_id: metadata.get(media_id) or {} for media_id in listed}
    if host_of(url) in _PICTURE_HOSTS and determine_ext(url) not in ("gif", "mp4"):
        previews = traverse_obj(post, ("preview", "images", [0], "source", {"u": "url"}))
        return {posts.file_stem(url): {"p": previews, "s": {"u": url}}}
    if not (post.get("is_self") or is_within(host_of(url), "reddit.com")):
        return {}  # It links to another site, whose preview is no part of the post.
    # The ids of a community's emoji and of Giphy's GIFs have a bar.
    inline = [media_id for media_id in metadata if "|" not in media_id]
    return {it: metadata[it] for it in sorted(inline, key=_text(post, "selftext").find)}


def _copies(media: Info) -> list[Info]:
    """A gallery names only previews, which are encoded anew. Each original has the same name."""
    if media.get("status", "valid") != "valid":
        return []
    copies = [
        {"url": _text(it, "u"), "width": it.get("x"), "height": it.get("y")}
        for it in traverse_obj(media, ((("p", -1), "s"), {dict}))
    ]
    return copies + [it | {"url": _PREVIEW.sub(_ORIGINAL, it["url"])} for it in copies[-1:]]


def _text(source: Info, path: Any) -> str:
    """Reddit's JSON escapes its texts and addresses as for HTML."""
    return str(unescapeHTML(posts.first_text(source, path)))
