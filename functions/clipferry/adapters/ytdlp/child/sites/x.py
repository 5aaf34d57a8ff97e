"""X: a tweet's photos and words, its quote and its GIFs, and a refusal that looks like no video."""

import re
from collections.abc import Callable
from typing import Any

from yt_dlp.utils import traverse_obj, unescapeHTML, update_url_query, url_basename

from clipferry.adapters.ytdlp.child.client import Info
from clipferry.adapters.ytdlp.child.sites import posts
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE, Extra
from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import host_of, video_site

_ITEM_NUMBER = re.compile(r"/\d+/(?:video|photo)/(\d+)")
_SHORT_LINK = re.compile(r"https?://t\.co/\w+")
_LAST_SHORT_LINK = re.compile(rf"{_SHORT_LINK.pattern}$")

# Paths in a GraphQL result. X wraps a tweet that has limits on it, and a retweet its original.
_UNWRAPPED = (("tweet", None), {dict}, any)
_RETWEETED = ("legacy", "retweeted_status_result", "result", *_UNWRAPPED)
_QUOTED = ("quoted_status_result", "result", *_UNWRAPPED)
_USER = ("core", "user_results", "result")
_LONG_TEXT = ("note_tweet", "note_tweet_results", "result", {dict})


class Tweet(Extra):
    METHODS = ("_extract_status",)

    _result: Info | None = None

    def run(self, extract: Callable[[], Info]) -> Info:
        with self.watching("_graphql_to_legacy", self._keep_result):
            return super().run(extract)

    def _keep_result(self, arguments: tuple[Any, ...], returned: Any) -> None:
        """yt-dlp drops the rest of a long tweet's text, and the newer fields of its author."""
        result = traverse_obj(arguments[0], ("tweetResult", "result", *_UNWRAPPED))
        self._result = traverse_obj(result, _RETWEETED) or result

    def observe(self, arguments: tuple[Any, ...], returned: Any) -> None:
        self._tweet: Info = dict(returned)
        # The syndication API, which yt-dlp falls back on after a 429, has its own name for a quote.
        self._quoted: Info = returned.get("quoted_status") or returned.get("quoted_tweet") or {}
        self._gif_ids = set()
        for media in (*_media_of(self._tweet), *_media_of(self._quoted)):
            if (url := _photo_url(media)) and _id_of(media) in (arguments[0], "None"):
                media["id_str"] = posts.file_stem(url)  # The syndication API gives a photo no id.
            if media.get("type") == "animated_gif":
                if _id_of(media) == arguments[0]:  # The syndication API gives a GIF no id.
                    media["id_str"] = url_basename(media["video_info"]["variants"][0]["url"])
                self._gif_ids.add(_id_of(media))
                # X's own link to a GIF ends in /photo/1, and yt-dlp refuses an item of this type.
                media["type"] = "video"

    def whole_post(self, plain: Info) -> Info | None:
        own, quoted = _media_of(self._tweet), _media_of(self._quoted)
        link = traverse_obj(self._tweet, ("entities", "urls", 0, "expanded_url", {str}))
        is_film = posts.is_video_link(link) and video_site(host_of(link)) != "x.com"
        if (is_film and not own) or self.prefers_links(plain):
            return None
        shown = list({_id_of(media): media for media in (*own, *quoted)}.values())
        if number := _ITEM_NUMBER.search(self.url):
            shown = shown[int(number[1]) - 1 :][:1]
        if not any(map(_photo_url, shown)):
            return None
        videos = {video["id"]: video for video in posts.videos_in(plain)}
        entries = [videos.pop(_id_of(media), _photo(media)) for media in shown]
        if not plain and not all(map(_photo_url, shown)):
            return None  # The extractor failed at a video, so its error stands.
        if posts.is_file_link(link) and not (own or number):
            entries.insert(0, {"_type": "url", "url": link})
        title = self._text() or self._author()
        return {"title": title, "entries": [*entries, *videos.values()]}

    def refusal(self) -> Reason | None:
        """A guest gets no tweet body where a login is wanted. A photo tweet has a body."""
        if any(self._tweet.values()):
            return None
        return Reason.REMOVED if getattr(self.extractor, "is_logged_in", False) else Reason.BLOCKED

    def changes(self, result: Info) -> Info:
        media_id = str(result.get("id"))
        changes = posts.words(self._author(), self._text()) | {"loops": media_id in self._gif_ids}
        if _is_sensitive(self._tweet) or _is_sensitive(self._quoted):
            changes["age_limit"] = ADULT_AGE
        if self._is_protected():
            changes["availability"] = "private"
        is_quoted = media_id in {*map(_id_of, _media_of(self._quoted))}
        source = self._quoted if is_quoted else self._tweet
        if media_id not in _own_media_ids(source):
            return changes
        # yt-dlp drops a quoted tweet's author, so the media's words name none on either way to it.
        text = re.sub(r"https?://\S+", "", source.get("full_text") or source.get("text") or "")
        words = {"title": text, "description": text, "uploader": "", "has_own_words": True}
        return changes | words | {"wrapper_title": result["title"]}

    def _author(self) -> str:
        users = [self._tweet.get("user"), traverse_obj(self._result, (*_USER, "core"))]
        name, handle = (posts.first_text(users, (0, it), (1, it)) for it in ("name", "screen_name"))
        return posts.author_of(name, handle)

    def _text(self) -> str:
        """With its links written out. A short link that is left at the end is to the media."""
        texts = [traverse_obj(self._result, _LONG_TEXT), self._tweet]
        text = posts.first_text(texts, (0, "text"), (1, "full_text"), (1, "text"))
        links = traverse_obj(texts, (..., ("entity_set", "entities"), "urls", ..., {dict}))
        targets = {link.get("url"): link.get("expanded_url") for link in links}
        text = _SHORT_LINK.sub(lambda it: targets.get(it[0]) or it[0], unescapeHTML(text))
        return _LAST_SHORT_LINK.sub("", text).strip()

    def _is_protected(self) -> bool:
        users = traverse_obj(self._result, ((None, _QUOTED), *_USER, ("legacy", "privacy")))
        users += traverse_obj([self._tweet, self._quoted], (..., "user"))
        return any(traverse_obj(users, (..., "protected")))


def _media_of(tweet: Info) -> list[Info]:
    """For the syndication API, yt-dlp adds a quoted tweet's media to `extended_entities`."""
    if "mediaDetails" in tweet or "quoted_tweet" in tweet:
        return list(traverse_obj(tweet, ("mediaDetails", ..., {dict})))
    return list(traverse_obj(tweet, ("extended_entities", "media", ..., {dict})))


def _photo_url(media: Info) -> str:
    is_photo = media.get("type") == "photo"
    return posts.first_text(media, "media_url_https", "media_url") if is_photo else ""


def _photo(media: Info) -> Info:
    """The address that X gives serves at most 1,200 pixels."""
    url = _photo_url(media)
    urls = [url, update_url_query(url, {"name": "orig"})] if url else []
    return posts.photo(_id_of(media), ({"url": it} for it in urls))


def _id_of(media: Info) -> str:
    return str(media.get("id_str") or media.get("id"))


def _own_media_ids(tweet: Info) -> set[str]:
    """A tweet can also show a video that was posted in another, its source."""
    return {_id_of(it) for it in _media_of(tweet) if not it.get("source_status_id_str")}


def _is_sensitive(tweet: Info) -> bool:
    warnings = (media.get("sensitive_media_warning") for media in _media_of(tweet))
    return bool(tweet.get("possibly_sensitive")) or any(warnings)
