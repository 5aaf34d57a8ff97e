"""SoundCloud: an API that wants the client id from the site's script, and signed media links."""

from itertools import count
from types import SimpleNamespace

from werkzeug import Response

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html

PREVIEW_SECONDS = 30
_CLIENT_ID = "c" * 32
_API = "https://api-v2.soundcloud.com"
_TRACKING = "si=9d2e41&utm_source=clipboard&utm_medium=text&utm_campaign=social_sharing"


def _api_answer(request, value):
    if request.args.get("client_id") != _CLIENT_ID:
        return as_json({}, 401)
    return as_json(value) if value else as_json({}, 404)


class SoundCloud:
    def __init__(self, web):
        self._web, self._tracks, self._ids = web, {}, count(1_700_000_001)
        script = web.at(
            "https://a-v2.sndcdn.com/assets/app.js",
            lambda _: Response(f'start({{client_id:"{_CLIENT_ID}"}})'),
        )
        web.on(r"soundcloud\.com/.*", lambda _: html(f'<script src="{script}"></script>'))
        web.at(f"{_API}/resolve", self._resolve)

    def track(self, title="Night drive", *, seconds=2):
        return self._track(title, seconds, is_preview=False)

    def paid_track(self, title="Hit single"):
        """A guest is offered only a preview of it."""
        return self._track(title, PREVIEW_SECONDS, is_preview=True)

    def set(self, *tracks):
        url = "https://soundcloud.com/ann/sets/album"
        self._tracks[url] = {"id": 1, "tracks": [self._tracks[it.url] for it in tracks]}
        return url

    def _track(self, title, seconds, *, is_preview):
        track_id = next(self._ids)
        folder = f"preview/0/{PREVIEW_SECONDS}/" if is_preview else ""
        file = self._web.file(
            f"https://cf-media.sndcdn.com/{folder}{track_id}.128.mp3",
            films.mp3(seconds),
            demands=lambda request: request.args.get("Signature") == "signed",
        )
        stream = self._web.at(
            f"{_API}/media/{track_id}/{'preview' if is_preview else 'stream'}/progressive",
            lambda request: _api_answer(request, {"url": f"{file.url}?Signature=signed"}),
        )
        transcoding = {
            "url": stream,
            "preset": "mp3_1_0",
            "snipped": is_preview,
            "format": {"protocol": "progressive", "mime_type": "audio/mpeg"},
        }
        url = f"https://soundcloud.com/ann/track-{track_id}"
        self._tracks[url] = {
            "id": track_id,
            "title": title,
            "duration": seconds * 1000,
            "permalink_url": url,
            "policy": "SNIP" if is_preview else "ALLOW",
            "user": {"username": "Ann"},
            "media": {"transcodings": [transcoding]},
        }
        share_url = f"{url}?{_TRACKING}"
        short_url = self._web.redirect(f"https://on.soundcloud.com/s{track_id}", share_url)
        return SimpleNamespace(url=url, share_url=share_url, short_url=short_url, file=file)

    def _resolve(self, request):
        return _api_answer(request, self._tracks.get(request.args["url"]))
