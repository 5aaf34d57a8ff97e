"""TikTok: a post's words, and a slideshow's pictures. yt-dlp finds only a slideshow's sound."""

from typing import Any

from yt_dlp.utils import determine_ext, traverse_obj

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import Extra

# Each path names the web page's field and the app's, which an extractor argument turns on.
_SLIDESHOW = (("imagePost", "image_post_info"), {dict}, any)
_MIRRORS = (("imageURL", "display_image"), ("urlList", "url_list"), ..., {str})
_AUTHOR = ("author", "authorInfo", None)


class Post(Extra):
    METHODS = ("_parse_aweme_video_web", "_parse_aweme_video_app")

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._post: Info = arguments[0]
        self._slideshow: Info = traverse_obj(self._post, _SLIDESHOW) or {}

    def whole_post(self, plain: Info) -> Info | None:
        if not plain or not (images := traverse_obj(self._slideshow, ("images", ..., {dict}))):
            return None
        headers = {"http_headers": plain.get("http_headers") or {}}
        post = {
            "title": plain.get("title") or "",
            "description": plain.get("description"),
            "entries": [
                posts.photo(f"{plain['id']}/{number}", _copies(image)) | headers
                for number, image in enumerate(images, start=1)
            ],
        }
        if sounds := [it for it in plain["formats"] if it.get("vcodec") == "none"]:
            post["soundtrack"] = plain | {"id": f"{plain['id']}/sound", "formats": sounds}
        return post

    def changes(self, result: Info) -> Info:
        name = posts.first_text(self._post, (_AUTHOR, "nickname"))
        handle = posts.first_text(self._post, (_AUTHOR, ("uniqueId", "unique_id")), "author")
        title, text = (
            posts.first_text(self._slideshow, "title"),
            posts.first_text(self._post, "desc"),
        )
        return posts.words(posts.author_of(name, handle), title, text)


def _copies(image: Info) -> list[Info]:
    """TikTok names its first choice of mirror first. The app's can be HEIC, which few can open."""
    mirrors = traverse_obj(image, _MIRRORS)[::-1]
    mirrors.sort(key=lambda it: determine_ext(it) != "heic")
    sides = {"width": image.get("imageWidth"), "height": image.get("imageHeight")}
    return [
        sides | {"url": it, "is_mirror": determine_ext(it) == determine_ext(mirrors[-1])}
        for it in mirrors
    ]
