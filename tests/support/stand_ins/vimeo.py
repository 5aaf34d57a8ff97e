"""Vimeo: the site and its API want a login, and the embedded player serves a guest's browser."""

import json
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html


def _is_a_browser(request):
    """Vimeo checks the TLS fingerprint. Here a header that only impersonation sends stands in."""
    return "Sec-Fetch-Dest" in request.headers


class Vimeo:
    def __init__(self, web):
        self._web, self._videos, self._ids = web, {}, count(800_000_001)
        web.on(r"vimeo\.com/\d+(?:/\w+)?", lambda _: html("<title>Vimeo</title>"))
        web.on(r"api\.vimeo\.com/.*", lambda _: as_json({"error_code": 8003}, 401))
        web.on(r"player\.vimeo\.com/video/(\d+)", self._player)

    def video(self, title="Short film", *, seconds=2, unlisted_hash=None):
        video_id = str(next(self._ids))
        files = self._web.files(f"https://vod.vimeocdn.com/{video_id}", films.hls(seconds))
        stream = {"cdns": {"fastly": {"url": files["master.m3u8"].url}}}
        config = {
            "video": {"id": int(video_id), "title": title, "duration": seconds},
            "request": {"files": {"hls": stream}},
        }
        url = f"https://vimeo.com/{video_id}" + (f"/{unlisted_hash}" if unlisted_hash else "")
        self._videos[video_id] = SimpleNamespace(
            id=video_id,
            url=url,
            share_url=f"{url}?share=copy",
            config=config,
            unlisted_hash=unlisted_hash,
        )
        return self._videos[video_id]

    def _player(self, request, video_id):
        if not _is_a_browser(request):
            return html("Too many requests", 429)
        if not request.referrer:
            return html("Because of its privacy settings, this video cannot be played here.", 403)
        video = self._videos.get(video_id)
        if not video or video.unlisted_hash not in (None, request.args.get("h")):
            return html("This video does not exist.", 404)
        return html(f"<script>window.playerConfig = {json.dumps(video.config)}</script>")
