"""Bluesky: a post's pictures and words, and its rating. yt-dlp gives only a video's own."""

from itertools import zip_longest
from typing import Any

from yt_dlp.utils import traverse_obj, update_url_query

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra

_ADULT_LABELS = {"sexual", "porn", "nudity", "graphic-media"}
_QUOTE = ("embed", "record", ("record", None), {dict}, any)
# An embed with a quote keeps its own pictures under `media`, and a gallery calls them `items`.
_PICTURES = ((None, "media"), ("images", "items"), ..., {dict})


class Post(Extra):
    METHODS = ("_extract_post",)

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._post: Info = returned
        self._quoted: Info = traverse_obj(returned, _QUOTE) or {}
        self._text = posts.first_text(returned, ("record", "text"))

    def whole_post(self, plain: Info) -> Info | None:
        own = self._photos(self._post, "embed", "record")
        link = traverse_obj(self._post, ("embed", "media", "external", "uri"))
        quoted = [] if posts.is_video_link(link) else self._photos(self._quoted, "embeds", "value")
        if not (own or quoted) or self.prefers_links(plain):
            return None
        # Bluesky shows a GIF as a link to its file.
        films = [
            it
            for it in posts.entries_of(plain)
            if it.get("formats") or posts.is_file_link(it.get("url"))
        ]
        # A post has pictures or a video, so a video here stands between the two posts' pictures.
        return {"title": self._text, "entries": [*own, *films, *quoted]}

    def changes(self, result: Info) -> Info:
        name, handle = (
            posts.first_text(self._post, ("author", it)) for it in ("displayName", "handle")
        )
        changes = posts.words(posts.author_of(name, handle), self._text)
        # A label on an account holds for all of its posts.
        labels = traverse_obj(
            [self._post, self._quoted], (..., (None, "author"), "labels", ..., "val")
        )
        return changes | ({"age_limit": ADULT_AGE} if _ADULT_LABELS & {*labels} else {})

    def _photos(self, post: Info, view_key: str, record_key: str) -> list[Info]:
        """The view names the site's own encodings, and the record the files as they were posted."""
        views = traverse_obj(post, (view_key, (None, 0), *_PICTURES))
        records = traverse_obj(post, (record_key, "embed", *_PICTURES))
        uploads = self._uploads(post, records) if views else []
        photos = []
        for view, upload in zip_longest(views, uploads[: len(views)]):
            if url := posts.first_text(view, "fullsize", "thumb", "thumbnail"):
                sides = view.get("aspectRatio") or {}
                copies = (sides | {"url": it} for it in (url, upload))
                photos.append(posts.photo(posts.file_stem(url), copies))
        return photos

    def _uploads(self, post: Info, records: list[Info]) -> list[str | None]:
        did = traverse_obj(post, ("author", "did", {str}))
        cids = [
            traverse_obj(it, ("image", (("ref", "$link"), "cid"), {str}, any)) for it in records
        ]
        if not (did and any(cids)):
            return []
        url = f"{self.extractor._get_service_endpoint(did, None)}/xrpc/com.atproto.sync.getBlob"
        return [cid and update_url_query(url, {"did": did, "cid": cid}) for cid in cids]
