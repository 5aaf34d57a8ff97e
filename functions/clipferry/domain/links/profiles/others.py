"""Sites of which we know too little to fill a module."""

from clipferry.domain.links.profiles.profile import Profile, Traits

PROFILES = (
    Profile(domain="dailymotion.com", other_domains=("dai.ly",)),
    Profile(domain="bilibili.com", other_domains=("b23.tv",)),
    Profile(domain="rutube.ru"),
    Profile(domain="streamable.com"),
)

# These have no profile, because a link there does not nearly always mean a video.
EXTRACTORS = {
    "Generic": Traits(is_shortener=True),
    "Douyin": Traits(has_backing_music=True),
    "ImgurAlbum": Traits(has_linked_items=True),
    "ImgurGallery": Traits(has_linked_items=True),
    "Tumblr": Traits(has_linked_items=True),
}
