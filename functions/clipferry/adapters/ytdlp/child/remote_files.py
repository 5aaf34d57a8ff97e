"""One file at a site, and answers for ranges of it that are checked to be of that same file."""

from typing import cast

from yt_dlp.networking import Request

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.first_looks import HEAD_BYTES
from clipferry.adapters.ytdlp.child.meter import Meter
from clipferry.adapters.ytdlp.child.resuming import ResumingClient, Transfer


class RangeIgnored(Exception):
    """The answer is not the range that was asked for, or is of another version of the file."""


class RemoteFile:
    """Whoever makes a request must hold a turn of the meter's connections."""

    def __init__(self, client: Client, request: Request, meter: Meter, first_bytes: int) -> None:
        """Makes the first request: for so many bytes, or with 0 for all."""
        self._client, self._request = client, request
        self._resuming = ResumingClient(
            cast(Client, meter.connections), max_answer_bytes=meter.max_bytes
        )
        is_plain = request.data is None and "Range" not in request.headers
        first = self._ranged(range(first_bytes)) if first_bytes and is_plain else request
        self.first: Transfer | None = Transfer(self._resuming, first)
        """The first answer, until it is closed. It goes on after `start`."""
        if first is not request and self.first.head.is_partial and self.first.length is None:
            self.first.close()  # Ranges cannot be planned for a file that does not tell its size.
            self.first = Transfer(self._resuming, request)
        self.first.check_start()
        self._head = head = self.first.head
        self.size_bytes = head.file_bytes if is_plain else self.first.length
        self.has_ranges = bool(is_plain and self.size_bytes and head.offers_ranges)
        self.start = b""
        """What has been read of the first answer."""
        self._window = (0, b"")

    def open(self, span: range) -> Transfer:
        return self._checked(span, retries=True)

    def try_to_open(self, span: range) -> Transfer:
        """Asks only once, for a range that another connection can bring as well."""
        return self._checked(span, retries=False)

    def read(self, offset: int, count: int) -> bytes:
        """For an index, which is read in small steps. So each request brings a little more."""
        assert self.size_bytes is not None
        end = min(offset + count, self.size_bytes)
        if self.first and not self.start:
            self.start = self.first.read_exactly(min(HEAD_BYTES, self.size_bytes))
            self._window = (0, self.start)
        window_start, window = self._window
        known = window[offset - window_start :] if offset >= window_start else b""
        if offset + len(known) < end:
            missing = offset + len(known)
            span = range(missing, min(max(end, missing + HEAD_BYTES), self.size_bytes))
            answer = self.open(span)
            self.close()  # Only now, since a link that works once has no other way to the rest.
            known += answer.read_exactly(len(span))
            answer.close()
            self._window = (offset, known)
        return known[: end - offset]

    def leave_first_answer(self) -> None:
        """An answer with the whole file is given up only once the site has honoured a range."""
        if self.first and not self._head.is_partial:
            self.open(range(1)).close()
        self.close()

    def close(self) -> None:
        if self.first:
            self.first.close()
        self.first = None

    def _checked(self, span: range, *, retries: bool) -> Transfer:
        request = self._ranged(span)
        answer = Transfer(
            self._resuming, request, None if retries else self._client.urlopen(request)
        )
        head = answer.head
        is_in_range = head.is_partial and head.start == span.start and answer.length == len(span)
        if not is_in_range or not head.is_same_version(self._head):
            answer.close()
            self.has_ranges &= head.is_partial
            raise RangeIgnored
        return answer

    def _ranged(self, span: range) -> Request:
        request = self._request.copy()
        request.headers["Range"] = f"bytes={span.start}-{span.stop - 1}"
        return request
