"""TikTok: a cookie challenge, a page that holds the post, and media that wants its cookie."""

import json
from base64 import b64decode, b64encode
from hashlib import sha256
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html

_SALT, _SOLUTION = b"salt", b"7"
_MIRRORS = ("v16-webapp-prime.tiktok.com", "v19-webapp-prime.tiktok.com")
_PHOTO_MIRRORS = ("p16-sign.tiktokcdn-us.com", "p19-sign.tiktokcdn-us.com")


def _is_from_the_page(request):
    is_referred = request.headers.get("Referer", "").startswith("https://www.tiktok.com/")
    return is_referred and request.cookies.get("tt_chain_token") == "chain"


def _challenge():
    digest = sha256(_SALT + _SOLUTION).digest()
    task = {"v": {"a": b64encode(_SALT).decode(), "c": b64encode(digest).decode()}}
    return html(
        'Please wait...<p id="wci" class="_wafchallengeid"></p>'
        f'<p id="cs" class="{b64encode(json.dumps(task).encode()).decode()}"></p>'
    )


def _page_with(scope):
    data = json.dumps({"__DEFAULT_SCOPE__": scope})
    return html(f'<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__">{data}</script>')


def _has_solved(request):
    answer = request.cookies.get("_wafchallengeid")
    return answer and b64decode(json.loads(b64decode(answer))["d"]) == _SOLUTION


class TikTok:
    def __init__(self, web):
        self._web, self._posts, self._ids = web, {}, count(7_300_000_000_000_000_001)
        self.empty_pages = 0
        """So many requests get a page with neither a challenge nor a post."""
        web.on(r"www\.tiktok\.com/@[\w.]*/video/(\d+)", self._page)

    def video(self, text="Dance", *, seconds=2):
        post = self._post(text, "video")
        post.mirrors = [
            self._web.file(
                f"https://{host}/video/tos/{post.id}/",
                films.mp4(seconds),
                demands=_is_from_the_page,
            )
            for host in _MIRRORS
        ]
        address = {"UrlKey": "v1_h264_540p_90000", "UrlList": [it.url for it in post.mirrors]}
        shape = {"width": films.WIDTH, "height": films.HEIGHT, "duration": seconds}
        post.item["video"] = shape | {"bitrateInfo": [{"PlayAddr": address}]}
        return post

    def slideshow(self, *widths):
        post = self._post("Slides", "photo")
        post.mirrors = [
            [
                self._web.file(
                    f"https://{host}/{post.id}/{width}~photomode.jpeg", films.jpeg(width)
                )
                for host in _PHOTO_MIRRORS
            ]
            for width in widths
        ]
        images = [
            {
                "imageURL": {"urlList": [it.url for it in mirrors]},
                "imageWidth": width,
                "imageHeight": films.HEIGHT,
            }
            for width, mirrors in zip(widths, post.mirrors, strict=True)
        ]
        music = self._web.file(f"https://{_MIRRORS[0]}/music/{post.id}.m4a", films.sound_only())
        post.item |= {"video": {"duration": 0}, "music": {"playUrl": music.url}}
        post.item["imagePost"] = {"images": images}
        return post

    def profile(self):
        """It lists the posts that have been made, and always says that there are more."""
        user = {"webapp.user-detail": {"userInfo": {"user": {"secUid": "MS4w"}}}}
        items = [post.item | {"id": post.id} for post in self._posts.values()]
        self._web.on(
            r"www\.tiktok\.com/api/creator/item_list/",
            lambda _: as_json({"itemList": items, "hasMorePrevious": True}),
        )
        return self._web.at("https://www.tiktok.com/@ann", lambda _: _page_with(user))

    def _post(self, text, kind):
        post_id = str(next(self._ids))
        url = f"https://www.tiktok.com/@ann/{kind}/{post_id}"
        share_url = self._web.redirect(f"https://vm.tiktok.com/ZM{post_id}/", f"{url}?_r=1&_t=8x")
        item = {"desc": text, "author": {"uniqueId": "ann", "nickname": "Ann"}}
        self._posts[post_id] = SimpleNamespace(
            id=post_id, url=url, share_url=share_url, item=item, status=0
        )
        return self._posts[post_id]

    def _page(self, request, post_id):
        if self.empty_pages:
            self.empty_pages -= 1
            return html("")
        if not _has_solved(request):
            return _challenge()
        post = self._posts[post_id]
        detail = {"statusCode": post.status, "itemInfo": {"itemStruct": post.item}}
        page = _page_with({"webapp.video-detail": detail})
        page.set_cookie("tt_chain_token", "chain", domain=".tiktok.com")
        return page
