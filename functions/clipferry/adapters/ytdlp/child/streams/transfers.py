"""Downloads a stream's fragments a little ahead of their use, over the fetch's connections."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import IO, cast

from yt_dlp.aes import aes_cbc_decrypt_bytes
from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import HTTPError
from yt_dlp.utils.networking import HTTPHeaderDict

from clipferry.adapters.ytdlp.child.client import BLOCK_BYTES, Client, Info
from clipferry.adapters.ytdlp.child.connections import MAX_CONNECTIONS
from clipferry.adapters.ytdlp.child.downloaders import MAX_FRAGMENT_BYTES
from clipferry.adapters.ytdlp.child.meter import Meter, Stopped
from clipferry.adapters.ytdlp.child.resuming import ResumingClient
from clipferry.adapters.ytdlp.child.streams.sections import Cipher, Fragment
from clipferry.domain.failures import Reason, VideoUnavailable

MAX_AHEAD = 3 * MAX_CONNECTIONS  # So that one slow fragment does not leave the connections idle.
MAX_HELD_BYTES = 1024 * 1024  # A larger fragment waits for its turn on the disk.

_ABSENT = (403, 404)  # S3 answers 403 for an object that it does not have.
_AES_BLOCK_BYTES = 16
_KEY_BYTES = (16, 24, 32)


class Transfers:
    def __init__(self, stream: Info, path: Path, meter: Meter) -> None:
        self._stream, self._path, self._meter = stream, path, meter
        client = cast(Client, meter.connections)
        self._client = ResumingClient(client, max_answer_bytes=MAX_FRAGMENT_BYTES)
        self._pool = ThreadPoolExecutor(MAX_CONNECTIONS)
        self._upcoming: deque[Fragment] = deque()
        self._begun: dict[Fragment, Future[IO[bytes] | None]] = {}
        self._keys: dict[str, bytes] = {}
        self._failure: Exception | None = None
        self._count = self._done_count = self._done_bytes = 0
        self._counting = Lock()

    def close(self) -> None:
        self._failure = self._failure or Stopped()
        self._pool.shutdown(cancel_futures=True)

    def document(self, url: str) -> tuple[str, bytes]:
        """A playlist or a key, with its address after any redirect."""
        request = Request(url, headers=self._stream.get("http_headers"))
        with self._meter.connections.turn(), closing(self._client.urlopen(request)) as response:
            return response.url, response.read()

    def expect(self, fragments: Iterable[Fragment]) -> None:
        self._upcoming = deque(fragments)
        self._count = len(self._upcoming)

    def read(self, fragment: Fragment) -> bytes | None:
        """None for an optional one that does not exist. It is kept until it is released."""
        while self._upcoming and len(self._begun) < MAX_AHEAD:
            self._begin(self._upcoming.popleft())
        self._begin(fragment)
        key = fragment.cipher and self._key(fragment.cipher)
        if (spool := self._begun[fragment].result()) is None:
            return None
        spool.seek(0)
        data = spool.read()
        return _decrypted(data, key, fragment.cipher.iv) if key and fragment.cipher else data

    def release(self, fragment: Fragment, *, is_kept: bool) -> None:
        if spool := self._begun.pop(fragment).result():
            if not is_kept:
                self._note(-spool.tell(), count=-1)
            spool.close()

    def _begin(self, fragment: Fragment) -> None:
        if fragment not in self._begun:
            self._begun[fragment] = self._pool.submit(self._download, fragment)

    def _key(self, cipher: Cipher) -> bytes:
        if isinstance(cipher.key, str) and cipher.key not in self._keys:
            self._keys[cipher.key] = self.document(cipher.key)[1]
        key = self._keys[cipher.key] if isinstance(cipher.key, str) else cipher.key
        if len(key) not in _KEY_BYTES:
            raise VideoUnavailable(Reason.INCOMPLETE)
        return key

    def _download(self, fragment: Fragment) -> IO[bytes] | None:
        with self._meter.connections.turn():
            try:
                return self._receive(fragment)
            except Exception as error:  # noqa: BLE001 - The first failure is raised for all.
                if (
                    fragment.is_optional
                    and isinstance(error, HTTPError)
                    and error.status in _ABSENT
                ):
                    return None
                self._failure = self._failure or error  # The stream is lost, so the others stop.
                raise self._failure from None

    def _receive(self, fragment: Fragment) -> IO[bytes]:
        self._note(0)
        headers = HTTPHeaderDict({"Accept-Encoding": "identity"}, self._stream.get("http_headers"))
        if wanted := fragment.byte_range:
            headers["Range"] = f"bytes={wanted.start}-{wanted.stop - 1}"
        request = Request(fragment.url, self._stream.get("request_data"), headers)
        spool = SpooledTemporaryFile(MAX_HELD_BYTES, dir=str(self._path.parent))  # noqa: SIM115
        # A server that ignores the range goes on past its end.
        most_bytes = len(wanted) if wanted else MAX_FRAGMENT_BYTES + 1
        with closing(self._client.urlopen(request)) as response:
            while (rest := most_bytes - spool.tell()) and (
                block := response.read(min(rest, BLOCK_BYTES))
            ):
                spool.write(block)
                self._note(len(block))
        self._note(0, count=1)
        return spool

    def _note(self, size_bytes: int, *, count: int = 0) -> None:
        if self._failure:
            raise self._failure
        with self._counting:
            self._done_bytes += size_bytes
            self._done_count += count
            is_fair_sample = self._done_count >= min(MAX_CONNECTIONS, self._count)
            average = self._done_bytes / max(self._done_count, 1) if is_fair_sample else 0
            self._meter.note(
                self._path, self._done_bytes, estimated_bytes=int(average * self._count)
            )


def _decrypted(data: bytes, key: bytes, iv: bytes) -> bytes:
    """Empty for what cannot be a whole ciphertext, such as an error page."""
    if len(data) % _AES_BLOCK_BYTES or not data or data.isascii():
        return b""
    plain: bytes = aes_cbc_decrypt_bytes(data, key, iv)
    padding = plain[-1:] * plain[-1]
    return plain.removesuffix(padding) if len(padding) <= _AES_BLOCK_BYTES else plain
