"""X: a guest token opens one GraphQL query, and a member's cookie sees more."""

import json
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json

SESSION = "members-session"


class X:
    def __init__(self, web):
        self._web, self._tweets, self._ids = web, {}, count(1_800_000_000_000_000_001)
        web.on(r"api\.x\.com/1\.1/guest/activate\.json", lambda _: as_json({"guest_token": "7"}))
        web.on(r"x\.com/i/api/graphql/\w+/TweetResultByRestId", self._answer)

    def video(self, seconds=2):
        return self._media("video", films.mp4(seconds))

    def gif(self, seconds=2):
        return self._media("animated_gif", films.picture_only(seconds))

    def photo(self):
        return {"type": "photo", "id_str": str(next(self._ids))}

    def tweet(self, text, *media, quoting=None, is_sensitive=False, link=None):
        """Set `for_guests` to the whole answer that a guest is to get instead."""
        tweet_id = str(next(self._ids))
        legacy = {
            "full_text": text,
            "possibly_sensitive": is_sensitive,
            "extended_entities": {"media": list(media)},
            "entities": {"urls": [{"expanded_url": link}] if link else []},
        }
        result = {
            "__typename": "Tweet",
            "legacy": legacy,
            "core": {"user_results": {"result": {"legacy": {"name": "Ann"}}}},
            "quoted_status_result": {"result": quoting.result} if quoting else {},
        }
        url = f"https://x.com/ann/status/{tweet_id}"
        self._tweets[tweet_id] = SimpleNamespace(
            url=url, share_url=f"{url}?s=46&t=Ab-c", result=result, for_guests=None
        )
        return self._tweets[tweet_id]

    def _media(self, kind, content):
        media_id = str(next(self._ids))
        file = self._web.file(f"https://video.twimg.com/vid/160x90/{media_id}.mp4", content)
        variants = [{"url": file.url, "bitrate": 90_000}]
        return {"type": kind, "id_str": media_id, "video_info": {"variants": variants}}

    def _answer(self, request):
        is_member = request.cookies.get("auth_token") == SESSION
        has_token = is_member or request.headers.get("x-guest-token") == "7"
        if not (has_token and request.headers.get("Authorization", "").startswith("Bearer ")):
            return as_json({"errors": [{"message": "Bad guest token"}]}, 403)
        tweet = self._tweets[json.loads(request.args["variables"])["tweetId"]]
        if tweet.for_guests and not is_member:
            return as_json(tweet.for_guests)
        return as_json({"data": {"tweetResult": {"result": tweet.result}}})
