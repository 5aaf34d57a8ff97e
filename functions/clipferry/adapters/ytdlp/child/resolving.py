"""Follows a link to a post's items. yt-dlp's own way there would walk a whole playlist."""

import re
from dataclasses import dataclass
from itertools import islice

from yt_dlp.utils import int_or_none, parse_qs, sanitize_url, unsmuggle_url

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.adapters.ytdlp.child.formats import with_formats
from clipferry.adapters.ytdlp.messages import MAX_ENTRIES
from clipferry.adapters.ytdlp.renditions import most_telling
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.orders import MAX_ITEMS

MAX_HOPS = 10  # Pages can embed each other in a circle.

_LINKS = ("url", "url_transparent")
_ORIGIN = ("extractor", "extractor_key", "source_url", "is_generic", "site_rule")
_IDENTITY = ("_type", "url", "ie_key", "id", "availability", *_ORIGIN)
_INHERITED = ("title", "description", "age_limit", "availability", "webpage_url", *_ORIGIN)
# Where a link names one item of a post, counting from 1, and yt-dlp takes no notice.
_ITEM_PARAMETERS = {"Instagram": "img_index"}
# Their posts look like playlists: the items are links, or are yielded one by one.
_POSTS_OF_LINKS = ("ImgurAlbum", "ImgurGallery", "Tumblr")


@dataclass(frozen=True)
class Found:
    """Each Info has our keys too: the `source_url` it was extracted from, that page's `site_rule`,
    and `is_generic` if no site's own extractor vouches for it."""

    post: Info
    """The video itself, if it is alone."""
    items: list[Info | Reason]
    videos_past_limit: int = 0

    @property
    def videos(self) -> list[Info]:
        return [item for item in self.items if not isinstance(item, Reason)]


def resolve(client: Client, url: str) -> Found:
    if not url.lower().startswith(("http://", "https://")):
        raise VideoUnavailable(Reason.UNSUPPORTED)
    result = _follow(client, {"_type": "url", "url": url}, hops_left=MAX_HOPS)
    if _kind(result) != "video":
        return _gather(client, result)
    video = with_formats(client, result)
    return Found(video, [video])


def _follow(client: Client, result: Info, *, hops_left: int) -> Info:
    """To a video, or to a post whose `entries` are a list of two or more."""
    kind = _kind(result)
    if kind == "video":
        if result["extractor_key"] == "HTML5MediaEmbed":  # It numbers even a page's only video.
            result["title"] = re.sub(r" \(\d+\)$", "", result["title"])
        return result
    if hops_left == 0:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    if kind not in _LINKS:
        entries = _wanted(result, _entries(result))
        if len(entries) > 1:
            return result | {"entries": entries}
        return _follow(client, entries[0], hops_left=hops_left - 1)
    target = _follow(client, _extract(client, result), hops_left=hops_left - 1)
    # A known site's video is cached for everyone, so a stranger's page may not retitle it.
    if kind == "url" or (result["is_generic"] and not target["is_generic"]):
        return target
    ages = (result.get("age_limit") or 0, target.get("age_limit") or 0)
    overrides = {key: value for key, value in _stated(result).items() if key not in _IDENTITY}
    return target | overrides | {"age_limit": max(ages)}


def _extract(client: Client, reference: Info) -> Info:
    url = sanitize_url(reference["url"], scheme="https")
    client.enter_page(url)
    result: Info | None = client.extract_info(
        url, download=False, ie_key=reference.get("ie_key"), process=False
    )
    if not result:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    # A player found in a page bears its own extractor's name, but the page chose its id.
    key = result["extractor_key"]
    return result | {
        "is_generic": key == "Generic" or not client.get_info_extractor(key).suitable(url),
        "source_url": unsmuggle_url(url)[0],
        "site_rule": client.routes.page_rule,
    }


def _entries(post: Info) -> list[Info]:
    """yt-dlp calls both a post with several videos and a channel a playlist.

    A post's videos are all at hand. A playlist's are loaded in pages, or are links to other posts.
    """
    is_one_work = _kind(post) == "multi_video" or post["extractor_key"] in _POSTS_OF_LINKS
    if not is_one_work and not isinstance(post.get("entries"), list | tuple):
        raise VideoUnavailable(Reason.PLAYLIST)
    entries = [entry for entry in islice(post["entries"], MAX_ENTRIES + 1) if entry]
    if not entries:
        raise VideoUnavailable(Reason.NOT_VIDEO)
    # The generic extractor rates a web page, but not a feed.
    may_link = is_one_work or (post["is_generic"] and "age_limit" in post)
    only_links = all(_kind(entry) != "video" for entry in entries)
    if len(entries) > MAX_ENTRIES or (only_links and not may_link):
        raise VideoUnavailable(Reason.PLAYLIST)
    if post["is_generic"]:  # A page can hold one player for wide screens and one for narrow.
        entries = list({_sources(entry) or id(entry): entry for entry in entries}.values())
    inherited = {key: post.get(key) for key in _INHERITED}
    return [
        inherited | {"id": f"{post.get('id')}#{number}"} | _stated(entry)
        for number, entry in enumerate(entries, start=1)
    ]


def _sources(entry: Info) -> frozenset[str]:
    return frozenset(each["url"] for each in entry.get("formats") or [] if each.get("url"))


def _wanted(post: Info, entries: list[Info]) -> list[Info]:
    parameter = _ITEM_PARAMETERS.get(post["extractor_key"])
    number = int_or_none(parse_qs(post["source_url"]).get(parameter, [None])[0])
    return [entries[number - 1]] if number and 1 <= number <= len(entries) else entries


def _gather(client: Client, post: Info) -> Found:
    items: list[Info | Reason] = []
    videos = 0
    for entry in post["entries"]:
        if _kind(entry) == "video" and not (entry.get("formats") or entry.get("url")):
            items.append(Reason.NOT_VIDEO)
        elif (videos := videos + 1) <= MAX_ITEMS:
            items.append(item := _item(client, entry))
            videos -= item is Reason.NOT_VIDEO
    found = Found(post, items, videos_past_limit=max(videos - MAX_ITEMS, 0))
    if not found.videos:
        raise VideoUnavailable(most_telling([it for it in items if isinstance(it, Reason)]))
    return found


def _item(client: Client, entry: Info) -> Info | Reason:
    client.forget_requests()
    client.routes.page_rule = entry["site_rule"]
    try:
        video = _follow(client, entry, hops_left=MAX_HOPS)
        return with_formats(client, video) if _kind(video) == "video" else Reason.PLAYLIST
    except Exception as error:  # noqa: BLE001 - One broken item must not lose the rest.
        return reason_for(error, last_request_error=client.last_request_error)


def _kind(result: Info) -> str:
    return str(result.get("_type", "video"))


def _stated(result: Info) -> Info:
    return {key: value for key, value in result.items() if value is not None}
