from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile

_HOST = r"(?:\w+\.)?facebook\.com"
_NAME = r"(?!(watch|login|checkpoint|photo)[/?]|[\w.]+\.php|\d+[/?])[\w.-]+"
_NO_POST = r"(?!(.*&)?(v|id|fbid|story_fbid|multi_permalinks)=)"  # In the query.

PROFILE = SiteProfile(
    domain="facebook.com",
    other_domains=("fb.watch", "fb.com"),
    sample_link="https://www.facebook.com/cnn/videos/10155529876156509/",
    # A bare number is left to the site, since it may be a video's id as well as a profile's.
    refused_links={
        rf"{_HOST}/({_NAME}|groups/[\w.-]+)(/(videos|reels))?{END}{_NO_POST}": Reason.PLAYLIST,
        rf"{_HOST}/(profile\.php|people/[^/?]+/\w+{END})": Reason.PLAYLIST,
    },
    login_pages=rf"{_HOST}/(login|checkpoint)(\.php)?[/?]",
    refusals={
        r"No video found\. Check if this post is accessible": Reason.BLOCKED,
        r"No video found$": Reason.NOT_VIDEO,  # yt-dlp says this only when logged in.
        r"The video is not available, Facebook said": Reason.REMOVED,
    },
    extractors={"Facebook": ExtractorTraits(can_quote=True)},
)
