"""Reads a playlist's first entries for a menu, without resolving any of them."""

from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote, urljoin

from yt_dlp.utils import url_basename

from clipferry.adapters.ytdlp.child.client import GENERIC, Client, Info
from clipferry.adapters.ytdlp.child.errors import reason_on_page
from clipferry.adapters.ytdlp.messages import MAX_ENTRIES, MAX_ENTRY_URL_CHARS
from clipferry.domain.failures import MAX_ENTRIES_LISTED, Alternative, Reason, VideoUnavailable
from clipferry.domain.links.profiles import traits_of
from clipferry.domain.links.urls import is_web, normalise, web_links
from clipferry.domain.media.titles import MAX_ENTRY_TITLE_UNITS, clean_title

MAX_LISTING_REQUESTS = 15  # A YouTube channel takes one or two for each of its three tabs.
MAX_NESTING = 3


def begin(client: Client) -> None:
    """Raises PLAYLIST unless the link may be listed, and else starts to count its requests.

    With the operator's cookies, a list such as a watch history would be their account's own. A
    feed looks like a page until it is read, so one that a site refuses to guests gives no menu.
    """
    if not client.may_list or client.routes.logins or client.routes.is_among_items:
        raise VideoUnavailable(Reason.PLAYLIST)
    if client.listing_requests_left is None:
        client.listing_requests_left = MAX_LISTING_REQUESTS


def first_tab(playlist: Info) -> Info | None:
    """The link to follow, if it is a channel that holds nothing but links to its own lists."""
    entries = playlist.get("entries")
    if not isinstance(entries, list) or not entries:
        return None
    below = playlist["source_url"].rstrip("/") + "/"
    are_tabs = all(
        it and traits_of(it.get("ie_key") or "").is_list and it.get("url", "").startswith(below)
        for it in entries
    )
    return entries[0] | {"_type": "url"} if are_tabs else None


def refusal(client: Client, playlist: Info) -> VideoUnavailable:
    """PLAYLIST with the entries that could be read. It raises what another try may mend."""
    own = {normalise(it) for it in web_links([playlist["source_url"], playlist["webpage_url"]])}
    listed: dict[str, Alternative] = {}
    try:
        for entry in islice(_flat(playlist, MAX_NESTING), MAX_ENTRIES):
            if (link := _link(entry, playlist)) and normalise(link) not in own:
                listed.setdefault(normalise(link), _alternative(link, entry))
            if len(listed) == MAX_ENTRIES_LISTED:
                break
    except Exception as error:
        reason = reason_on_page(client, error)
        if not listed and (reason.is_transient or reason is Reason.BLOCKED):
            raise
    return VideoUnavailable(Reason.PLAYLIST, alternatives=list(listed.values()))


def _flat(playlist: Info, depth: int) -> Iterator[Info]:
    """YouTube gives a channel as a playlist of its tabs. Entries are loaded as they are read."""
    for entry in islice(playlist.get("entries") or (), MAX_ENTRIES):
        if entry and entry.get("_type") == "playlist" and depth > 1:
            yield from _flat(entry, depth - 1)
        elif entry:
            yield entry


def _link(entry: Info, playlist: Info) -> str | None:
    """A resolved entry's `url` is that of its media, and a link's may be a bare id."""
    is_link = entry.get("_type") in ("url", "url_transparent")
    url = entry["url"].strip() if is_link else ""
    if url and playlist["extractor_key"] == GENERIC and not entry.get("ie_key"):
        url = urljoin(playlist["source_url"], url)
    if not is_web(url):
        url = entry.get("webpage_url") or ""
    # This also takes off the data that one extractor smuggles to another.
    links = web_links([url.replace(" ", "%20")]) if is_web(url) and url.isprintable() else []
    return next((it for it in links if len(it) <= MAX_ENTRY_URL_CHARS), None)


def _alternative(link: str, entry: Info) -> Alternative:
    title = entry.get("title") or unquote(url_basename(link))
    return Alternative(value=link, title=clean_title(title, max_units=MAX_ENTRY_TITLE_UNITS))
