"""Chooses the yt-dlp extractor for one address and runs it. A link may lead through several."""

import re
from functools import partial
from urllib.parse import urljoin, urlsplit

from yt_dlp.utils import parse_qs, sanitize_url, unsmuggle_url

from clipferry.adapters.ytdlp.child import listing, photos
from clipferry.adapters.ytdlp.child.client import GENERIC, Client, Info, Page
from clipferry.adapters.ytdlp.child.first_looks import is_named_like_photo, stated_name
from clipferry.adapters.ytdlp.child.galleries import Gallery
from clipferry.adapters.ytdlp.child.link_patterns import first_suitable
from clipferry.adapters.ytdlp.child.sites import EXTRAS
from clipferry.adapters.ytdlp.child.sites.extra import ADULT_AGE
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links import spellings
from clipferry.domain.links.profiles import traits_of
from clipferry.domain.links.sites import host_of, video_site
from clipferry.domain.links.urls import is_web, web_links, without_noise
from clipferry.domain.media.specs import Form

_RETURN_PARAMETERS = ("next", "redirect_url", "redirect_after_login", "dest")


class _Arrived(Exception):
    """A short link has led to an address that needs no further request to be understood."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url = url


def enter(client: Client, reference: Info) -> Page:
    """Decides how to ask for one of yt-dlp's links, and makes that the client's current page."""
    has_met_login, client.page = client.page.has_met_login, Page()
    url, key = sanitize_url(reference["url"], scheme="https"), reference.get("ie_key")
    client.enter_page(url)  # The operator may have barred this very spelling.
    is_for_guests = False
    # A link that an extractor has prepared for another one is left as it is.
    if not key and not unsmuggle_url(url)[1] and is_web(url):
        url = spellings.canonical(url)
        if reason := spellings.refusal_of(url):
            raise VideoUnavailable(reason)
        if client.routes.page_rule not in client.routes.logins:
            guest_url = spellings.for_guests(url)
            url, is_for_guests = guest_url, guest_url != url
        # Links that differ in noise share a cache key, so noise must never sway an extractor. A
        # plain file keeps it, since there it may be part of a signature.
        clean_url = without_noise(url)
        key = _extractor_for(client, clean_url)
        url = url if key == GENERIC else clean_url
        client.enter_page(url)
    key = key or _extractor_for(client, url)
    client.page = Page(url=url, extractor_key=key, is_for_guests=is_for_guests)
    if spellings.is_login_page(url):
        # A login page is a refusal when the site led to it, but not when a user linked to it.
        client.page.has_met_login = has_met_login
    elif traits_of(key).is_list:
        listing.begin(client)
    else:  # A list's address may lead to one video, as that of a channel's live stream does.
        client.listing_requests_left = None
    return client.page


def read(client: Client, page: Page) -> Info:
    """A video, a playlist, or a link to follow next."""
    client.routes.is_steerable = _is_steerable(client, page)
    url, rule, routed_page = page.url, client.routes.page_rule, client.routes.page
    if spellings.is_login_page(url):
        return _past_login(client, url)
    try:
        result = _extract_amended(client, page)
    except _Arrived as arrival:
        return {"_type": "url", "url": arrival.url}
    # A site's extra may have made the result, where the extractor found no video.
    name = page.extractor_key
    result = {"extractor": name, "extractor_key": name, "webpage_url": url} | result
    # A player found in a page bears its own extractor's name, but the page chose its id.
    key = result["extractor_key"]
    is_generic = key == GENERIC or not client.get_info_extractor(key).suitable(url)
    client.routes.audiences.append((rule, None if is_generic else result.get("availability")))
    client.routes.has_met_adult |= int(result.get("age_limit") or 0) >= ADULT_AGE
    return result | {
        "is_generic": is_generic,
        "source_url": unsmuggle_url(url)[0],
        "page_id": client.get_info_extractor(page.extractor_key).get_temp_id(url),
        "routed_page": routed_page,
    }


def _is_steerable(client: Client, page: Page) -> bool:
    """Some extractors find their host's name anywhere in a link, even in another site's path. Such
    an extractor would take the link on any other host too."""
    parts = urlsplit(page.url)
    if traits_of(page.extractor_key).names_any_server:
        return True
    if not parts.hostname:  # A bare id is as trusted as the page that gave it.
        return client.routes.is_steerable
    login, at, _ = parts.netloc.rpartition("@")
    other_host = re.sub(r"[^.]+(?=\.[^.]+$)", "example", parts.hostname)
    moved = parts._replace(netloc=f"{login}{at}{other_host}").geturl()
    return bool(client.get_info_extractor(page.extractor_key).suitable(moved))


def _extract_amended(client: Client, page: Page) -> Info:
    site, key = video_site(host_of(page.url)) or "", page.extractor_key
    client.broken_profiles |= client.failed_warm_ups & {site}
    if key == GENERIC and not site:  # A plain file has no page to watch, so that is no fault.
        gallery = Gallery(client.get_info_extractor(key), page.url, on_broken=lambda: None)
        return gallery.run(partial(_extract, client, page))
    if (extra := EXTRAS.get((site, key))) is None:
        return _extract(client, page)
    on_broken = partial(client.broken_profiles.add, site)
    return extra(client.get_info_extractor(key), page.url, on_broken).run(
        partial(_extract, client, page)
    )


def _extract(client: Client, page: Page) -> Info:
    if traits_of(page.extractor_key).is_shortener:
        page.on_redirect = partial(_follow_short_link, client)
    page.wants_look = page.extractor_key == GENERIC
    result: Info = {}
    # Many extractors look for subtitles only on request, since that takes further requests. On
    # YouTube the second option would only add machine translations, which take seconds to list.
    # So the videos of such sites get no subtitles button, although /subs works.
    wanted = client.params["writesubtitles"] = client.variant.form is Form.SUBTITLES
    client.params["writeautomaticsub"] = wanted and page.extractor_key != "Youtube"
    try:
        result |= (
            client.extract_info(page.url, download=False, ie_key=page.extractor_key, process=False)
            or {}
        )
    finally:
        client.params |= {"writesubtitles": False, "writeautomaticsub": False}
        if not result.get("direct"):
            client.on_web_page()
    if not result:
        raise VideoUnavailable(Reason.UNSUPPORTED)
    if (look := page.look) and page.requests == 1:
        is_redirect = result.get("_type") == "url" and result["url"] == look.answer.url
        if result.get("direct"):
            result["title"] = stated_name(look.answer) or result["title"]
        # Another extractor asks in its own way, and may be given something else.
        if result.get("direct") or (is_redirect and not _is_known(client, result["url"])):
            client.keep(look)
    if look and result.get("direct") and photos.is_photo(look.first_bytes, client.variant):
        return photos.as_photo(result)
    return result


def _follow_short_link(client: Client, url: str) -> None:
    """A post's web page can be refused, or lead to a login, where its extractor is let in."""
    for link in web_links([url]):
        if spellings.is_login_page(link) or _is_known(client, link):
            raise _Arrived(link)
    # Whatever the next server answers is its own doing, and not the short link's site's.
    client.routes.enter_redirect(url)


def _past_login(client: Client, url: str) -> Info:
    """A login page often names the post that it stands before, which a guest may still get."""
    query = parse_qs(url)
    named = (urljoin(url, value) for name in _RETURN_PARAMETERS for value in query.get(name, []))
    for link in web_links(named):
        if _is_known(client, link):
            return {"_type": "url", "url": link, "is_past_login": True}
    raise VideoUnavailable(Reason.BLOCKED if client.page.has_met_login else Reason.UNSUPPORTED)


def _is_known(client: Client, url: str) -> bool:
    link = spellings.canonical(url)
    return (
        link != url or bool(spellings.refusal_of(link)) or _extractor_for(client, link) != GENERIC
    )


def _extractor_for(client: Client, url: str) -> str:
    # Some extractors, such as Imgur's, take the addresses of their site's pictures and refuse them.
    if spellings.is_short_link(url) or is_named_like_photo(url):
        return GENERIC
    return first_suitable(client._ies, url) or GENERIC
