"""Follows a link to a post's items. yt-dlp's own way there would walk a whole playlist."""

import re
from dataclasses import dataclass
from itertools import islice

from yt_dlp.utils import int_or_none, parse_qs

from clipferry.adapters.ytdlp.child import listing, pages
from clipferry.adapters.ytdlp.child.client import Client, Info, Page
from clipferry.adapters.ytdlp.child.errors import VAGUE_REASONS, reason_on_page
from clipferry.adapters.ytdlp.child.formats import with_formats
from clipferry.adapters.ytdlp.messages import MAX_ENTRIES
from clipferry.domain.failures import Reason, VideoUnavailable, most_telling
from clipferry.domain.links.profiles import traits_of
from clipferry.domain.links.urls import is_web
from clipferry.domain.media.specs import MAX_ITEMS, MAX_POST_ITEMS, Form

MAX_HOPS = 10  # Pages that embed one another.

_LINKS = ("url", "url_transparent")
_ORIGIN = ("extractor", "extractor_key", "source_url", "page_id", "is_generic", "routed_page")
_SETTING = ("availability", "is_embedded", "is_gallery", *_ORIGIN)
_IDENTITY = ("_type", "url", "ie_key", "id", "has_own_words", *_SETTING)
_WORDS = ("title", "description", "wrapper_title")
_INHERITED = (*_WORDS, "webpage_url", "soundtrack", *_SETTING)
_POST_WORDS = ("post_author", "post_text")
# What a wrapping page may tell about a site's own media: how to fetch it, and which part it means.
_FROM_A_WRAPPER = ("http_headers", "section_start", "section_end")

Visited = frozenset[tuple[str, str]]
"""The pages on the way so far, each as its extractor and its id or address."""


@dataclass(frozen=True)
class FoundPost:
    """Each Info has these keys of ours too.

    source_url     the address that it was extracted from
    page_id        the id in that address
    routed_page    the page over whose route it was read
    is_generic     no site's own extractor vouches for it
    wrapper_title  the title of a post that links to or quotes it
    wrapper_url    the page whose title and cover a generic result has taken
    has_own_words  a site's extra has made sure that the title is the media's, and not a quote's
    loops          its site shows it as a GIF
    is_photo       it is a still picture, whose formats are copies of it
    is_gallery     it is a page that calls itself a gallery, as any page can
    is_embedded    a page that is no post, such as an article, led to it, so it gives no photos
    post_author    who wrote the outermost post, on a site with photos
    post_text      what they wrote
    soundtrack     an Info with a slideshow's sound
    """

    post: Info
    """The video itself, if it is alone."""
    items: list[Info | Reason]
    videos_past_limit: int = 0

    @property
    def videos(self) -> list[Info]:
        return [item for item in self.items if not isinstance(item, Reason)]


def resolve(client: Client, url: str) -> FoundPost:
    if not is_web(url):
        raise VideoUnavailable(Reason.UNSUPPORTED)
    result = _follow(client, {"_type": "url", "url": url}, frozenset())
    if result.get("soundtrack") and client.variant.form is Form.AUDIO:
        return FoundPost(result, [with_formats(client, _soundtrack(result))])
    if _kind(result) != "video":
        return _gather(client, result)
    video = with_formats(client, result)
    return FoundPost(video, [video])


def _soundtrack(post: Info) -> Info:
    inherited = {key: post.get(key) for key in (*_INHERITED, "id", "http_headers", "uploader")}
    return inherited | _stated(post["soundtrack"]) | {"is_soundtrack": True}


def _follow(client: Client, result: Info, visited: Visited) -> Info:
    """To a video, or to a post whose `entries` are a list of two or more."""
    kind = _kind(result)
    if kind == "video":
        if result.get("is_photo") and result.get("is_embedded"):
            raise VideoUnavailable(Reason.NOT_VIDEO)
        if result["extractor_key"] == "HTML5MediaEmbed":  # It numbers even a page's only video.
            result["title"] = re.sub(r" \(\d+\)$", "", result["title"])
        return result
    if kind not in _LINKS:
        if (entries := _post_entries(result)) is None:
            listing.begin(client)
            if tab := listing.first_tab(result):
                return _follow(client, tab, visited)
            raise listing.refusal(client, result)
        entries = _wanted(result, _as_items(result, entries))
        if len(entries) > 1:
            return result | {"entries": entries}
        return _follow(client, entries[0], visited)
    try:
        page = pages.enter(client, result)
        visited = _with_page(client, visited, page, is_prepared=bool(result.get("ie_key")))
        target = pages.read(client, page) | {"is_embedded": _embeds(result)}
        return _wrapped(_follow(client, target, visited), result)
    except Exception as error:
        if result.get("is_past_login") and reason_on_page(client, error) in VAGUE_REASONS:
            raise VideoUnavailable(Reason.BLOCKED) from None
        raise


def _embeds(link: Info) -> bool:
    """Whether the link stands in a page that is no post. A mere redirect has no title."""
    return bool(link.get("is_embedded") or (link.get("title") and not _post_words(link)))


def _post_words(result: Info) -> Info:
    """Both of them or neither, so that one post's author never signs another's text."""
    is_post = any(result.get(key) is not None for key in _POST_WORDS)
    return {key: result.get(key) or "" for key in _POST_WORDS} if is_post else {}


def _with_page(client: Client, visited: Visited, page: Page, *, is_prepared: bool) -> Visited:
    """Raises at the first repeat. An extractor may hand itself one id in another address."""
    extractor = client.get_info_extractor(page.extractor_key)
    post_id = None if is_prepared else extractor.get_temp_id(page.url)
    if (hop := (page.extractor_key, post_id or page.url)) in visited:
        # A post whose only link leads back to it, as a gallery's does, holds no video.
        raise VideoUnavailable(Reason.NOT_VIDEO if post_id else Reason.UNSUPPORTED)
    if len(visited) >= MAX_HOPS:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    return visited | {hop}


def _wrapped(target: Info, wrapper: Info) -> Info:
    """A link's target, with what the page that holds the link adds to it."""
    target = target | {"age_limit": _highest_age(target, wrapper)} | _post_words(wrapper)
    if _kind(wrapper) == "url" or (wrapper["is_generic"] and not target["is_generic"]):
        return target
    stated = _stated(wrapper) | {"age_limit": target["age_limit"]}
    if target["is_generic"]:  # A bare file has no words of its own, so it becomes this page's.
        overrides = {key: value for key, value in stated.items() if key not in _IDENTITY}
        return target | overrides | {"wrapper_url": wrapper["source_url"]}
    # A site's own media is cached for everyone, so the wrapper's title must be kept apart.
    title = stated.get("wrapper_title") or stated.get("title") or target.get("wrapper_title")
    overrides = {key: stated[key] for key in _FROM_A_WRAPPER if key in stated}
    return target | overrides | {"wrapper_title": title}


def _highest_age(*results: Info) -> int:
    return max(int(result.get("age_limit") or 0) for result in results)


def _post_entries(result: Info) -> list[Info] | None:
    """None for a playlist. yt-dlp calls both a post with several videos and a channel that.

    A post's videos are all at hand. A playlist's are loaded in pages, or are links to other posts.
    """
    traits = traits_of(result["extractor_key"])
    is_one_work = _kind(result) == "multi_video" or traits.has_linked_items
    if traits.is_list or not (is_one_work or isinstance(result.get("entries"), list | tuple)):
        return None
    entries = [entry for entry in islice(result["entries"], MAX_ENTRIES + 1) if entry]
    if result.get("is_embedded"):
        entries = [entry for entry in entries if not entry.get("is_photo")]
    if not entries:
        raise VideoUnavailable(Reason.NOT_VIDEO)
    # The generic extractor rates a web page, but not a feed.
    may_link = is_one_work or (result["is_generic"] and "age_limit" in result)
    only_links = all(_kind(entry) != "video" for entry in entries)
    return None if len(entries) > MAX_ENTRIES or (only_links and not may_link) else entries


def _as_items(post: Info, entries: list[Info]) -> list[Info]:
    if post["is_generic"]:  # A page can hold one player for wide screens and one for narrow.
        entries = list({_sources(entry) or id(entry): entry for entry in entries}.values())
    inherited = {key: post.get(key) for key in _INHERITED}
    return [
        inherited
        | {"id": f"{post.get('id')}#{number}"}
        | _stated(entry)
        | _post_words(post)
        | {"age_limit": _highest_age(post, entry)}
        for number, entry in enumerate(entries, start=1)
    ]


def _sources(entry: Info) -> frozenset[str]:
    return frozenset(each["url"] for each in entry.get("formats") or [] if each.get("url"))


def _wanted(post: Info, entries: list[Info]) -> list[Info]:
    parameter = traits_of(post["extractor_key"]).item_parameter
    number = int_or_none(parse_qs(post["source_url"]).get(parameter, [None])[0])
    return [entries[number - 1]] if number and 1 <= number <= len(entries) else entries


def _gather(client: Client, post: Info) -> FoundPost:
    items: list[Info | Reason] = []
    videos = 0
    is_whole = _post_words(post) or any(entry.get("is_photo") for entry in post["entries"])
    most = MAX_POST_ITEMS if is_whole else MAX_ITEMS
    client.routes.is_among_items = True
    for entry in post["entries"]:
        has_media = entry.get("formats") or entry.get("url") or entry.get("is_photo")
        if _kind(entry) == "video" and not has_media:
            # yt-dlp lists a photo so. Where an extra has named the photos, it is a withheld video.
            items.append(Reason.UNSUPPORTED if _post_words(post) else Reason.NOT_VIDEO)
        elif (videos := videos + 1) <= most:
            items.append(item := _item(client, entry))
            videos -= item is Reason.NOT_VIDEO
    found = FoundPost(post, items, videos_past_limit=max(videos - most, 0))
    if not found.videos:
        raise VideoUnavailable(most_telling([it for it in items if isinstance(it, Reason)]))
    return found


def _item(client: Client, entry: Info) -> Info | Reason:
    client.forget_requests()
    client.routes.return_to(entry["routed_page"])
    try:
        video = _follow(client, entry, frozenset())
        return with_formats(client, video) if _kind(video) == "video" else Reason.PLAYLIST
    except Exception as error:  # noqa: BLE001 - One broken item must not lose the rest.
        return reason_on_page(client, error)


def _kind(result: Info) -> str:
    return str(result.get("_type", "video"))


def _stated(result: Info) -> Info:
    return {key: value for key, value in result.items() if value is not None}
