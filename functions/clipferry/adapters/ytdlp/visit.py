"""The function's side of one link: it chooses what to fetch, and checks what the child left."""

import stat
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from clipferry.adapters.telemetry.traces import span
from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.conversation import Conversation
from clipferry.adapters.ytdlp.renditions import Choice, as_post, choose_all
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media import Fetched
from clipferry.domain.orders import Form, Order
from clipferry.domain.posts import Post
from clipferry.domain.sites import SiteRule
from clipferry.steps.media_ports import Watcher


class YtDlpVisit:
    def __init__(
        self, child: Conversation, *, url: str, rules: Sequence[SiteRule], folder: Path
    ) -> None:
        self._child = child
        self._url = url
        self._rules = tuple(rules)
        self._folder = folder
        self._choices: list[Choice] = []
        self._wants_sound = False

    @property
    def log(self) -> Sequence[str]:
        """yt-dlp's latest lines, without secrets. They name links, so they must not be logged."""
        return tuple(self._child.log)

    @span("resolve")
    def resolve(self, order: Order, *, max_download_bytes: int) -> Post:
        if len(self._url) > messages.MAX_URL_CHARS:
            raise VideoUnavailable(Reason.UNSUPPORTED)
        command = messages.Resolve(url=self._url, rules=self._rules, folder=self._folder)
        resolved = self._child.ask(command, expect=messages.Resolved)
        self._choices = choose_all(resolved, order, max_download_bytes=max_download_bytes)
        self._wants_sound = order.variant.form is Form.AUDIO
        return as_post(resolved, self._choices)

    @span("fetch")
    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """The picture comes first. The files have no extension: only a probe tells their kind."""
        choice = self._choices[index]
        if choice.item.failure:
            raise VideoUnavailable(choice.item.failure)
        # Fresh names, or yt-dlp would append to what an earlier attempt left in the folder.
        stem = uuid4().hex
        is_sound = self._wants_sound or not choice.rendition[0].has_picture
        command = messages.Fetch(
            index=index,
            files={it.id: self._folder / f"{stem}-{n}" for n, it in enumerate(choice.rendition)},
            cover=self._folder / f"{stem}-cover" if is_sound else None,
            max_bytes=max_bytes,
        )
        try:
            return self._fetch(command, watcher)
        except VideoUnavailable:
            # Nobody counts a failed item's bytes, and the next one needs the room.
            for leftover in self._folder.glob(f"{stem}-*"):
                leftover.unlink(missing_ok=True)
            raise

    def _fetch(self, command: messages.Fetch, watcher: Watcher) -> Fetched:
        answer = self._child.ask(command, expect=messages.Fetched, watcher=watcher)
        sources = tuple(command.files.values())
        if sum(map(_plain_file_bytes, sources)) > command.max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        cover = command.cover if answer.has_cover else None
        return Fetched(sources, cover if cover and _plain_file_bytes(cover) else None)


def _plain_file_bytes(path: Path) -> int:
    """A link to some other file must never be passed on as the download."""
    try:
        status = path.lstat()
    except OSError:
        raise VideoUnavailable(Reason.CRASHED) from None
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        raise VideoUnavailable(Reason.CRASHED)
    return status.st_size
