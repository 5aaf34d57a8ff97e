"""Sites of which we know too little to fill a module."""

from clipferry.domain.links.profiles.profile import ExtractorTraits, SiteProfile

PROFILES = (
    SiteProfile(domain="dailymotion.com", other_domains=("dai.ly",)),
    SiteProfile(domain="bilibili.com", other_domains=("b23.tv",)),
    SiteProfile(domain="rutube.ru"),
    SiteProfile(domain="streamable.com"),
)

# These have no profile, because a link there does not nearly always mean a video.
EXTRACTORS = {
    "Generic": ExtractorTraits(is_shortener=True, names_any_server=True),
    "Douyin": ExtractorTraits(has_backing_music=True),
    "ImgurAlbum": ExtractorTraits(has_linked_items=True),
    "ImgurGallery": ExtractorTraits(has_linked_items=True),
    "Tumblr": ExtractorTraits(has_linked_items=True),
}
