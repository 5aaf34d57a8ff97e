"""X: a guest token opens one GraphQL query, and a member's cookie sees more."""

import json
from html import escape
from itertools import count
from types import SimpleNamespace

from tests.support.stand_ins import films
from tests.support.stand_ins.web import as_json

SESSION = "members-session"


def _syndicated(result):
    """That API gives no media an id."""
    media = result["legacy"]["extended_entities"]["media"]
    quoted = result["quoted_status_result"].get("result")
    return {
        "text": result["legacy"]["full_text"],
        "user": result["core"]["user_results"]["result"]["legacy"],
        "mediaDetails": [{key: it[key] for key in it if key != "id_str"} for it in media],
    } | ({"quoted_tweet": _syndicated(quoted)} if quoted else {})


class X:
    def __init__(self, web):
        self._web, self._tweets, self._ids = web, {}, count(1_800_000_000_000_000_001)
        self.originals = {}
        """Each photo's File, by its id."""
        web.on(r"api\.x\.com/1\.1/guest/activate\.json", lambda _: as_json({"guest_token": "7"}))
        web.on(r"x\.com/i/api/graphql/\w+/TweetResultByRestId", self._answer)

    def video(self, seconds=2):
        return self._media("video", films.mp4(seconds))

    def gif(self, seconds=2):
        return self._media("animated_gif", films.picture_only(seconds))

    def photo(self, width=films.WIDTH):
        """Its address serves a smaller copy, unless the original is asked for by name."""
        media_id = str(next(self._ids))
        url = f"https://pbs.twimg.com/media/G{media_id}.jpg"
        original, copy = (self._web.file(url, films.jpeg(it)) for it in (width, films.SMALL_COPY))
        self._web.at(url, lambda it: (original if it.args.get("name") == "orig" else copy)(it))
        self.originals[media_id] = original
        return {"type": "photo", "id_str": media_id, "media_url_https": url}

    def tweet(self, text, *media, quoting=None, is_sensitive=False, link=None):
        """Set `for_guests` to the whole answer that a guest is to get instead."""
        tweet_id = str(next(self._ids))
        legacy = {
            "full_text": escape(text, quote=False) + (" https://t.co/Media1" if media else ""),
            "possibly_sensitive": is_sensitive,
            "extended_entities": {"media": list(media)},
            "entities": {
                "urls": [{"url": "https://t.co/Link1", "expanded_url": link}] if link else []
            },
        }
        result = {
            "__typename": "Tweet",
            "legacy": legacy,
            "core": {"user_results": {"result": {"legacy": {"name": "Ann", "screen_name": "ann"}}}},
            "quoted_status_result": {"result": quoting.result} if quoting else {},
        }
        url = f"https://x.com/ann/status/{tweet_id}"
        self._tweets[tweet_id] = SimpleNamespace(
            url=url, share_url=f"{url}?s=46&t=Ab-c", result=result, for_guests=None
        )
        return self._tweets[tweet_id]

    def syndicate(self, tweet):
        """GraphQL is out of requests, and the syndication API gives this tweet."""
        self._web.on(r"x\.com/i/api/graphql/.*", lambda _: as_json({}, 429))
        answer = _syndicated(tweet.result)
        self._web.on(r"cdn\.syndication\.twimg\.com/.*", lambda _: as_json(answer))

    def _media(self, kind, content):
        media_id = str(next(self._ids))
        folder = f"ext_tw_video/{media_id}/vid/160x90" if kind == "video" else "tweet_video"
        file = self._web.file(f"https://video.twimg.com/{folder}/{media_id}.mp4", content)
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
