"""Twitch's clips: a GraphQL API that wants a client id, and media that wants the API's token."""

import json
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json

_CLIENT_ID = "ue6666qo983tsx6so1t0vnawi233wa"  # The public id that yt-dlp sends.


class Twitch:
    def __init__(self, web):
        self._web, self._clips, self._ids = web, {}, count(4_000_001)
        web.at("https://gql.twitch.tv/gql", self._graphql)

    def clip(self, title="Last second win", *, seconds=2):
        clip_id = str(next(self._ids))
        slug = f"BraveTinyOtter-a_{clip_id}"
        access = {"sig": f"signed{clip_id}", "token": json.dumps({"clip_slug": slug})}
        file = self._web.file(
            f"https://production.assets.clips.twitchcdn.net/v2/media/{clip_id}/video.mp4",
            films.mp4(seconds),
            demands=lambda request: request.args.to_dict() == access,
        )
        qualities = [{"quality": str(films.HEIGHT), "sourceURL": file.url}]
        self._clips[slug] = {
            "id": clip_id,
            "title": title,
            "durationSeconds": seconds,
            "playbackAccessToken": {"signature": access["sig"], "value": access["token"]},
            "assets": [{"aspectRatio": films.WIDTH / films.HEIGHT, "videoQualities": qualities}],
        }
        return SimpleNamespace(slug=slug, url=f"https://clips.twitch.tv/{slug}", file=file)

    def _graphql(self, request):
        if request.headers.get("Client-ID") != _CLIENT_ID:
            return as_json({"message": 'The "Client-ID" header is invalid.'}, 400)
        (query,) = json.loads(request.data)
        is_persisted = "persistedQuery" in query.get("extensions", {})
        if query["operationName"] != "ShareClipRenderStatus" or not is_persisted:
            return as_json([{"errors": [{"message": "PersistedQueryNotFound"}]}])
        return as_json([{"data": {"clip": self._clips.get(query["variables"]["slug"])}}])
