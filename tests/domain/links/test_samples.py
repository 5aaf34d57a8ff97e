"""The links with which `clipferry site check` tries the big sites. No test opens one."""

import pytest
from yt_dlp.extractor import get_info_extractor

from clipferry.domain.links.profiles import PROFILES, others
from clipferry.domain.links.sites import host_of, video_site
from clipferry.domain.links.spellings import canonical, for_guests, refusal_of

EXTRACTORS = {
    "bsky.app": "Bluesky",
    "facebook.com": "Facebook",
    "instagram.com": "Instagram",
    "pinterest.com": "Pinterest",
    "reddit.com": "Reddit",
    "soundcloud.com": "Soundcloud",
    "threads.com": "Generic",  # yt-dlp has no extractor for Threads.
    "tiktok.com": "TikTok",
    "twitch.tv": "TwitchClips",
    "vimeo.com": "Vimeo",
    "vk.com": "VK",
    "x.com": "Twitter",
    "youtube.com": "Youtube",
}


@pytest.mark.parametrize(
    "site", [site for site, it in PROFILES.items() if it not in others.PROFILES]
)
def test_a_big_sites_sample_is_one_post_that_its_own_extractor_takes(site):
    link = canonical(PROFILES[site].sample_link)

    assert video_site(host_of(link)) == site
    assert refusal_of(link) is None
    assert get_info_extractor(EXTRACTORS[site]).suitable(for_guests(link))
