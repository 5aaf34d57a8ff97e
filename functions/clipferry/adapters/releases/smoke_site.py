"""The sites on loopback that a release's smoke test and the self-test download from."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from hashlib import shake_128
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any
from urllib.parse import unquote, urlsplit

HOST = "127.0.0.1"
COOKIE_NAME, COOKIE_VALUE = "session", "smoke-test-login"
STREAM_SECONDS = 2
VIDEO = shake_128(b"video").digest(16 * 1024)
SOUND = shake_128(b"sound").digest(16 * 1024)

_HALF = len(VIDEO) // 2
_PLAYER = '<html><title>Smoke test</title><video src="{}"></video></html>'
_PLAYLIST = (
    "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nvideo-1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
)
_ADAPTATION_SET = (
    '<AdaptationSet mimeType="{0}/mp4"><Representation id="{0}" codecs="{1}" bandwidth="1000">'
    '<SegmentTemplate media="{0}-$Number$" duration="1" startNumber="1"/>'
    "</Representation></AdaptationSet>"
)
_MANIFEST = (
    f'<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" mediaPresentationDuration="PT{STREAM_SECONDS}S">'
    f"<Period>{_ADAPTATION_SET.format('video', 'avc1')}{_ADAPTATION_SET.format('audio', 'mp4a')}"
    "</Period></MPD>"
)
_PERIOD = (
    '<Period duration="PT1S"><AdaptationSet mimeType="video/mp4">'
    '<Representation id="{0}" codecs="avc1" bandwidth="{0}000"><BaseURL>video.mp4</BaseURL>'
    '<SegmentList duration="1"><SegmentURL mediaRange="{1}-{2}"/></SegmentList>'
    "</Representation></AdaptationSet></Period>"
)
_PERIODS = (
    '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011">'
    f"{_PERIOD.format(1, 0, _HALF - 1)}{_PERIOD.format(2, _HALF, len(VIDEO) - 1)}</MPD>"
)
_MASTER = (
    '#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="a",URI="sound.m3u8"\n'
    '#EXT-X-STREAM-INF:BANDWIDTH=1000,AUDIO="a"\nhls.m3u8\n'
)
_LOCK = '#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://key"'
_HLS = "application/vnd.apple.mpegurl"
_FILES = {
    "page": ("text/html", _PLAYER.format("video.mp4").encode()),
    "video.mp4": ("video/mp4", VIDEO),
    "cut": ("text/html", _PLAYER.format("cut.mp4").encode()),
    "cut.mp4": ("video/mp4", VIDEO),
    "hls.m3u8": (_HLS, _PLAYLIST.format("video-2").encode()),
    "gap.m3u8": (_HLS, _PLAYLIST.format("missing").encode()),
    "spliced.m3u8": (_HLS, _PLAYLIST.format("#EXT-X-DISCONTINUITY\nvideo-2").encode()),
    "master.m3u8": (_HLS, _MASTER.encode()),
    "sound.m3u8": (_HLS, _PLAYLIST.format("video-2").replace("video", "audio").encode()),
    "locked.m3u8": (_HLS, _MASTER.replace("hls.m3u8", "key.m3u8").encode()),
    "key.m3u8": (_HLS, _PLAYLIST.format(f"{_LOCK}\nvideo-2").encode()),
    "periods.mpd": ("application/dash+xml", _PERIODS.encode()),
    "dash.mpd": ("application/dash+xml", _MANIFEST.encode()),
    "video-1": ("video/mp4", VIDEO[:_HALF]),
    "video-2": ("video/mp4", VIDEO[_HALF:]),
    "audio-1": ("audio/mp4", SOUND[:_HALF]),
    "audio-2": ("audio/mp4", SOUND[_HALF:]),
}
_ALWAYS_CUT = ("cut.mp4", "video-2")


def smoke_site() -> AbstractContextManager[str]:
    """Gives its HOST:PORT. `/go?URL` redirects, and all under `/members/` wants the cookie.

    Its media are arbitrary bytes, since nothing probes them.
    """
    return _serving(_FILES)


def clip_site(clip: bytes) -> AbstractContextManager[str]:
    """Gives its HOST:PORT. `/page` shows the clip, which is a Matroska file."""
    page = _PLAYER.format("clip.mkv").encode()
    return _serving({"page": ("text/html", page), "clip.mkv": ("video/x-matroska", clip)})


@contextmanager
def _serving(files: Mapping[str, tuple[str, bytes]]) -> Iterator[str]:
    with ThreadingHTTPServer((HOST, 0), partial(_Pages, files)) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{HOST}:{server.server_port}"
        finally:
            server.shutdown()


class _Pages(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def __init__(self, files: Mapping[str, tuple[str, bytes]], *arguments: Any) -> None:
        self._files = files  # First, because the base class answers the request as it is made.
        super().__init__(*arguments)

    def handle(self) -> None:
        with suppress(ConnectionError):  # A child is killed with its connections open.
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        folder, _, name = url.path.rpartition("/")
        has_login = f"{COOKIE_NAME}={COOKIE_VALUE}" in self.headers.get("Cookie", "")
        # Of our backends only curl, when it impersonates a browser, sends client hints.
        is_refused_bot = folder == "/browsers" and "sec-ch-ua" not in self.headers
        if (folder.startswith("/members") and not has_login) or is_refused_bot:
            self._send(403, {})
        elif name == "go":
            self._send(302, {"Location": unquote(url.query)})
        elif name == "enter":  # This puts the cookie's value where yt-dlp logs it.
            self._send(302, {"Location": f"{COOKIE_VALUE}/page"})
        elif name in self._files:
            self._send_file(name)
        else:
            self._send(404, {})

    def _send_file(self, name: str) -> None:
        kind, body = self._files[name]
        status, start, headers = 200, 0, {"Content-Type": kind}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            status, start, size = 206, int(wanted[1]), len(body)
            body = body[: int(wanted[2] or size) + 1]
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{size}"
        self._send(status, headers, length=len(body) - start)
        sent_bytes = len(body) * 6 // 10 if name in _ALWAYS_CUT else len(body)
        self.wfile.write(body[start : start + sent_bytes])

    def _send(self, status: int, headers: dict[str, str], *, length: int = 0) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(length)}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
