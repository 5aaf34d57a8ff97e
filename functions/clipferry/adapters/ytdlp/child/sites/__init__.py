"""The part of the sites' profiles that needs yt-dlp: facts that an extractor reads and drops."""

from clipferry.adapters.ytdlp.child.sites import bluesky, instagram, reddit, threads, vk, x
from clipferry.adapters.ytdlp.child.sites.extra import Extra

EXTRAS: dict[tuple[str, str], type[Extra]] = {
    ("bsky.app", "Bluesky"): bluesky.Labels,
    ("instagram.com", "Instagram"): instagram.Audience,
    ("instagram.com", "InstagramStory"): instagram.Audience,
    ("reddit.com", "Reddit"): reddit.Crosspost,
    ("threads.com", "Generic"): threads.PostText,
    ("vk.com", "VKWallPost"): vk.WallOrder,
    ("x.com", "Twitter"): x.Tweet,
}
"""By the site, and yt-dlp's key for the extractor."""
