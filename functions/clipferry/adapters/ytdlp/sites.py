"""Resolves and fetches links, each in a process of its own that can be killed."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from clipferry.adapters.ytdlp.conversation import Conversation
from clipferry.adapters.ytdlp.fork_server import ForkServer
from clipferry.adapters.ytdlp.messages import MAX_URL_CHARS, Fetch, Fetched, Resolve, Resolved
from clipferry.adapters.ytdlp.renditions import Rendition, choose_rendition
from clipferry.domain import media
from clipferry.domain.addresses import parse_endpoint
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.orders import Order
from clipferry.domain.posts import Post
from clipferry.domain.sites import SiteRule
from clipferry.steps.media_ports import Watcher


class YtDlpVisit:
    def __init__(self, child: Conversation, *, url: str, folder: Path) -> None:
        self._child = child
        self._url = url
        self._folder = folder
        self._rendition: Rendition = ()

    def resolve(self, order: Order, *, max_download_bytes: int) -> Post:
        """Prefers a rendition within max_bytes, where the site gives sizes."""
        if len(self._url) > MAX_URL_CHARS:
            raise VideoUnavailable(Reason.UNSUPPORTED)
        resolved = self._child.ask(Resolve(url=self._url, folder=self._folder), expect=Resolved)
        self._rendition = choose_rendition(resolved.streams, max_bytes=order.max_file_bytes)
        return resolved.as_post(self._rendition)

    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> media.Fetched:
        """The picture comes first. The files have no extension: only a probe tells their kind."""
        if not self._rendition:
            raise RuntimeError("A visit must resolve before it fetches")
        # Fresh names, or yt-dlp would append to what an earlier attempt left in the folder.
        files = {stream.id: self._folder / uuid4().hex for stream in self._rendition}
        self._child.ask(Fetch(files=files, max_bytes=max_bytes), expect=Fetched)
        if sum(_plain_file_bytes(path) for path in files.values()) > max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        return media.Fetched(tuple(files.values()))


class YtDlpSites:
    def __init__(self, allowed_sources: Sequence[str]) -> None:
        """Starts to warm up at once. Each allowed HOST:PORT is exempt from the address guard."""
        for source in allowed_sources:
            parse_endpoint(source)  # Fail here, where the operator sees why.
        self._server = ForkServer(allowed_sources)

    def wait_until_ready(self) -> None:
        self._server.wait_until_ready()

    @contextmanager
    def visit(
        self, url: str, *, rules: Sequence[SiteRule], folder: Path, deadline: datetime
    ) -> Iterator[YtDlpVisit]:
        with closing(Conversation.with_new_child(self._server, deadline=deadline)) as child:
            yield YtDlpVisit(child, url=url, folder=folder.absolute())

    def close(self) -> None:
        self._server.close()


def _plain_file_bytes(path: Path) -> int:
    """A link to some other file must never be passed on as the download."""
    try:
        status = path.lstat()
    except OSError:
        raise VideoUnavailable(Reason.CRASHED) from None
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        raise VideoUnavailable(Reason.CRASHED)
    return status.st_size
