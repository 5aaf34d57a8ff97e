"""Keeps the answer that showed a link to be a file, so that the download need not ask again.

yt-dlp's generic extractor reads only the headers and first bytes of such a link. It also asks twice
for an address that it was redirected to. A link that works only once would fail on either.
"""

from copy import deepcopy
from email.message import Message
from email.utils import collapse_rfc2231_value
from urllib.parse import unquote, urldefrag, urlsplit

from requests.utils import requote_uri
from yt_dlp.networking import Request, Response

from clipferry.adapters.ytdlp.child.backends import as_sent

HEAD_BYTES = 16 * 1024
"""What a clip first asks of a file. It tells where the index is, and often holds it.

A link that works only once and honours this range therefore gives the whole video, but no clip.
"""
HEAD_RANGE = f"bytes=0-{HEAD_BYTES - 1}"
PHOTO_EXTENSIONS = ("jpg", "jpeg", "png", "webp", "avif", "heic", "heif", "bmp", "tif", "tiff")

_MP4_ENDINGS = (".mp4", ".m4a", ".m4b", ".m4v", ".mov")
_FILE_TYPES = ("video/", "audio/", "/octet-stream", "/mp4")


class FirstLook:
    """An open answer that remembers its first bytes, so that it can be read from its start."""

    def __init__(self, request: Request, answer: Response) -> None:
        self.answer = answer
        self._proxies, self._range = request.proxies, request.headers.get("Range")
        self._read = answer.read
        self._seen: bytes | None = b""
        self._unread = b""
        self._headers = deepcopy(answer.headers)
        # yt-dlp would try fifty formats on this date, for a timestamp that we do not use.
        del answer.headers["Last-Modified"]
        answer.read = self._remembering

    @property
    def first_bytes(self) -> bytes:
        """What yt-dlp has read. That is nothing if the headers told it of a video or a sound."""
        return self._seen or b""

    def answer_for(self, request: Request) -> Response | None:
        """The same answer once more, if the site could have given it to this request."""
        is_in_range = request.headers.get("Range") in (self._range, HEAD_RANGE)
        is_same = request.method == "GET" and request.proxies == self._proxies
        is_same &= _address(request.url) == _address(self.answer.url)
        if self._seen is None or not is_in_range or not is_same:
            return None
        again = Response(self.answer, self.answer.url, self._headers, self.answer.status)
        again.read, self._unread = self._replaying, self._seen
        return again

    def _remembering(self, size: int) -> bytes:
        block: bytes = self._read(size)
        if self._seen is not None:
            self._seen = self._seen + block if len(self._seen) + size <= HEAD_BYTES else None
        return block

    def _replaying(self, size: int) -> bytes:
        block, self._unread = self._unread[:size], self._unread[size:]
        if len(block) < size:
            block += self._read(size - len(block))
        return block


def _address(url: str) -> str:
    return requote_uri(urldefrag(url).url)


def is_named_like_mp4(url: str) -> bool:
    return urlsplit(url).path.lower().endswith(_MP4_ENDINGS)


def is_named_like_photo(url: str) -> bool:
    return urlsplit(url).path.lower().rpartition(".")[2] in PHOTO_EXTENSIONS


def is_file(answer: Response) -> bool:
    return any(it in answer.get_header("Content-Type", "").lower() for it in _FILE_TYPES)


def stated_name(answer: Response) -> str:
    """The name in Content-Disposition, without its folders and its extension, or else nothing."""
    header = Message()
    header["Content-Disposition"] = answer.get_header("Content-Disposition", "")
    try:
        parameters = header.get_params([], header="Content-Disposition")
        values: list[object] = [value for key, value in parameters if key == "filename"]
        # A `filename*` comes with its character set, and outranks the plain name beside it.
        names = [collapse_rfc2231_value(it) for it in values if isinstance(it, tuple)]
    except (TypeError, ValueError):
        return ""
    names += [unquote(as_sent(it)) for it in values if isinstance(it, str)]
    name = next(filter(None, names), "").replace("\\", "/").rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    return stem if stem and extension.isalnum() and len(extension) <= 5 else name
