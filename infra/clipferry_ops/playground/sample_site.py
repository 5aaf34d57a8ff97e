"""A small video site: one link for each way that videos are published, and two that fail."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from flask import Flask, Response, abort, send_from_directory

from clipferry_ops.playground.clips import DASH, HLS, MP4, Clip, Clips
from clipferry_ops.playground.origins import refuse_foreign_requests


@dataclass(frozen=True)
class Sample:
    label: str
    hint: str
    path: str


SAMPLES = (
    Sample("Video file", "A direct link to an MP4", "/file/Sunrise.mp4"),
    Sample("Web page", "A page with a video in it", "/watch/lagoon"),
    Sample("HLS stream", "Segments, joined into one file", "/hls/Aurora.m3u8"),
    Sample("DASH stream", "Picture and sound, served apart", "/dash/Nebula.mpd"),
    Sample("Flaky site", "Fails once, then works", "/flaky/Ember.mp4"),
    Sample("Dead link", "A video that is gone", "/gone/Mirage.mp4"),
)
_CLIPS = {
    "file": Clip("Sunrise.mp4", MP4, ("0x5f2c82", "0xff5f6d", "0xffc371"), pitch_hz=262),
    "embed": Clip("Lagoon.mp4", MP4, ("0x0b3d91", "0x00a8c5", "0x7bf1c8"), pitch_hz=220),
    "hls": Clip("Aurora.m3u8", HLS, ("0x0f2027", "0x11998e", "0x8e54e9"), pitch_hz=196),
    "dash": Clip("Nebula.mpd", DASH, ("0x1a1a60", "0x8e2de2", "0xff6ec4"), pitch_hz=294),
    "flaky": Clip("Ember.mp4", MP4, ("0x2b0a0a", "0xc31432", "0xf7b733"), pitch_hz=175),
}
# Given outright, since what Python would guess depends on the machine.
_MIME_TYPES = {
    ".m3u8": "application/vnd.apple.mpegurl",
    ".m4s": "video/iso.segment",
    ".mp4": "video/mp4",
    ".mpd": "application/dash+xml",
    ".ts": "video/mp2t",
}
_WATCH_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>A tune by the lagoon</title>
<h1>A tune by the lagoon</h1>
<video controls src="/embed/Lagoon.mp4"></video>
</html>
"""


def sample_site(folder: Path) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.before_request(refuse_foreign_requests)
    clips = Clips(folder)
    flaky_visits = itertools.count()

    @app.get("/watch/lagoon")
    def watch_page() -> str:
        return _WATCH_PAGE

    @app.get("/<section>/<name>")
    def media(section: str, name: str) -> Response:
        if section not in _CLIPS:
            abort(404)
        if section == "flaky" and next(flaky_visits) == 0:
            abort(503)
        mime_type = _MIME_TYPES.get(Path(name).suffix)
        return send_from_directory(clips.folder_of(_CLIPS[section]), name, mimetype=mime_type)

    return app
