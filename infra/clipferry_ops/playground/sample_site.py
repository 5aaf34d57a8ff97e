"""A small video site: one link for each way that media is published, and some awkward ones."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from flask import Flask, Response, abort, request, send_from_directory

from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.routes import DIRECT, HOME
from clipferry_ops.playground import sample_pages
from clipferry_ops.playground.clips import (
    DASH,
    FULL_HD_MP4,
    HLS,
    LONG_HLS,
    MP4,
    Clips,
    SampleClip,
    SamplePicture,
)
from clipferry_ops.playground.origins import refuse_foreign_requests

HOST = "127.0.0.1"
# The same server under another name, since a rule covers a whole host and all its samples.
REFUSING_HOST = "localhost"
# Only a known video site goes to a home downloader without a rule that says so.
REFUSING_RULE = SiteRule(domain=REFUSING_HOST, routes=(DIRECT.text, HOME.text))


@dataclass(frozen=True)
class Sample:
    label: str
    hint: str
    path: str
    message: str = "{url}"
    """What is sent. `{take}` differs each time, which makes a link new to the bot's cache."""
    host: str = HOST


SAMPLES = (
    Sample("Video file", "A direct link to an MP4", "/file/Sunrise.mp4"),
    Sample("Web page", "A page with a video in it", "/watch/lagoon"),
    Sample("HLS stream", "Segments, joined into one file", "/hls/Aurora.m3u8"),
    Sample("DASH stream", "Picture and sound, served apart", "/dash/Nebula.mpd"),
    Sample("Photo album", "Four pictures, in private", "/gallery/coast"),
    Sample("Image link", "A transparent PNG, in private", "/pictures/Isle.png"),
    Sample("Tall picture", "It arrives as a file, in private", "/pictures/Tower.png"),
    Sample("Album", "A post with three videos", "/watch/trio"),
    Sample("Playlist", "A feed gives a menu, in private", "/feeds/tunes.xml"),
    Sample("Subtitles", "Its button, or /subs es in reply", "/watch/talk"),
    Sample("Large picture", "1080p, unless /settings says less", "/large/Summit.mp4"),
    Sample("Lower quality", "360p beside the link", "/large/Summit.mp4", "{url} 360p"),
    Sample("Time range", "0:01-0:03 beside the link", "/watch/lagoon", "{url} 0:01-0:03"),
    Sample("Start time", "It plays from 0:03", "/file/Sunrise.mp4", "{url}#t=3"),
    Sample(
        "Slow site", "Progress and Cancel, in private", "/slow/Glacier.mp4", "{url}?take={take}"
    ),
    Sample(
        "Refusing site",
        "Refused until you switch on the home downloader",
        "/refusing/Harbour.mp4",
        "{url}?take={take}",
        host=REFUSING_HOST,
    ),
    Sample("Long video", "In the group, the bot asks first", "/long/Marathon.m3u8"),
    Sample("Spoiler", "A hidden link, a hidden video", "/dash/Nebula.mpd", "||{url}||"),
    Sample("Sound only", "/audio", "/watch/lagoon", "/audio {url}"),
    Sample("Looping clip", "/gif", "/hls/Aurora.m3u8", "/gif {url}"),
    Sample("Original file", "/file", "/file/Sunrise.mp4", "/file {url}"),
    Sample("Flaky site", "Fails once, then works", "/flaky/Ember.mp4"),
    Sample("Dead link", "A video that is gone", "/gone/Mirage.mp4"),
)
BURST_PATHS = ("/file/Sunrise.mp4", "/watch/lagoon", "/hls/Aurora.m3u8", "/dash/Nebula.mpd")
SLOW_SECONDS = 15
_SLOW_PIECES = 150
_CLIPS = {
    "file": SampleClip("Sunrise.mp4", MP4, ("0x5f2c82", "0xff5f6d", "0xffc371"), pitch_hz=262),
    "embed": SampleClip("Lagoon.mp4", MP4, ("0x0b3d91", "0x00a8c5", "0x7bf1c8"), pitch_hz=220),
    "hls": SampleClip("Aurora.m3u8", HLS, ("0x0f2027", "0x11998e", "0x8e54e9"), pitch_hz=196),
    "dash": SampleClip("Nebula.mpd", DASH, ("0x1a1a60", "0x8e2de2", "0xff6ec4"), pitch_hz=294),
    "flaky": SampleClip("Ember.mp4", MP4, ("0x2b0a0a", "0xc31432", "0xf7b733"), pitch_hz=175),
    "first": SampleClip("Meadow.mp4", MP4, ("0x134e5e", "0x56ab2f", "0xf9f871"), pitch_hz=247),
    "second": SampleClip("Dune.mp4", MP4, ("0x7a3e1d", "0xe08e45", "0xf8e1a1"), pitch_hz=208),
    "slow": SampleClip("Glacier.mp4", MP4, ("0x1c3f60", "0x5b9bd5", "0xd7f0ff"), pitch_hz=330),
    "refusing": SampleClip("Harbour.mp4", MP4, ("0x16222a", "0x2a9d8f", "0xf4a261"), pitch_hz=233),
    "large": SampleClip("Summit.mp4", FULL_HD_MP4, ("0x141e30", "0x6a82fb", "0xfc5c7d"), 277),
    "long": SampleClip(
        "Marathon.m3u8", LONG_HLS, ("0x232526", "0x3a6073", "0xe96443"), 233, repeats=251
    ),
}
_FRACTAL = "mandelbrot=maxiter=150:inner=black"
_GALLERY = (
    SamplePicture("Bay.jpg", f"{_FRACTAL}:s=960x600:start_scale=1.2"),
    SamplePicture("Cove.jpg", f"{_FRACTAL}:s=600x800:start_scale=0.1,hue=h=120"),
    SamplePicture("Reef.jpg", f"{_FRACTAL}:s=800x600:start_scale=0.02,hue=h=240"),
    SamplePicture("Isle.png", f"{_FRACTAL}:s=600x600:start_x=-0.6:start_y=0,colorkey=black"),
)
_TOWER = SamplePicture("Tower.png", "gradients=s=100x3000:n=5:seed=1")
_PICTURES = {it.file_name: it for it in (*_GALLERY, _TOWER)}
# Given outright, since what Python would guess depends on the machine.
_MIME_TYPES = {
    ".jpg": "image/jpeg",
    ".m3u8": "application/vnd.apple.mpegurl",
    ".m4s": "video/iso.segment",
    ".mp4": "video/mp4",
    ".mpd": "application/dash+xml",
    ".png": "image/png",
    ".ts": "video/mp2t",
}
_PAGES = {
    "lagoon": ("A tune by the lagoon", ["embed"]),
    "trio": ("Three tunes", ["first", "second", "file"]),
    "talk": ("A tune with words", ["second"]),
}
_SUBTITLED_PAGE = "talk"
_EPISODES = ("first", "second", "embed")


def sample_site(folder: Path, *, is_home_fetching: Callable[[], bool]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.before_request(refuse_foreign_requests)
    clips = Clips(folder)
    flaky_requests = itertools.count()

    @app.get("/watch/<name>")
    def watch_page(name: str) -> str:
        title, sections = _PAGES.get(name) or abort(404)
        paths = [_path(it) for it in sections]
        return sample_pages.watch_page(title, paths, has_subtitles=name == _SUBTITLED_PAGE)

    @app.get("/subtitles/<language>.vtt")
    def subtitles(language: str) -> Response:
        return Response(sample_pages.SUBTITLES.get(language) or abort(404), mimetype="text/vtt")

    @app.get("/feeds/tunes.xml")
    def feed() -> Response:
        urls = [request.host_url.rstrip("/") + _path(it) for it in _EPISODES]
        return Response(sample_pages.feed(urls), mimetype="application/rss+xml")

    @app.get("/gallery/coast")
    def gallery() -> str:
        return sample_pages.gallery([f"/pictures/{it.file_name}" for it in _GALLERY])

    @app.get("/pictures/<name>")
    def picture(name: str) -> Response:
        folder = clips.folder_of(_PICTURES.get(name) or abort(404))
        return send_from_directory(folder, name, mimetype=_MIME_TYPES[Path(name).suffix])

    @app.get("/<section>/<name>")
    def media(section: str, name: str) -> Response:
        if section not in _CLIPS:
            abort(404)
        if section == "flaky" and next(flaky_requests) == 0:
            abort(503)
        # A real site goes by the caller's address, but here Lambda and the home downloader both
        # call from loopback. So this one goes by the moment: it serves only while the home
        # downloader holds a job. Lambda gets through too if it asks for another link just then.
        if section == "refusing" and not is_home_fetching():
            abort(403, "This sample is served only to the playground's home downloader.")
        mime_type = _MIME_TYPES.get(Path(name).suffix)
        response = send_from_directory(clips.folder_of(_CLIPS[section]), name, mimetype=mime_type)
        if section == "slow":
            response.direct_passthrough = False
            response.response = _trickle(response.get_data())
        return response

    return app


def _path(section: str) -> str:
    return f"/{section}/{_CLIPS[section].file_name}"


def _trickle(body: bytes) -> Iterator[bytes]:
    piece_bytes = len(body) // _SLOW_PIECES + 1
    for start in range(0, len(body), piece_bytes):
        yield body[start : start + piece_bytes]
        time.sleep(SLOW_SECONDS / _SLOW_PIECES)
