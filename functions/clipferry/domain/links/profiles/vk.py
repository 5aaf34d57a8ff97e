from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile, lists

_HOST = r"vk\.(?:com|ru)"
_ITEM = r"(video|clip|wall|photo|story|doc|audio)"
_WALL = r"(wall-?\d+_\d+)"

PROFILE = SiteProfile(
    domain="vk.com",
    other_domains=("vkvideo.ru", "vk.ru"),
    sample_link="https://vk.com/video205387401_165548505",
    # The extractor for wall posts takes only vk.com.
    spellings={
        rf"{_HOST}/(?!.*[?&]z=)[\w.-]*\?(?:.*?&)??w={_WALL}": r"https://vk.com/\1",
        rf"{_HOST}/(?!.*[?&]z=){_WALL}{END}": r"https://vk.com/\1",
    },
    refused_links={rf"{_HOST}/(?!{_ITEM}-?\d|\w+\.php)[\w.]+{END}(?!.*\b[zw]=)": Reason.PLAYLIST},
    refusals={
        r"Access denied": Reason.PRIVATE,
        r"Video \S+ is only available for registered users": Reason.BLOCKED,
        r"Video \S+ is not available in your region": Reason.REGION,
        r"Video \S+ is temporarily unavailable": Reason.SITE_ERROR,
        r"Video \S+ (does not exist|is no longer available|has been removed)": Reason.REMOVED,
    },
    extractors={
        "VKWallPost": ExtractorTraits(has_linked_items=True),
        **lists("VKUserVideos"),
    },
)
