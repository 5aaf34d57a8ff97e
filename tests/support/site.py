"""A video site on loopback, whose links can be made slow, broken or short."""

import re
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from threading import Event, Lock, Thread
from urllib.parse import quote, unquote, urlsplit
from uuid import uuid4

WAIT_SECONDS = 60

_BLOCK_BYTES = 64 * 1024
_CONTENT_TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
    ".m4s": "video/iso.segment",
}
_TEXT_SUFFIXES = (".m3u8", ".mpd", ".html")
_OUTPUTS = {
    "mp4": "-movflags +faststart video.mp4",
    "hls": "-hls_time 1 -hls_playlist_type vod -hls_segment_filename part-%d.ts manifest.m3u8",
    "dash": "-seg_duration 1 -media_seg_name part-$Number$-$RepresentationID$.m4s manifest.mpd",
}


@cache
def _media(kind):
    """Three seconds of 160x90 H.264 with AAC, as files by name."""
    command = (
        "ffmpeg -v error -nostdin -f lavfi -i testsrc=s=160x90:r=10:d=3 -f lavfi -i sine=d=3 "
        f"-c:v libx264 -preset ultrafast -pix_fmt yuv420p -g 10 -c:a aac -b:a 32k {_OUTPUTS[kind]}"
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command.split(), cwd=folder, check=True)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def _distinct_mp4(size_bytes):
    """The same film with a `free` box of its own, which players skip and a remux drops."""
    film = _media("mp4")["video.mp4"]
    padding = uuid4().bytes.ljust((size_bytes or 0) - len(film) - 8, b"\0")
    return film + struct.pack(">I4s", 8 + len(padding), b"free") + padding


def _page(title, *sources):
    players = "".join(f'<video src="{escape(source)}"></video>' for source in sources)
    head = f'<meta charset="utf-8"><title>{escape(title)}</title>'
    return f"<!doctype html><html><head>{head}</head><body>{players}</body></html>".encode()


@dataclass(frozen=True)
class Request:
    method: str
    name: str
    headers: dict
    is_download: bool
    """False for pages and manifests."""


@dataclass(frozen=True)
class Refuse:
    status: int
    headers: dict = field(default_factory=dict)


class Reset:
    """The connection is reset before any answer."""


@dataclass(frozen=True)
class Cut:
    """The connection closes before the body is as long as its headers say."""

    sent_bytes: Callable[[int], int]
    """How much of the body is sent, given how many bytes were asked for."""


@dataclass(frozen=True)
class Short:
    """The answer is whole, but for a shorter range than was asked for."""

    max_bytes: int


@dataclass(frozen=True)
class Raw:
    """The test writes the whole answer, with its status line, piece by piece."""

    pieces: Iterable[bytes]


class Link:
    """One link, with all the files behind it. A fault's `times=None` means for ever."""

    def __init__(self, folder_url, name, files, *, held=False, status=None, location=None):
        self.url = f"{folder_url}/{quote(name, safe='')}"
        self.files = files
        self.requests = []
        self.sends_length = True
        self.honours_range = True
        self.offers_ranges = True
        self.pause_seconds = 0
        """How long each download stops at the middle of its file."""
        self.sent_bytes = 0
        """Of all bodies. What a client that hangs up has not read is in it too."""
        self.headers = {}
        """Sent with every file."""
        self.fault = lambda request: None
        """Gives each request's fault: a Refuse, a Reset, a Cut, a Short, a Raw or None."""
        self._location = location
        self._cookie = None
        self._status = status
        self._faults = {"status": None if status else 0, "drop": 0, "cut": 0}
        self._lock = Lock()
        self._downloading = Event()
        self._released = Event()
        self._transfers = {name: 0 for name in files if not name.endswith(_TEXT_SUFFIXES)}
        if not held:
            self.release()

    @property
    def downloads(self):
        """How often all of the media, every fragment of it, was sent to its end."""
        return min(self._transfers.values(), default=0)

    def fail(self, status, times=None):
        self._status, self._faults["status"] = status, times
        return self

    def require_cookie(self, cookie):
        """Answers 403 to a request without this NAME=VALUE."""
        self._cookie = cookie
        return self

    def drop_fragment(self, times=None):
        """One fragment in the middle of an HLS or DASH stream answers 404."""
        self._faults["drop"] = times
        return self

    def cut_off(self, times=None):
        """A download breaks off at the middle of its file, wherever it began."""
        self._faults["cut"] = times
        return self

    def wait_until_downloading(self, seconds=WAIT_SECONDS):
        assert self._downloading.wait(seconds), "The download never began"

    def release(self):
        self._released.set()

    def answer(self, http, name):
        is_download = http.command == "GET" and name in self._transfers
        request = Request(http.command, name, dict(http.headers), is_download)
        with self._lock:
            self.requests.append(request)
            fault = self.fault(request)
        time.sleep(http.server.delay_seconds)
        if isinstance(fault, Reset):
            http.reset()
        elif isinstance(fault, Raw):
            http.wfile.writelines(fault.pieces)
        elif isinstance(fault, Refuse):
            http.send_head(fault.status, {"Content-Length": 0} | fault.headers)
        elif self._strikes("status"):
            http.send_head(self._status, {"Content-Length": 0})
        elif self._cookie and self._cookie not in http.headers.get("Cookie", "").split("; "):
            http.send_head(403, {"Content-Length": 0})
        elif self._location:
            http.send_head(302, {"Location": self._location, "Content-Length": 0})
        elif name not in self.files or (
            name in ("part-1.ts", "part-2-0.m4s") and self._strikes("drop")
        ):
            http.send_head(404, {"Content-Length": 0})
        else:
            self._send_file(http, name, is_download, fault)

    def _strikes(self, fault):
        with self._lock:
            times = self._faults[fault]
            if times:
                self._faults[fault] -= 1
            return times != 0

    def _send_file(self, http, name, is_download, fault):
        content = memoryview(self.files[name])
        content_type = _CONTENT_TYPES.get(Path(name).suffix) or guess_type(name)[0]
        headers = {"Content-Type": content_type or "application/octet-stream"} | self.headers
        status, start, end = 200, 0, len(content)
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", http.headers.get("Range", ""))
        if wanted and self.honours_range:
            status, start, end = 206, int(wanted[1]), min(int(wanted[2] or end) + 1, end)
        if isinstance(fault, Short):
            status, end = 206, min(end, start + fault.max_bytes)
        if status == 206:
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(content)}"
            if start >= end:
                http.send_head(416, {"Content-Length": 0})
                return
        if self.sends_length:
            headers["Content-Length"] = end - start
        if self.offers_ranges:
            headers["Accept-Ranges"] = "bytes"
        http.send_head(status, headers)
        if http.command == "HEAD":
            return
        if isinstance(fault, Cut):
            self._write(http, content[start:end][: fault.sent_bytes(end - start)])
            return
        if not is_download:
            self._write(http, content[start:end])
            return
        middle = min(max(start, len(content) // 2), end - 1)
        self._write(http, content[start:middle])
        self._downloading.set()
        self._released.wait()
        time.sleep(self.pause_seconds)
        if self._strikes("cut") or http.client_has_left():
            return
        self._write(http, content[middle : end - 1])
        # Counted before the last byte, so that a client that has the file also sees the count.
        with self._lock:
            self._transfers[name] += end == len(content)
        self._write(http, content[end - 1 : end])

    def _write(self, http, content):
        for start in range(0, len(content), _BLOCK_BYTES):
            block = content[start : start + _BLOCK_BYTES]
            http.pace(len(block))
            with self._lock:
                self.sent_bytes += len(block)
            http.wfile.write(block)


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        folder, _, name = urlsplit(self.path).path.removeprefix("/").partition("/")
        if link := self.server.links.get(folder):
            link.answer(self, unquote(name))
        else:
            self.send_head(404, {"Content-Length": 0})

    def do_HEAD(self):
        self.do_GET()

    def send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self._due = time.monotonic()

    def pace(self, size_bytes):
        """Waits until so many more bytes would have crossed the line."""
        if speed := self.server.bytes_per_second:
            self._due = max(self._due, time.monotonic() - 0.05) + size_bytes / speed
            time.sleep(max(self._due - time.monotonic(), 0))

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def client_has_left(self):
        self.connection.setblocking(False)
        try:
            return self.connection.recv(1) == b""
        except BlockingIOError:
            return False
        finally:
            self.connection.setblocking(True)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, delay_seconds, bytes_per_second):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.delay_seconds, self.bytes_per_second = delay_seconds, bytes_per_second
        self.links = {}
        self.connections = 0

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Site:
    def __init__(self, *, delay_seconds=0, bytes_per_second=None):
        """Each answer waits for the delay, and each connection is held to the speed."""
        self._server = _Server(delay_seconds, bytes_per_second)
        self.address = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for link in self._server.links.values():
            link.release()
        self._server.shutdown()
        self._server.server_close()

    @property
    def connections(self):
        return self._server.connections

    def video(self, title, *, held=False, size_bytes=None):
        """A direct MP4. A held one stops halfway through each download until it is released."""
        return self.file(_distinct_mp4(size_bytes), f"{title}.mp4", held=held)

    def page(self, title, *, sources=("video.mp4",), held=False, size_bytes=None):
        """A web page with a player for each source: by default, for one video of its own."""
        files = {"index.html": _page(title, *sources), "video.mp4": _distinct_mp4(size_bytes)}
        return self._add("index.html", files, held=held)

    def post(self, title, *items):
        """A page with several videos, in order. Each item is a Link, such as `video(...)` gives."""
        return self._add("index.html", {"index.html": _page(title, *(item.url for item in items))})

    def hls(self, title, *, held=False, live=False):
        files = dict(_media("hls"))
        manifest = files.pop("manifest.m3u8")
        if live:
            manifest = re.sub(rb"#EXT-X-(ENDLIST|PLAYLIST-TYPE:VOD)\n", b"", manifest)
        return self._add(f"{title}.m3u8", files | {f"{title}.m3u8": manifest}, held=held)

    def dash(self, title, *, held=False):
        """Picture and sound are separate streams."""
        files = dict(_media("dash"))
        files[f"{title}.mpd"] = files.pop("manifest.mpd")
        return self._add(f"{title}.mpd", files, held=held)

    def files(self, contents):
        """Files by name, in one folder. The link leads to the first."""
        return self._add(next(iter(contents)), dict(contents))

    def file(self, content, name, *, held=False):
        """A path's content, or bytes. The name decides the content type."""
        content = content.read_bytes() if isinstance(content, Path) else content
        return self._add(name, {name: content}, held=held)

    def redirect(self, to):
        return self._add("go", {}, location=to.url if isinstance(to, Link) else to)

    def status(self, code):
        return self._add("video.mp4", {}, status=code)

    def _add(self, name, files, **behaviour):
        folder = uuid4().hex[:12]
        link = Link(f"http://{self.address}/{folder}", name, files, **behaviour)
        self._server.links[folder] = link
        return link
