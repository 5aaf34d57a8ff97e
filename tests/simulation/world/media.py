"""The disk, the bucket, the sites and the studio. A file here has a size but no bytes."""

from contextlib import contextmanager, nullcontext
from io import StringIO
from types import SimpleNamespace
from typing import NamedTuple

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media import Fetched, Kind, Playable, Prepared, Shape
from clipferry.domain.orders import Form
from clipferry.domain.posts import Item, Post
from clipferry.domain.values import digest
from clipferry.steps.errors import BlobMissing
from tests.simulation.world.kernel import remote

_VIDEO_BYTES = 2_000_000
_WATCH_SECONDS = 0.5
_SHAPE = Shape(width=1280, height=720, duration_seconds=10)
_KINDS = {Form.AUDIO: (Kind.AUDIO, "m4a"), Form.FILE: (Kind.DOCUMENT, "mp4")}


class Content(NamedTuple):
    """Stands for a file's bytes."""

    label: str
    size_bytes: int


class MemoryPath:
    """As much of a Path as the steps use."""

    def __init__(self, name="", content=None):
        self.name, self.content = name, content

    def __truediv__(self, name):
        return MemoryPath(name)

    def stat(self):
        return SimpleNamespace(st_size=self.content.size_bytes)

    @contextmanager
    def open(self, mode):
        yield (file := StringIO())
        self.content = Content(file.getvalue(), file.tell())


def scratch():
    return nullcontext(MemoryPath())


class Blobs:
    def __init__(self, kernel):
        self.kernel, self.contents = kernel, {}

    @remote("blobs")
    def put(self, prefix, path):
        key = f"{prefix}/{digest(*path.content)}"
        self.contents[key] = path.content
        return key

    @remote("blobs")
    def get(self, key, path):
        if key not in self.contents:
            raise BlobMissing
        path.content = self.contents[key]


class Sites:
    """Also the SiteRules port."""

    def __init__(self, kernel):
        self.kernel, self.posts, self.rules = kernel, {}, []

    def video(self, title, *, items=1):
        """Publishes a post, and returns its link. Several items make an album."""
        url = f"https://videos.example/{len(self.posts)}"
        self.posts[url] = Post(
            extractor="example",
            id=url,
            title=title,
            page_url=url,
            is_generic=False,
            items=(Item(format="mp4", duration_seconds=_SHAPE.duration_seconds),) * items,
        )
        return url

    def current(self):
        return self.rules

    def visit(self, url, *, rules, folder, deadline):
        return nullcontext(Visit(self.kernel, self.posts.get(url)))


class Visit:
    log = ()

    def __init__(self, kernel, post):
        self.kernel, self._post = kernel, post

    @remote("resolve")
    def resolve(self, order, *, max_download_bytes):
        if self._post is None:
            raise VideoUnavailable(Reason.NOT_VIDEO)
        return self._post

    def fetch(self, index, *, max_bytes, watcher):
        kernel = self.kernel
        seconds, started = kernel.draw("fetch"), kernel.seconds
        while (share := (kernel.seconds - started) / seconds) < 1:
            watcher(int(share * _VIDEO_BYTES), _VIDEO_BYTES)
            kernel.sleep(_WATCH_SECONDS)
        return self.finish_fetch(self._post.id, index)

    @remote("invoke")
    def finish_fetch(self, post_id, index):
        return Fetched((MemoryPath("source", Content(f"{post_id}#{index}", _VIDEO_BYTES)),))


class Studio:
    def __init__(self, kernel):
        self.kernel = kernel

    @remote("studio")
    def prepare(self, fetched, order, *, max_duration_seconds, folder, deadline):
        kind, extension = _KINDS.get(order.variant.form, (Kind.VIDEO, "mp4"))
        return Prepared((Playable(fetched.sources[0], kind, extension, _SHAPE, None),))
