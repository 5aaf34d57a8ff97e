from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile, lists

PROFILE = SiteProfile(
    domain="tiktok.com",
    has_photos=True,
    mirrors=("vxtiktok.com", "tnktok.com", "tiktxk.com"),
    sample_link="https://www.tiktok.com/@patroxofficial/video/6742501081818877190",
    spellings={
        # No extractor takes a slideshow's link, although its post is served as a video's is.
        r"tiktok\.com/(@[\w.-]*)/(?:video|photo)/(\d+)": r"https://www.tiktok.com/\1/video/\2",
        r"tiktok\.com/(?:v|embed/v2)/(\d+)": r"https://www.tiktok.com/@/video/\1",
        r"tiktok\.com/t/(\w+)": r"https://www.tiktok.com/t/\1/",
        # A mirror's short link loses its `vm.` when the host is replaced, so put it back.
        rf"tiktok\.com/(Z\w+){END}": r"https://vm.tiktok.com/\1/",
    },
    # yt-dlp marks its extractors for these lists as broken.
    refused_links={r"tiktok\.com/(music|sticker|tag)/": Reason.PLAYLIST},
    login_pages=r"tiktok\.com/login\b",
    refusals={
        # TikTok's bot check comes and goes, so another attempt may pass.
        r"Unable to extract (universal|challenge) data": Reason.SITE_BUSY,
        r"Unexpected response from webpage request": Reason.SITE_BUSY,
        r"You do not have permission to view this": Reason.PRIVATE,
        r"This user's account is (likely either )?private": Reason.PRIVATE,
        r"This post may not be comfortable": Reason.AGE,
        r"Your IP address is blocked|Fresh cookies ": Reason.BLOCKED,
        r"Video not available, status code": Reason.REMOVED,
    },
    extractors={
        # The music is no part of a video, and a slideshow's extra hands it over separately.
        "TikTok": ExtractorTraits(has_backing_music=True),
        "TikTokVM": ExtractorTraits(is_shortener=True),
        **lists("TikTokUser", "TikTokCollection"),
    },
)
