"""YouTube: a watch page, a player script, an API for each client, and media that wants a range.

The TV client's media also wants `n` and a signature, as the player script transforms them.
"""

import json
import re
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlencode

from werkzeug import Response

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json, html

PLAYER_SCRIPTS = r"www\.youtube\.com/s/player/(\w+)/.+\.js"

_TV, _HEADSET = "TVHTML5", "VISIONOS"
_SIGNATURE = "0123456789abcdefghij"
_PICTURE = {
    "itag": 160,
    "mimeType": 'video/mp4; codecs="avc1.4d400c"',
    "quality": "tiny",
    "width": films.WIDTH,
    "height": films.HEIGHT,
}
_SOUND = {
    "itag": 140,
    "mimeType": 'audio/mp4; codecs="mp4a.40.2"',
    "audioQuality": "AUDIO_QUALITY_MEDIUM",
}
_STORYBOARD = "https://i.ytimg.com/sb/x/storyboard3_L$L/$N.jpg|48#27#100#10#10#0#default#rs"

# yt-dlp's solver looks for the function that sets "alr" to "yes". It takes the address that this
# returns, sets `n` on it, and calls its first method that is neither `set` nor `get`.
_PLAYER = """var _yt_player = {};
(function (g) {
  var window = this;
  var config = {signatureTimestamp: TIMESTAMP};
  var reversed = function (text) { return text.split("").reverse().join(""); };
  var Address = function () { this.query = {}; };
  Address.prototype.set = function (name, value) { this.query[name] = value; };
  Address.prototype.get = function (name) { return this.query[name]; };
  Address.prototype.solve = function () {
    if (this.query.n) this.query.n = reversed(this.query.n) + "PLAYER_ID";
  };
  var mediaAddress = function (url, name, signature) {
    var address = new Address();
    address.set("alr", "yes");
    if (signature) address.set(name, encodeURIComponent(reversed(decodeURIComponent(signature))));
    return address;
  };
})(_yt_player);
"""


def _config(**values):
    return f"<script>ytcfg.set({json.dumps(values)});</script>"


def _initial_data(data):
    return f"<script>var ytInitialData = {json.dumps(data)};</script>"


def _listed(video):
    return {"videoId": video.id, "title": {"runs": [{"text": video.title}]}}


def _refusal(status, reason, subreason=None):
    screen = {"reason": {"simpleText": reason}}
    if subreason:
        screen["subreason"] = {"simpleText": subreason}
    shown = {"playerErrorMessageRenderer": screen}
    return {"playabilityStatus": {"status": status, "reason": reason, "errorScreen": shown}}


class Video(SimpleNamespace):
    def refuse(self, status, reason, subreason=None):
        """Every client gets this playability status, and nothing else."""
        self.refusal = _refusal(status, reason, subreason)
        return self

    def with_captions(self, **words_by_language):
        self.captions = words_by_language
        return self

    def without_formats(self):
        """Only the storyboard is left."""
        self.formats = []
        return self

    def without_urls(self):
        """The formats are listed, but are served only by YouTube's own streaming protocol."""
        self.has_urls = False
        return self


class YouTube:
    # Players are counted across tests, since a downloader that they share remembers each by its id.
    _player_numbers = count(1)

    def __init__(self, web):
        self._web, self._videos, self._players = web, {}, {}
        self.player = self._add_player(0)
        web.on(r"www\.youtube\.com/watch", self._watch_page)
        web.on(r"www\.youtube\.com/tv", lambda _: html(_config(PLAYER_JS_URL=self.player.path)))
        web.on(r"www\.youtube\.com/youtubei/v1/player", self._player_api)
        web.on(r"www\.youtube\.com/api/timedtext", self._captions)
        web.on(PLAYER_SCRIPTS, self._player_script)

    def video(self, title="Cats", seconds=2, *, needs_player=False):
        """One that needs the player is refused to the other client, as those for children are."""
        video_id = f"video{len(self._videos) + 1:06}"
        video = self._videos[video_id] = Video(
            id=video_id,
            url=f"https://www.youtube.com/watch?v={video_id}",
            share_url=f"https://youtu.be/{video_id}?si=Zx3kQ9aB7cD1eF2g",
            short_url=f"https://youtube.com/shorts/{video_id}?si=Zx3kQ9aB7cD1eF2g",
            title=title,
            seconds=seconds,
            needs_player=needs_player,
            formats=[_PICTURE, _SOUND],
            has_urls=True,
            refusal=None,
            captions={},
        )
        folder = f"https://rr1---sn-a5m.googlevideo.com/videoplayback/id/{video_id}/itag"
        contents = (films.picture_only(seconds), films.sound_only(seconds))
        video.files = [
            self._web.file(f"{folder}/{it['itag']}", content, demands=self._may_fetch)
            for it, content in zip(video.formats, contents, strict=True)
        ]
        return video

    def playlist(self, *videos):
        """It says that more videos follow, which only a reader of the whole list would ask for."""
        more = {"continuationEndpoint": {"continuationCommand": {"token": "more"}}}
        contents = [{"playlistVideoRenderer": _listed(it)} for it in videos]
        contents.append({"continuationItemRenderer": more})
        section = {"contents": [{"playlistVideoListRenderer": {"contents": contents}}]}
        content = {"sectionListRenderer": {"contents": [{"itemSectionRenderer": section}]}}
        tabs = [{"tabRenderer": {"selected": True, "content": content}}]
        data = {
            "contents": {"twoColumnBrowseResultsRenderer": {"tabs": tabs}},
            "metadata": {"playlistMetadataRenderer": {"title": "Mix"}},
        }
        # yt-dlp asks the API for the first page again, with the videos that are unavailable.
        self._web.on(r"www\.youtube\.com/youtubei/v1/browse", lambda _: as_json(data))
        self._web.on(r"www\.youtube\.com/playlist", lambda _: html(_initial_data(data)))
        return f"https://youtube.com/playlist?list=PL{'a' * 32}&si=Zx3kQ9aB7cD1eF2g"

    def channel(self, *videos):
        """Returns the link that its Share button gives."""
        listed = ({"videoRenderer": _listed(it)} for it in videos or [self.video()])
        contents = [{"richItemRenderer": {"content": it}} for it in listed]
        tab = {
            "selected": True,
            "title": "Videos",
            "endpoint": {"commandMetadata": {"webCommandMetadata": {"url": "/@ann/videos"}}},
            "content": {"richGridRenderer": {"contents": contents}},
        }
        data = {
            "contents": {"twoColumnBrowseResultsRenderer": {"tabs": [{"tabRenderer": tab}]}},
            "metadata": {
                "channelMetadataRenderer": {"title": "Ann", "externalId": f"UC{'a' * 22}"}
            },
        }
        self._web.on(r"www\.youtube\.com/@ann(?:/videos)?", lambda _: html(_initial_data(data)))
        return "https://youtube.com/@ann?si=Zx3kQ9aB7cD1eF2g"

    def release_player(self, script=None):
        """The pages name a new player from now on. It solves `n` in a way of its own."""
        self.player = self._add_player(next(self._player_numbers), script)
        return self.player

    def _add_player(self, number, script=None):
        player_id = f"{number:08x}"
        own = _PLAYER.replace("TIMESTAMP", str(20_000 + number)).replace("PLAYER_ID", player_id)
        self._players[player_id] = SimpleNamespace(
            id=player_id,
            path=f"/s/player/{player_id}/player_ias.vflset/en_US/base.js",
            script=script or own,
            timestamp=int(re.search(r"signatureTimestamp: ?(\d+)", script or own)[1]),
        )
        return self._players[player_id]

    def _player_script(self, _request, player_id):
        return Response(self._players[player_id].script, content_type="text/javascript")

    def _captions(self, request):
        words = self._videos[request.args["v"]].captions[request.args["lang"]]
        if request.args["fmt"] == "srt":
            return Response(f"1\n00:00:00,000 --> 00:00:01,000\n{words}\n")
        return Response(f"WEBVTT\n\n00:00.000 --> 00:01.000\n{words}\n")

    def _watch_page(self, request):
        answer = self._answer(request.args["v"])
        return html(
            _config(PLAYER_JS_URL=self.player.path, STS=self.player.timestamp, VISITOR_DATA="guest")
            + f"<script>var ytInitialPlayerResponse = {json.dumps(answer)};</script>"
            + _initial_data({"contents": {"twoColumnWatchNextResults": {"results": {}}}})
        )

    def _player_api(self, request):
        asked = request.json
        client, video = asked["context"]["client"]["clientName"], self._videos.get(asked["videoId"])
        answer = self._answer(asked["videoId"])
        if "videoDetails" not in answer:
            return as_json(answer)
        timestamp = asked["playbackContext"]["contentPlaybackContext"].get("signatureTimestamp")
        if client == _HEADSET and video.needs_player:
            return as_json(_refusal("UNPLAYABLE", "This video is not available"))
        if client != _HEADSET and (client, timestamp) != (_TV, self.player.timestamp):
            return as_json(_refusal("UNPLAYABLE", "The page needs to be reloaded."))
        formats = [
            shape
            | {"contentLength": str(len(file.content)), "approxDurationMs": video.seconds * 1000}
            | (self._address(video, file, client) if video.has_urls else {})
            for shape, file in zip(video.formats, video.files, strict=False)
        ]
        return as_json(answer | {"streamingData": {"adaptiveFormats": formats}})

    def _answer(self, video_id):
        video = self._videos.get(video_id)
        if video is None:
            return _refusal("ERROR", "Video unavailable")
        tracks = [
            {"vssId": f".{it}", "baseUrl": f"/api/timedtext?v={video.id}&lang={it}"}
            for it in video.captions
        ]
        return video.refusal or {
            "captions": {"playerCaptionsTracklistRenderer": {"captionTracks": tracks}},
            "playabilityStatus": {"status": "OK"},
            "videoDetails": {
                "videoId": video.id,
                "title": video.title,
                "author": "Ann",
                "lengthSeconds": str(video.seconds),
                "isPrivate": False,
                "isLiveContent": False,
            },
            "microformat": {"playerMicroformatRenderer": {"isUnlisted": False}},
            "storyboards": {"playerStoryboardSpecRenderer": {"spec": _STORYBOARD}},
        }

    def _address(self, video, file, client):
        if client == _HEADSET:
            return {"url": f"{file.url}?c={client}"}
        query = {"c": client, "player": self.player.id, "ei": video.id, "n": f"n{video.id}"}
        cipher = {"url": f"{file.url}?{urlencode(query)}", "sp": "sig", "s": _SIGNATURE}
        return {"signatureCipher": urlencode(cipher)}

    def _may_fetch(self, request):
        query = request.args
        solved = (f"n{query.get('ei')}"[::-1] + query.get("player", ""), _SIGNATURE[::-1])
        is_signed = query.get("c") == _HEADSET or (query.get("n"), query.get("sig")) == solved
        return is_signed and "Range" in request.headers
