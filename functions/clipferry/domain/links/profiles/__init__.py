"""What we know about each big site, as plain data. Any other site goes to yt-dlp as it is.

To add a site, write a module with a `SiteProfile` (see `profile.py`) and list it below. Code that
needs yt-dlp itself goes in `adapters/ytdlp/child/sites/`.
"""

from clipferry.domain.links.profiles import (
    bluesky,
    facebook,
    instagram,
    others,
    pinterest,
    reddit,
    soundcloud,
    threads,
    tiktok,
    twitch,
    vimeo,
    vk,
    x,
    youtube,
)
from clipferry.domain.links.profiles.profile import ExtractorTraits, SiteProfile

PROFILES: dict[str, SiteProfile] = {
    profile.domain: profile
    for profile in (
        youtube.PROFILE,
        instagram.PROFILE,
        tiktok.PROFILE,
        x.PROFILE,
        reddit.PROFILE,
        facebook.PROFILE,
        threads.PROFILE,
        pinterest.PROFILE,
        bluesky.PROFILE,
        vimeo.PROFILE,
        twitch.PROFILE,
        soundcloud.PROFILE,
        vk.PROFILE,
        *others.PROFILES,
    )
}

_TRAITS = others.EXTRACTORS | {
    key: traits for profile in PROFILES.values() for key, traits in profile.extractors.items()
}


def traits_of(extractor_key: str) -> ExtractorTraits:
    return _TRAITS.get(extractor_key, ExtractorTraits())
