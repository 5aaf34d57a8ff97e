"""Reddit: a post's JSON wants the old site's cookie, and its web page is refused altogether."""

from html import escape
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html, redirect

JSON = r"www\.reddit\.com/(?:r/\w+/)?comments/(\w+)/\.json"


class Reddit:
    def __init__(self, web):
        self._web, self._posts, self._numbers = web, {}, count(100)
        web.on(r"www\.reddit\.com/.*", lambda _: html("Blocked by network security", 403))
        web.on(r"old\.reddit\.com/", self._session)
        web.on(JSON, self._json)

    def video(self, title="Goal", *, seconds=2, is_gif=False, **details):
        """Picture and sound come apart, by DASH. A GIF has only its fallback file."""
        folder = f"https://v.redd.it/v{next(self._numbers)}"
        fallback = self._web.file(f"{folder}/DASH_90.mp4", films.picture_only(seconds))
        self._web.files(folder, {} if is_gif else films.dash(seconds))
        video = {
            "fallback_url": fallback.url,
            "dash_url": f"{folder}/manifest.mpd",
            "duration": seconds,
            "is_gif": is_gif,
        }
        post = self.link(
            title, folder, secure_media={"reddit_video": video}, is_video=True, **details
        )
        self._web.redirect(folder, f"https://www.reddit.com/video/{post.id}")
        self._web.redirect(f"https://www.reddit.com/video/{post.id}", post.url)
        return post

    def crosspost(self, title, parent):
        return self.link(title, parent.data["url"], crosspost_parent_list=[parent.data])

    def gif(self, title="Wave"):
        return self.link(title, self._upload(f"g{next(self._numbers)}.gif", films.gif()))

    def image(self, title="Dog", *, width=films.WIDTH, **details):
        url = self._upload(f"p{next(self._numbers)}.jpeg", films.jpeg(width))
        return self.link(title, url, **self.preview(), **details)

    def preview(self):
        """The picture that Reddit shows beside any link."""
        url = self._preview(f"e{next(self._numbers)}.jpg", films.jpeg(films.SMALL_COPY))
        return {"preview": {"images": [{"source": {"url": url}}]}}

    def photo(self, width=films.WIDTH):
        """An item of a gallery or of a text post."""
        media_id = f"m{next(self._numbers)}"
        self._upload(f"{media_id}.jpg", films.jpeg(width))
        preview = self._preview(f"{media_id}.jpg", films.jpeg(films.SMALL_COPY))
        return {"id": media_id, "status": "valid", "e": "Image", "s": {"u": preview}}

    def animation(self, seconds=2):
        media_id = f"m{next(self._numbers)}"
        gif = self._upload(f"{media_id}.gif", films.gif(seconds))
        mp4 = self._preview(f"{media_id}.gif", films.picture_only(seconds))
        return {"id": media_id, "e": "AnimatedImage", "s": {"gif": gif, "mp4": mp4}}

    def gallery(self, *items, **details):
        """Only `gallery_data` has the items in their order."""
        post = self.link("Pictures", "", **details)
        post.data |= {
            "url": self._web.redirect(f"https://www.reddit.com/gallery/{post.id}", post.url),
            "gallery_data": {"items": [{"media_id": it["id"]} for it in items]} if items else None,
            "media_metadata": {it["id"]: it for it in reversed(items)},
        }
        return post

    def text(self, body, *items):
        metadata = {it["id"]: it for it in reversed(items)}
        post = self.link("Story", "", selftext=body, media_metadata=metadata)
        post.data["url"] = post.url
        return post

    def link(self, title, url, **details):
        post_id = f"1a{next(self._numbers)}"
        page = f"https://www.reddit.com/r/videos/comments/{post_id}/a_title/"
        share_url = f"https://www.reddit.com/r/videos/s/S{post_id}"
        self._web.redirect(share_url, f"{page}?share_id=x&utm_medium=android_app")
        data = {"title": escape(title, quote=False), "author": "ann", "url": url}
        data |= {"over_18": False, "is_video": False} | details
        self._posts[post_id] = SimpleNamespace(id=post_id, url=page, share_url=share_url, data=data)
        return self._posts[post_id]

    def _upload(self, name, content):
        url = f"https://i.redd.it/{name}"
        file, page = self._web.file(url, content), f"https://www.reddit.com/media?url={url}"
        return self._web.at(
            url, lambda it: redirect(page) if "text/html" in it.headers["Accept"] else file(it)
        )

    def _preview(self, name, content):
        """Its address is signed, and escaped as for HTML."""
        url = f"https://preview.redd.it/{name}"
        self._web.file(url, content, demands=lambda it: it.args.get("s") == "signed")
        return escape(f"{url}?width=640&s=signed")

    def _session(self, _request):
        answer = html("")
        answer.set_cookie("loid", "guest", domain=".reddit.com")
        return answer

    def _json(self, request, post_id):
        if "reddit_session" not in request.cookies:
            if request.cookies.get("loid") != "guest":
                return html("Blocked by network security", 403)
            if self._posts[post_id].data.get("is_private"):
                return as_json({"error": 403, "reason": "private"}, 403)
        return as_json([{"data": {"children": [{"data": self._posts[post_id].data}]}}])
