"""The fields of a site's profile.

An address pattern is a regular expression that is matched from the start of `host/path?query`.
There the host has no `www.`, `m.` or `mobile.`, and the `?` is present even with no query.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from clipferry.domain.failures import Reason

END = r"/?\?"
"""In an address pattern, the end of the path."""


@dataclass(frozen=True, kw_only=True)
class ExtractorTraits:
    """The habits of one of yt-dlp's extractors."""

    is_list: bool = False
    """It lists a channel or a playlist, so it is asked only for a menu, and as a guest."""
    is_shortener: bool = False
    """It only follows a short link's redirects."""
    has_linked_items: bool = False
    """Its posts look like playlists, because their items are links or are yielded one by one."""
    item_parameter: str | None = None
    """The query parameter that names one item of a post, counting from 1. yt-dlp ignores it."""
    has_backing_music: bool = False
    """Its sound-only format is the backing music, which is all that it finds of a slideshow."""
    always_has_video: bool = False
    """Each of its pages holds a video, so a result with no formats means a broken extractor."""
    can_quote: bool = False
    """For a quote or a shared post, it gives the inner media's id with the outer post's title."""
    names_any_server: bool = False
    """A stranger can choose which servers it asks, so only its site's own count as the site."""
    has_unique_ids: bool = True
    corrections: Mapping[Reason, Reason] = field(default_factory=dict)
    """What a failure really means when it comes from this extractor."""


def lists(*extractor_keys: str) -> dict[str, ExtractorTraits]:
    """The traits of extractors that list a channel or a playlist."""
    return dict.fromkeys(extractor_keys, ExtractorTraits(is_list=True))


@dataclass(frozen=True, kw_only=True)
class SiteProfile:
    domain: str
    """The main domain, which also names the site in rules and metrics."""
    other_domains: tuple[str, ...] = ()
    mirrors: tuple[str, ...] = ()
    """Domains that copy the site's paths, as embed fixers do. The bot asks the site instead."""
    sample_link: str | None = None
    """A short public video, with which `clipferry site check` tries the site."""
    has_photos: bool = False
    """Its posts arrive with their photos."""
    binds_media_to_address: bool = False
    """Its media can be fetched only from the address that resolved it."""
    own_servers: tuple[str, ...] = ()
    """Further domains that are the site's own, such as those of its media."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Address patterns, each with the link that the bot asks for instead. The first match wins.

    That link is also the cache key, so it must keep all that chooses the media.
    """
    item_suffix: str | None = None
    """A pattern for the end of such a link that picks one item of its post."""
    guest_spellings: Mapping[str, str] = field(default_factory=dict)
    """Further rewriting, which applies only while the bot has no login at the site."""
    refused_links: Mapping[str, Reason] = field(default_factory=dict)
    """Address patterns that hold no single post and cannot be listed. They cost no request."""
    short_links: str | None = None
    """An address pattern for redirects that one of the site's extractors would take for a page."""
    login_pages: str | None = None
    """An address pattern for the pages to which the site sends a guest whom it refuses."""
    headers: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Address patterns, each with headers that its requests need."""
    refusals: Mapping[str, Reason] = field(default_factory=dict)
    """Patterns for the start of its extractors' error messages. The first match wins."""
    extractors: Mapping[str, ExtractorTraits] = field(default_factory=dict)
    """The traits of the site's extractors, by yt-dlp's key for each."""
