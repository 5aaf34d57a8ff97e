"""The part of the sites' profiles that needs yt-dlp: facts that an extractor reads and drops."""

from clipferry.adapters.ytdlp.child.client import Client
from clipferry.adapters.ytdlp.child.sites import (
    bluesky,
    instagram,
    pinterest,
    reddit,
    threads,
    tiktok,
    vk,
    x,
    youtube,
)
from clipferry.adapters.ytdlp.child.sites.extra import Extra

EXTRAS: dict[tuple[str, str], type[Extra]] = {
    ("bsky.app", "Bluesky"): bluesky.Post,
    ("instagram.com", "Instagram"): instagram.Post,
    ("instagram.com", "InstagramStory"): instagram.Post,
    ("pinterest.com", "Pinterest"): pinterest.Pin,
    ("reddit.com", "Reddit"): reddit.Post,
    ("threads.com", "Generic"): threads.Post,
    ("tiktok.com", "TikTok"): tiktok.Post,
    ("vk.com", "VKWallPost"): vk.WallOrder,
    ("x.com", "Twitter"): x.Tweet,
}
"""By the site, and yt-dlp's key for the extractor."""

_WARM_UPS = {"youtube.com": youtube.cache_players}


def warm_up_sites(client: Client) -> None:
    """Sets up what a site's sessions share. Where that fails, each of them reports it."""
    for site, warm_up in _WARM_UPS.items():
        try:
            warm_up(client)
        except Exception:  # noqa: BLE001 - A new release can break an extra in any way.
            client.failed_warm_ups.add(site)
