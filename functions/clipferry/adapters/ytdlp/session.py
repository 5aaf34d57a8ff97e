"""The function's side of one link: it chooses what to fetch, and checks what the child left."""

import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from clipferry.adapters.full_disk import owning_full_disk
from clipferry.adapters.telemetry.traces import span
from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.child_channel import ChildChannel
from clipferry.adapters.ytdlp.fallbacks import FirstChoices, is_lesser
from clipferry.adapters.ytdlp.forecasts import Rendition
from clipferry.adapters.ytdlp.renditions import as_post
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.files import Fetched
from clipferry.domain.media.posts import Post
from clipferry.domain.media.specs import DownloadSpec, Form
from clipferry.steps.ports.media import Check, Watcher

MAX_TRIES_PER_ROUND = 6  # TikTok lists about three renditions, each under two mirrors.

# A 403, a 404, a 410, and a stream with a fragment or a tail that cannot be had.
_REFUSALS = (Reason.BLOCKED, Reason.INCOMPLETE, Reason.NOT_FOUND, Reason.REMOVED)


class YtDlpSession:
    _first: FirstChoices

    def __init__(
        self, child: ChildChannel, *, url: str, rules: Sequence[SiteRule], folder: Path
    ) -> None:
        self._child = child
        self._url = url
        self._rules = tuple(rules)
        self._folder = folder
        self._held: messages.Resolved | None = None
        """The post that the child would fetch from. None once the link has led to other media."""
        self._has_resolved_afresh = False

    @property
    def log(self) -> Sequence[str]:
        """yt-dlp's latest lines, without secrets. They name links, so they must not be logged."""
        return tuple(self._child.log)

    @property
    def bytes_received(self) -> int:
        return self._child.allowance.bytes_received

    @span("resolve")
    def resolve(
        self, spec: DownloadSpec, *, max_download_bytes: int, check: Check | None = None
    ) -> Post:
        if len(self._url) > messages.MAX_URL_CHARS:
            raise VideoUnavailable(Reason.UNSUPPORTED)
        self._held = resolved = self._resolve(check)
        self._first = FirstChoices(resolved, spec, max_download_bytes=max_download_bytes)
        return as_post(resolved, self._first.choices)

    @span("fetch")
    def fetch(self, index: int, *, max_bytes: int, watcher: Watcher) -> Fetched:
        """The picture comes first. The files have no extension: only a probe tells their kind."""
        choice = self._first.choices[index]
        if choice.item.failure:
            raise VideoUnavailable(choice.item.failure)
        is_sound = self._first.spec.variant.form is Form.AUDIO
        is_sound |= not choice.rendition[0].has_picture
        self._child.allowance.begin_item(max_bytes)
        download = _Download(self._child, index, self._folder, max_bytes, watcher)
        try:
            for rendition in self._renditions(download):
                if fetched := download.attempt(rendition, with_cover=is_sound):
                    is_fallback = is_lesser(rendition, choice.rendition)
                    return replace(fetched, is_fallback=is_fallback, loops=self._first.loops(index))
            raise VideoUnavailable(download.refusal)
        except VideoUnavailable:
            download.keep_only(())  # The next item needs the room.
            raise

    def _renditions(self, download: "_Download") -> Iterator[Rendition]:
        """The ways to get an item, best first. Each is chosen once the one before it has failed."""
        yield from self._round(download, allow_watermark=False)
        if not self._has_resolved_afresh and self._resolve_afresh(download.watcher):
            download.start_over()
            yield from self._round(download, allow_watermark=False)
        yield from self._round(download, allow_watermark=True)

    def _round(self, download: "_Download", *, allow_watermark: bool) -> Iterator[Rendition]:
        for _ in range(MAX_TRIES_PER_ROUND):
            rendition = self._held and self._first.next_rendition(
                self._held, download.index, without=download.failed, allow_watermark=allow_watermark
            )
            if not rendition:
                return
            yield rendition

    def _resolve_afresh(self, watcher: Watcher) -> bool:
        """Whether the child has new addresses for the same media."""
        self._has_resolved_afresh = True
        try:
            fresh = self._resolve(lambda: watcher(0, None))
        except VideoUnavailable as failure:
            if self._child.ending or failure.reason is Reason.CRASHED:
                raise
            return False
        self._held = fresh if self._first.is_for(fresh) else None
        return self._held is not None

    def _resolve(self, check: Check | None) -> messages.Resolved:
        limits = self._child.allowance.limits
        command = messages.ResolveCommand(
            url=self._url,
            rules=self._rules,
            folder=self._folder,
            cpu_seconds=limits.cpu_seconds,
            memory_bytes=limits.memory_bytes,
        )
        watcher = (lambda *_: check()) if check else None
        with owning_full_disk(self._folder):
            return self._child.ask(command, expect=messages.Resolved, watcher=watcher)


@dataclass
class _Download:
    """One item's files. It asks for one stream at a time, and so knows which of them failed."""

    child: ChildChannel
    index: int
    folder: Path
    max_bytes: int
    watcher: Watcher
    failed: set[str] = field(default_factory=set)
    """The ids of the streams that are not worth asking for again."""
    _reasons: set[Reason] = field(default_factory=set)
    _files: dict[str, Path] = field(default_factory=dict)

    @property
    def refusal(self) -> Reason:
        """With nothing tried, the post has changed, and the job's next attempt finds it anew."""
        return next((it for it in _REFUSALS if it in self._reasons), Reason.INCOMPLETE)

    def attempt(self, rendition: Rendition, *, with_cover: bool) -> Fetched | None:
        """None if another rendition may do. A picture is kept for use with another sound."""
        self.keep_only(rendition)
        cover = None
        for position, stream in enumerate(rendition, start=1):
            if stream.id in self._files:
                continue
            later = [it for it in rendition[position:] if it.id not in self._files]
            later_bytes = sum(max(it.size_bytes or 0, 0) for it in later)
            try:
                cover = self._fetch(stream.id, later_bytes=later_bytes, with_cover=with_cover)
            except VideoUnavailable as failure:
                reason = failure.reason
                # A substitute that is too large or locked says nothing about the video itself.
                is_bad_substitute = bool(self._reasons) and reason.is_lasting
                if self.child.ending or (reason not in _REFUSALS and not is_bad_substitute):
                    raise
                self._reasons.add(reason)
                self.failed.add(stream.id)
                self._discard(stream.id)
                return None
        return Fetched(tuple(self._files[it.id] for it in rendition), cover)

    def start_over(self) -> None:
        self.failed.clear()
        self.keep_only(())

    def keep_only(self, rendition: Rendition) -> None:
        for stream_id in self._files.keys() - {it.id for it in rendition}:
            self._discard(stream_id)

    def _discard(self, stream_id: str) -> None:
        for leftover in self.folder.glob(f"{self._files.pop(stream_id).name}*"):
            leftover.unlink(missing_ok=True)

    def _fetch(self, stream_id: str, *, later_bytes: int, with_cover: bool) -> Path | None:
        """Returns the cover, if one came."""
        earlier_bytes = sum(map(_plain_file_bytes, self._files.values()))
        # A fresh name, or yt-dlp would append to what an earlier attempt left in the folder.
        self._files[stream_id] = path = self.folder / uuid4().hex
        limits = self.child.allowance.limits
        command = messages.FetchCommand(
            index=self.index,
            stream_id=stream_id,
            path=path,
            cover=path.with_name(f"{path.name}-cover") if with_cover else None,
            max_bytes=self.max_bytes - earlier_bytes,
            max_fragments=limits.fragments,
            cpu_seconds=limits.cpu_seconds,
        )

        def watch(done_bytes: int, total_bytes: int | None) -> None:
            total_bytes = total_bytes and earlier_bytes + total_bytes + later_bytes
            self.watcher(earlier_bytes + done_bytes, total_bytes)

        with owning_full_disk(self.folder):
            answer = self.child.ask(command, expect=messages.FetchDone, watcher=watch)
        # The child could have changed an earlier file meanwhile, so all are checked again.
        if sum(map(_plain_file_bytes, self._files.values())) > self.max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        cover = command.cover if answer.has_cover else None
        return cover if cover and _plain_file_bytes(cover) else None


def _plain_file_bytes(path: Path) -> int:
    """A link to some other file must never be passed on as the download."""
    try:
        status = path.lstat()
    except OSError:
        raise VideoUnavailable(Reason.CRASHED) from None
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        raise VideoUnavailable(Reason.CRASHED)
    return status.st_size
