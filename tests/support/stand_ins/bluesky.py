"""Bluesky: a public API for posts, a stream of each video, and its upload on the author's host."""

from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import File, as_json

_DATA_SERVER = "https://morel.us-east.host.bsky.network"
_GET_BLOB = f"{_DATA_SERVER}/xrpc/com.atproto.sync.getBlob"


class Bluesky:
    def __init__(self, web):
        self._web, self._views, self._blobs, self._numbers = web, {}, {}, count(1)
        service = {"type": "AtprotoPersonalDataServer", "serviceEndpoint": _DATA_SERVER}
        web.on(r"plc\.directory/did:plc:\w+", lambda _: as_json({"service": [service]}))
        web.at("https://public.api.bsky.app/xrpc/app.bsky.feed.getPostThread", self._thread)
        web.at(_GET_BLOB, self._blob)

    def video(self, text="Waves", *, seconds=2, labels=(), author="ann", post_id=None):
        post = self._post(author, text, labels, post_id)
        did, cid = post.view["author"]["did"], f"bafkrei{next(self._numbers)}"
        upload = films.mp4(seconds)
        self._blobs[did, cid] = File(_GET_BLOB, upload, lambda _: True)
        files = self._web.files(f"https://video.bsky.app/watch/{did}/{cid}", films.hls(seconds))
        shape = {"width": films.WIDTH, "height": films.HEIGHT}
        post.view["embed"] = {
            "cid": cid,
            "playlist": files["master.m3u8"].url,
            "aspectRatio": shape,
        }
        blob = {"ref": {"$link": cid}, "mimeType": "video/mp4", "size": len(upload)}
        post.view["record"]["embed"] = {"video": blob}
        return post

    def pictures(self, *widths, text="Coast", labels=(), author="ann", key="images"):
        """The site's own copies are encoded anew. A gallery's key is `items`."""
        post, views, records = self._post(author, text, labels, None), [], []
        did, post.uploads = post.view["author"]["did"], []
        for width in widths:
            cid = f"bafkrei{next(self._numbers)}"
            url = f"https://cdn.bsky.app/img/feed_fullsize/plain/{did}/{cid}@jpeg"
            views.append({"fullsize": self._web.file(url, films.jpeg(films.SMALL_COPY)).url})
            records.append({"image": {"ref": {"$link": cid}, "mimeType": "image/jpeg"}})
            self._blobs[did, cid] = File(_GET_BLOB, films.jpeg(width), lambda _: True)
            post.uploads.append(self._blobs[did, cid])
        post.view["embed"], post.view["record"]["embed"] = {key: views}, {key: records}
        return post

    def card(self, link):
        post = self._post("ann", "Read this", (), None)
        thumb = self._web.file("https://cdn.bsky.app/img/feed_thumbnail/card@jpeg", films.jpeg())
        post.view["embed"] = {"external": {"uri": link, "thumb": thumb.url}}
        return post

    def quote(self, quoted, text="Look at this", *, labels=(), widths=()):
        """With widths, the quoting post has pictures of its own."""
        post, inner = self.pictures(*widths, text=text, labels=labels, author="bob"), quoted.view
        record = {key: inner[key] for key in ("uri", "author", "labels")}
        embed = {"record": record | {"value": inner["record"], "embeds": [inner["embed"]]}}
        view, written = post.view, post.view["record"]
        view["embed"] = {"record": embed, "media": view["embed"]} if widths else embed
        written["embed"] = {"media": written["embed"]} if widths else {}
        return post

    def _post(self, author, text, labels, post_id=None):
        """A post's id is unique only among its author's posts, and the author may choose it."""
        post_id = post_id or f"3l4omssdl{next(self._numbers):04}"
        handle, did = f"{author}.bsky.social", f"did:plc:{author}"
        view = {
            "uri": f"at://{did}/app.bsky.feed.post/{post_id}",
            "author": {"did": did, "handle": handle},
            "record": {"text": text},
            "labels": [{"val": label} for label in labels],
        }
        for name in (handle, did):
            self._views[f"at://{name}/app.bsky.feed.post/{post_id}"] = view
        url = f"https://bsky.app/profile/{handle}/post/{post_id}"
        return SimpleNamespace(id=post_id, url=url, view=view)

    def _thread(self, request):
        if view := self._views.get(request.args["uri"]):
            return as_json({"thread": {"post": view}})
        return as_json({"error": "NotFound", "message": "Post not found"}, 400)

    def _blob(self, request):
        file = self._blobs.get((request.args["did"], request.args["cid"]))
        return file(request) if file else as_json({"error": "InvalidRequest"}, 400)
