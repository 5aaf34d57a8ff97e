"""Repeats a download's failed requests and resumes its cut answers, unseen by yt-dlp's downloaders.

yt-dlp's own retry options do not do this safely. They append to a file without checking that it is
still the same one, repeat a fragment's 404 but not a file's 429, and never repeat a playlist's
request. They also lose the block in which an answer was cut, so a short rest never arrives.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from zlib import crc32

from yt_dlp.networking import Request, Response
from yt_dlp.networking.exceptions import (
    CertificateVerifyError,
    HTTPError,
    IncompleteRead,
    RequestError,
    TransportError,
)
from yt_dlp.utils import int_or_none, parse_http_range

from clipferry.adapters.ytdlp.child.client import BLOCK_BYTES, Client
from clipferry.adapters.ytdlp.child.errors import retry_after_seconds
from clipferry.domain.failures import Reason, VideoUnavailable

# These limits are for one file, range chunk, playlist or fragment.
PAUSES_SECONDS = (0.1, 0.3, 0.9)  # One for each retry in a row that brings no new byte.
MAX_RETRIES = 50  # In all. A 2 GB file whose answers each bring 60% of the rest needs about 30.
MAX_RETRY_AFTER_SECONDS = 5  # A longer wait is left to the job, which holds no function meanwhile.
MAX_STALL_SECONDS = 30  # A silent server gets one retry, since each costs the socket's timeout.
MAX_OVERLAP_BYTES = 1024

_STEPS_IN_REST = 32

T = TypeVar("T")


class ResumingClient:
    """Stands for the client in the eyes of one stream's downloader."""

    def __init__(self, client: Client, *, max_answer_bytes: int) -> None:
        self.client = client
        self.max_answer_bytes = max_answer_bytes
        self.failure: RequestError | None = None
        """The last error that retries did not mend. yt-dlp reports it as bare text."""
        self._first_chunks: dict[str, Head] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self.client, name)

    def urlopen(self, request: Request | str) -> Response:
        request = Request(request) if isinstance(request, str) else request
        transfer = Transfer(self, request)
        transfer.check_start()
        head = transfer.head
        # yt-dlp joins a file's range chunks, and byte-range fragments, without comparing them.
        if head.is_partial:
            self._first_chunks.setdefault(request.url, head)
        if head.is_of_another_file(self._first_chunks.get(request.url, head)):
            raise VideoUnavailable(Reason.INCOMPLETE)
        return transfer.as_response()


@dataclass(frozen=True)
class Head:
    """What an answer's headers say about the file, and about where in it the body starts."""

    is_partial: bool
    is_compressed: bool
    offers_ranges: bool
    start: int
    file_bytes: int | None
    etag: str | None
    modified: str | None

    @classmethod
    def of(cls, answer: Response) -> "Head":
        header = answer.get_header
        is_compressed = header("Content-Encoding", "identity") != "identity"
        start, _, file_bytes = parse_http_range(header("Content-Range"))
        if answer.status != 206 and start is None:
            file_bytes = int_or_none(header("Content-Length"))
        return cls(
            is_partial=start is not None,
            is_compressed=is_compressed,
            offers_ranges=start is not None or header("Accept-Ranges", "").lower() == "bytes",
            start=start or 0,
            file_bytes=None if is_compressed else file_bytes,
            etag=header("ETag"),
            modified=header("Last-Modified"),
        )

    def is_of_another_file(self, other: "Head") -> bool:
        return _differ(self.file_bytes, other.file_bytes) or _differ(self.etag, other.etag)

    def is_same_version(self, other: "Head") -> bool:
        return not (self.is_of_another_file(other) or _differ(self.modified, other.modified))


class Transfer:
    """The body that one request asked for, however many answers it takes."""

    def __init__(
        self, owner: ResumingClient, request: Request, answer: Response | None = None
    ) -> None:
        """Makes the request, unless it is given the first answer to it."""
        self._owner, self._request = owner, request
        self._retries = self._fruitless_retries = 0
        self._progressed_at = time.monotonic()
        self._done_bytes, self._checksum, self._tail = 0, 0, b""
        self._answer: Response = (
            self._retrying(lambda: owner.client.urlopen(request)) if answer is None else answer
        )
        self._is_cut = False
        self.head = Head.of(self._answer)
        self._start, last, _ = parse_http_range(request.headers.get("Range"))
        self._last: int | None = last if self.head.is_partial else None
        self.length: int | None = None
        if self.head.file_bytes is not None:
            end = self.head.file_bytes if self._last is None else self._last + 1
            self.length = min(end, self.head.file_bytes) - self.head.start

    def check_start(self) -> None:
        """The bytes of an answer that starts elsewhere would be put in the wrong place."""
        if self.head.start != (self._start or 0):
            raise VideoUnavailable(Reason.INCOMPLETE)

    def as_response(self) -> Response:
        answer, head = self._answer, self.head
        response = Response(self, answer.url, answer.headers, answer.status, answer.reason)
        response.read = self.read  # Its own would report a 403 on resuming as a network error.
        if head.is_partial and self.length:
            # A server may answer with less than the range, which yt-dlp would take for all of it.
            last = head.start + self.length - 1
            del response.headers["Content-Length"], response.headers["Content-Range"]
            response.headers["Content-Length"] = str(self.length)
            response.headers["Content-Range"] = f"bytes {head.start}-{last}/{head.file_bytes}"
        return response

    @property
    def closed(self) -> bool:
        return bool(self._answer.closed)

    def close(self) -> None:
        self._answer.close()

    def read(self, amt: int | None = None) -> bytes:
        if amt is None:
            return self._retrying(self._read_all)
        if self._rest_bytes == 0:
            return b""
        block = self._retrying(lambda: self._read_block(amt))
        self._fruitless_retries, self._progressed_at = 0, time.monotonic()
        self._done_bytes += len(block)
        if self._done_bytes > self._owner.max_answer_bytes:
            raise VideoUnavailable(Reason.TOO_LARGE)
        self._checksum = crc32(block, self._checksum)
        self._tail = (self._tail + block[-MAX_OVERLAP_BYTES:])[-MAX_OVERLAP_BYTES:]
        return block

    def read_exactly(self, count: int) -> bytes:
        content = bytearray()
        while len(content) < count:
            if not (block := self.read(min(count - len(content), BLOCK_BYTES))):
                raise VideoUnavailable(Reason.INCOMPLETE)
            content += block
        return bytes(content)

    @property
    def _rest_bytes(self) -> int | None:
        return None if self.length is None else self.length - self._done_bytes

    @property
    def _step_bytes(self) -> int:
        """Small beside the rest, so that an answer that brings a share of the rest gains ground."""
        rest = self._rest_bytes
        return MAX_OVERLAP_BYTES if rest is None else rest // _STEPS_IN_REST

    def _read_all(self) -> bytes:
        """A playlist or a key is small, so a cut one is asked for again from its start."""
        if self._is_cut:
            self.close()
            self._answer = self._owner.client.urlopen(self._request)
        self._is_cut = True
        content: bytes = self._answer.read()
        self._is_cut = False
        return content

    def _read_block(self, size: int) -> bytes:
        if self._is_cut:
            self._resume()
        if self._retries:  # The HTTP libraries drop the block in which an answer is cut.
            size = min(size, self._step_bytes or 1)
        self._is_cut = True
        block: bytes = self._answer.read(min(size, self._rest_bytes or size))
        if not block and self._rest_bytes:
            raise IncompleteRead(self._done_bytes, self._rest_bytes)
        self._is_cut = False
        return block

    def _resume(self) -> None:
        """Leaves a new answer at the first missing byte, having checked that the file is the same.

        Many servers name no version of a file, so the last bytes are fetched again and compared.
        """
        self.close()
        overlap = min(len(self._tail), self._step_bytes)
        start = self.head.start + self._done_bytes - overlap
        request = self._request.copy()
        if self._done_bytes and not self.head.is_compressed:
            request.headers["Range"] = f"bytes={start}-{'' if self._last is None else self._last}"
        self._answer = self._owner.client.urlopen(request)
        head = Head.of(self._answer)
        if not head.is_same_version(self.head):
            is_same = False
        elif head.start == self.head.start:  # The server ignores Range, or nothing had arrived.
            is_same = self._skip(self._done_bytes) == self._checksum
        else:
            expected = crc32(self._tail[len(self._tail) - overlap :])
            is_same = head.start == start and self._skip(overlap) == expected
        if not is_same:
            raise VideoUnavailable(Reason.INCOMPLETE)

    def _skip(self, count: int) -> int:
        """Returns the checksum of the skipped bytes."""
        checksum = 0
        while count:
            block = self._answer.read(min(count, BLOCK_BYTES))
            if not block:
                raise IncompleteRead(0, count)
            checksum, count = crc32(block, checksum), count - len(block)
        return checksum

    def _retrying(self, action: Callable[[], T]) -> T:
        while True:
            try:
                return action()
            except RequestError as error:
                pause_seconds = self._pause_after(error)
                if pause_seconds is None:
                    self._owner.failure = error
                    raise
                self._owner.client.write_debug(f"Retrying after: {error}")
                if isinstance(error, HTTPError):
                    error.close()
            self._retries += 1
            self._fruitless_retries += 1
            time.sleep(pause_seconds)

    def _pause_after(self, error: RequestError) -> float | None:
        """The seconds to wait before a retry, or None if there is to be none."""
        if (
            not _may_pass(error)
            or self._retries >= MAX_RETRIES
            or self._fruitless_retries >= len(PAUSES_SECONDS)
            or time.monotonic() - self._progressed_at > MAX_STALL_SECONDS
        ):
            return None
        if isinstance(error, IncompleteRead):  # The server is up and answering.
            return 0
        if (asked := retry_after_seconds(error)) > MAX_RETRY_AFTER_SECONDS:
            return None
        return max(asked, PAUSES_SECONDS[self._fruitless_retries])


def _may_pass(error: RequestError) -> bool:
    if isinstance(error, HTTPError):
        return bool(error.status in (408, 429) or error.status >= 500)
    return isinstance(error, TransportError) and not isinstance(error, CertificateVerifyError)


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other
