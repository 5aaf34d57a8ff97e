"""One item's files on the function's side: it names them, asks the child, and checks each."""

import stat
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from clipferry.adapters.full_disk import owning_full_disk
from clipferry.adapters.ytdlp import messages
from clipferry.adapters.ytdlp.child_channel import ChildChannel
from clipferry.adapters.ytdlp.forecasts import Rendition
from clipferry.adapters.ytdlp.messages import REFUSALS, WantedStream
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.files import Fetched, Piece, Timeline
from clipferry.domain.media.specs import Clip
from clipferry.steps.ports.media import Watcher

_FOR_ANY_COPY = (Reason.SITE_BUSY, Reason.PROXY_FAILED, Reason.CRASHED, Reason.PROGRAM_FAILED)


@dataclass
class Download:
    child: ChildChannel
    index: int
    folder: Path
    clip: Clip | None
    watcher: Watcher
    copies: int = 0
    """How many a photo has. Its original's address is often a guess, which may fail in any way."""
    failed: set[str] = field(default_factory=set)
    """The ids of the streams that are not worth asking for again."""
    _max_bytes: int = 0
    _reasons: set[Reason] = field(default_factory=set)
    _asked: dict[str, WantedStream] = field(default_factory=dict)
    _timelines: dict[str, Timeline] = field(default_factory=dict)
    _cover: Path | None = None

    @property
    def refusal(self) -> Reason:
        """With nothing tried, the post has changed, and the job's next attempt finds it anew."""
        telling = (*REFUSALS, Reason.TOO_LARGE) if self.copies else REFUSALS
        return next((it for it in telling if it in self._reasons), Reason.INCOMPLETE)

    def allow(self, more_bytes: int, *, file_bytes: int | None = None) -> None:
        """All tries share `more_bytes`. What is kept may have a lower limit, `file_bytes`."""
        self._max_bytes = self._size_bytes() + min(more_bytes, file_bytes or more_bytes)
        self.child.allowance.begin_item(more_bytes)

    def attempt(self, rendition: Rendition, *, with_cover: bool) -> Fetched | None:
        """None if another rendition may do. A stream that came is kept for use with another."""
        self.keep_only(rendition)
        failures = self.fetch(rendition, with_cover=with_cover)
        for failure in failures.values():
            # A substitute that is too large or locked says nothing about the video itself.
            is_bad_substitute = bool(self._reasons) and failure.reason.is_lasting
            has_copy = len(self.failed) + 1 < self.copies and failure.reason not in _FOR_ANY_COPY
            if failure.reason not in REFUSALS and not is_bad_substitute and not has_copy:
                raise failure
        self._reasons |= {failure.reason for failure in failures.values()}
        self.failed |= failures.keys()
        return None if failures else self.files(rendition)

    def fetch(
        self, rendition: Rendition, *, with_cover: bool = False
    ) -> dict[str, VideoUnavailable]:
        """Fetches the streams that are not here yet, and returns the failures by stream."""
        # Fresh names, so that nothing is appended to what an earlier attempt left in the folder.
        streams = [
            WantedStream(id=it.id, path=self.folder / uuid4().hex)
            for it in rendition
            if it.id not in self._timelines
        ]
        if not streams:
            return {}
        self._asked |= {it.id: it for it in streams}
        cover = Path(f"{streams[-1].path}-cover") if with_cover else None
        answer = self._ask(streams, cover)
        failures = {}
        for stream, outcome in zip(streams, answer.streams, strict=False):
            if outcome.failure:
                failures[stream.id] = self._error(outcome.failure)
            elif outcome.pieces:
                self._timelines[stream.id] = tuple(
                    Piece(stream.piece_path(number), **facts.model_dump())
                    for number, facts in enumerate(outcome.pieces)
                )
        missing = self._asked.keys() - self._timelines.keys()
        if missing and not failures:
            raise VideoUnavailable(Reason.CRASHED)
        for stream_id in missing:
            self._discard(stream_id)
        # The child could have changed an earlier file meanwhile, so all are checked again.
        if self._size_bytes() > self._max_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        self._cover = cover if cover and answer.has_cover and _plain_file_bytes(cover) else None
        return failures

    def files(self, rendition: Rendition) -> Fetched:
        timelines = tuple(self._timelines[it.id] for it in rendition)
        sources = tuple(piece.path for timeline in timelines for piece in timeline)
        return Fetched(sources, self._cover, timelines=timelines)

    def start_over(self) -> None:
        self.failed.clear()
        self.keep_only(())

    def keep_only(self, rendition: Rendition) -> None:
        for stream_id in self._asked.keys() - {it.id for it in rendition}:
            self._discard(stream_id)

    def _discard(self, stream_id: str) -> None:
        self._timelines.pop(stream_id, None)
        for leftover in self.folder.glob(f"{self._asked.pop(stream_id).path.name}*"):
            leftover.unlink(missing_ok=True)

    def _size_bytes(self) -> int:
        return sum(_plain_file_bytes(it.path) for each in self._timelines.values() for it in each)

    def _error(self, failure: messages.Failed) -> VideoUnavailable:
        """A failure on a full disk is ours, whatever the child took it for."""
        try:
            with owning_full_disk(self.folder):
                raise failure.as_error()
        except VideoUnavailable as error:
            return error

    def _ask(self, streams: list[WantedStream], cover: Path | None) -> messages.FetchDone:
        earlier_bytes, limits = self._size_bytes(), self.child.allowance.limits
        command = messages.FetchCommand(
            index=self.index,
            streams=tuple(streams),
            clip=self.clip,
            cover=cover,
            max_bytes=self._max_bytes - earlier_bytes,
            max_fragments=limits.fragments,
            cpu_seconds=limits.cpu_seconds,
        )

        def watch(done_bytes: int, total_bytes: int | None) -> None:
            self.watcher(earlier_bytes + done_bytes, total_bytes and earlier_bytes + total_bytes)

        with owning_full_disk(self.folder):
            return self.child.ask(command, expect=messages.FetchDone, watcher=watch)


def _plain_file_bytes(path: Path) -> int:
    """A link to some other file must never be passed on as the download."""
    try:
        status = path.lstat()
    except OSError:
        raise VideoUnavailable(Reason.CRASHED) from None
    if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1:
        raise VideoUnavailable(Reason.CRASHED)
    return status.st_size
