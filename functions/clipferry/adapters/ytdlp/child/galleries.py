"""The photos of a page that declares itself a schema.org ImageGallery, and has no video.

Any page can say so of itself, so it counts as an image link, which a group does not take.
"""

from typing import Any
from urllib.parse import urljoin

from yt_dlp.utils import traverse_obj, variadic

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import Extra
from clipferry.adapters.ytdlp.messages import MAX_ENTRIES

_TYPE = "ImageGallery"


class Gallery(Extra):
    METHODS = ("_webpage_read_content",)

    _page = ""

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._page = self._page or returned

    def changes(self, result: Info) -> Info:
        return {}

    def whole_post(self, plain: Info) -> Info | None:
        if plain or _TYPE not in self._page:
            return None
        declared = self.extractor._yield_json_ld(self._page, None, default=None)
        gallery: Info = next((it for it in declared if _TYPE in variadic(it.get("@type"))), {})
        sources = traverse_obj(gallery, ("associatedMedia", {variadic}, ..., "contentUrl", {str}))
        urls = [urljoin(self.url, source) for source in dict.fromkeys(sources)][:MAX_ENTRIES]
        if not urls:
            return None
        author = posts.first_text(gallery, ("author", "name"), "author")
        return posts.words(author, posts.first_text(gallery, "description")) | {
            "id": self.extractor._generic_id(self.url),
            "title": posts.first_text(gallery, "name") or "Gallery",
            "age_limit": self.extractor._rta_search(self._page),
            "is_gallery": True,
            "entries": [posts.photo(url, [{"url": url}]) for url in urls],
        }
