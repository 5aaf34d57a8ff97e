"""Copies ranges of a remote file into a local one, over several connections if they are large.

The first connection never waits for the others. It reads on until it meets a part that another has
begun to receive, so no time is lost on a site that refuses the others or is slow to answer them.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from math import ceil
from threading import Condition, Thread

from yt_dlp.networking.exceptions import HTTPError, RequestError

from clipferry.adapters.ytdlp.child.client import BLOCK_BYTES
from clipferry.adapters.ytdlp.child.connections import Connections
from clipferry.adapters.ytdlp.child.remote_files import RangeIgnored, RemoteFile
from clipferry.adapters.ytdlp.child.resuming import MAX_OVERLAP_BYTES, Transfer

LARGE_BYTES = 6 * 1024 * 1024  # With less still to come, more connections would save too little.
HEAD_START_SECONDS = 0.1  # A site that sends a file in this time needs no second connection.
LAST_TRY_PAUSE_SECONDS = 0.3  # A site needs a moment to notice that our other connections are gone.
UNKNOWN_SIZE = sys.maxsize


@dataclass
class _Part:
    position: int
    """Of the next byte to come, in the remote file."""
    end: int
    span: range
    shift: int
    """From a byte's remote position to its local one."""
    is_asked_for: bool = False
    is_coming: bool = False

    @property
    def is_free(self) -> bool:
        return not (self.is_done or self.is_asked_for or self.is_coming)

    @property
    def is_done(self) -> bool:
        return self.position >= self.end


class ParallelRanges:
    def __init__(
        self,
        remote: RemoteFile,
        spans: Sequence[range],
        *,
        descriptor: int,
        offset: int,
        connections: Connections,
        is_alone: bool,
        chunk_bytes: int,
        on_progress: Callable[[int], None],
    ) -> None:
        """The spans are written one after another from the offset. No request asks for more than
        `chunk_bytes`, unless that is 0."""
        self._remote, self._descriptor, self._connections = remote, descriptor, connections
        self._on_progress = on_progress
        self._size_bytes = sum(map(len, spans))
        is_shared = remote.has_ranges and not is_alone and self._size_bytes >= LARGE_BYTES
        self._most = connections.most if is_shared else 1
        part_bytes = ceil(self._size_bytes / self._most) if is_shared else UNKNOWN_SIZE
        if chunk_bytes and remote.has_ranges:
            part_bytes = min(part_bytes, max(chunk_bytes - MAX_OVERLAP_BYTES, 1))
        self._parts = list(_parts(spans, offset, part_bytes))
        self._done_bytes = 0
        self._seams: list[tuple[int, bytes]] = []
        self._changed = Condition()
        self._has_helpers = self._is_over = False

    def lead(self) -> None:
        """Does all that one connection can do without waiting. The caller holds its turn."""
        if self._most > 1:
            Thread(target=self._scout, daemon=True).start()
        try:
            self._read_first_answer()
            self._fetch_free_parts()
        except RequestError:
            if not self._has_helpers:  # Otherwise ours may just have been one connection too many.
                raise

    def finish(self) -> None:
        """Waits for the other connections, and fetches what they left. The caller holds no turn."""
        while self._wait_for_free_part():
            time.sleep(LAST_TRY_PAUSE_SECONDS)
            with self._connections.turn():
                self._fetch_free_parts()
        # Many servers name no version of a file, so each answer began with bytes that another has.
        if any(os.pread(self._descriptor, len(it), at) != it for at, it in self._seams):
            raise RangeIgnored

    def close(self) -> None:
        """No other connection writes after this. One that still waits for its answer is left to."""
        with self._changed:
            self._is_over = True
            self._changed.notify_all()

    def _read_first_answer(self) -> None:
        remote, position = self._remote, len(self._remote.start)
        if remote.first is None:
            return
        reach = remote.first.length or UNKNOWN_SIZE
        with closing(remote):
            if remote.start:
                self._write(self._parts[0], remote.start)
            for part in self._parts:
                is_left = position >= reach or (part.end > reach and part.is_asked_for)
                if is_left or not self._claim(part, position):
                    return
                self._receive(part, remote.first, min(part.end, reach))
                position = part.position

    def _fetch_free_parts(self) -> None:
        while part := self._pick(self._parts):
            self._fetch(part, self._remote.open)

    def _wait_for_free_part(self) -> bool:
        """Whether any is left, once no other connection is at work."""
        with self._changed:
            self._changed.wait_for(lambda: all(it.is_free or it.is_done for it in self._parts))
            return any(it.is_free for it in self._parts)

    def _scout(self) -> None:
        """One more connection asks first, so that a site that allows none refuses only once."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_over, HEAD_START_SECONDS)
            self._has_helpers = self._size_bytes - self._done_bytes >= LARGE_BYTES
        others = [Thread(target=self._help, daemon=True) for _ in range(self._most - 2)]

        def open_and_call_others(span: range) -> Transfer:
            answer = self._remote.try_to_open(span)
            while others:
                others.pop().start()
            return answer

        if self._has_helpers:
            self._help(open_and_call_others)

    def _help(self, open_range: Callable[[range], Transfer] | None = None) -> None:
        """Takes parts from the end, towards the first connection, and gives up at any failure."""
        # The first connection meets the same failure, if it is more than a refusal of this one.
        with suppress(Exception):
            while True:
                with self._connections.turn():
                    if not (part := self._pick(self._parts[:0:-1])):
                        return
                    self._fetch(part, open_range or self._remote.try_to_open)

    def _pick(self, parts: Sequence[_Part]) -> _Part | None:
        with self._changed:
            part = None if self._is_over else next((it for it in parts if it.is_free), None)
            if part:
                part.is_asked_for = True
            return part

    def _claim(self, part: _Part, position: int) -> bool:
        """Whether an answer that stands at this position is the first to get there."""
        with self._changed:
            if part.is_coming or part.position != position:
                return False
            part.is_coming = True
            return True

    def _fetch(self, part: _Part, open_range: Callable[[range], Transfer]) -> None:
        position = part.position
        overlap = min(position - part.span.start, MAX_OVERLAP_BYTES)
        try:
            with closing(open_range(range(position - overlap, part.end))) as answer:
                seam = answer.read_exactly(overlap)
                if self._claim(part, position):
                    self._seams.append((position - overlap + part.shift, seam))
                    self._receive(part, answer, part.end)
        except HTTPError as error:
            error.close()
            raise
        finally:
            with self._changed:
                part.is_asked_for = False
                self._changed.notify_all()

    def _receive(self, part: _Part, answer: Transfer, end: int) -> None:
        try:
            while part.position < end and not self._is_over:
                if block := answer.read(min(end - part.position, BLOCK_BYTES)):
                    self._write(part, block)
                elif part.end == UNKNOWN_SIZE:
                    part.end = end = part.position
                else:
                    raise RangeIgnored
        finally:
            with self._changed:
                part.is_coming = False
                self._changed.notify_all()

    def _write(self, part: _Part, block: bytes) -> None:
        with self._changed:
            if self._is_over:
                return
            self._on_progress(self._done_bytes + len(block))
            rest = memoryview(block)
            while rest:  # A disk that is nearly full takes only some of it.
                written = os.pwrite(self._descriptor, rest, part.position + part.shift)
                part.position += written
                self._done_bytes += written
                rest = rest[written:]


def _parts(spans: Sequence[range], offset: int, part_bytes: int) -> Iterator[_Part]:
    for span in spans:
        for start in span[::part_bytes]:
            yield _Part(start, min(start + part_bytes, span.stop), span, offset - span.start)
        offset += len(span)
