"""VK: the order of a wall post's videos, which yt-dlp collects in a set."""

from typing import Any
from urllib.parse import urlsplit

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites.extra import Extra


class WallOrder(Extra):
    METHODS = ("_download_payload",)

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._page: str = returned[1]

    def changes(self, result: Info) -> Info:
        if "entries" not in result:
            return {}
        # A post can link to one video twice, from its picture and from its title.
        by_path = {urlsplit(it["url"]).path: it for it in result["entries"] if "url" in it}
        videos = [by_path[path] for path in sorted(by_path, key=self._page.find)]
        return {"entries": videos + [it for it in result["entries"] if "url" not in it]}
