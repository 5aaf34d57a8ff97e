"""Facebook."""

from clipferry.domain.failures import Reason
from clipferry.domain.profiles.profile import END, Profile, Traits

_HOST = r"(?:\w+\.)?facebook\.com"
_NAME = r"(?!watch\b|login\b|checkpoint\b|photo\b|[\w.]+\.php|\d+[/?])[\w.-]+"

PROFILE = Profile(
    domain="facebook.com",
    other_domains=("fb.watch", "fb.com"),
    refused_links={
        rf"{_HOST}/(groups/)?{_NAME}(/(videos|reels))?{END}": Reason.PLAYLIST,
        rf"{_HOST}/(profile\.php|people/)": Reason.PLAYLIST,
    },
    login_pages=rf"{_HOST}/(login|checkpoint)\b",
    refusals={
        r"No video found\. Check if this post is accessible": Reason.BLOCKED,
        r"No video found$": Reason.NOT_VIDEO,  # It says this only to a member.
        r"The video is not available, Facebook said": Reason.REMOVED,
    },
    extractors={"Facebook": Traits(can_quote=True)},
)
