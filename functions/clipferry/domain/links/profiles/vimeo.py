from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, SiteProfile, lists

_HASH = r"([\da-f]{10})"  # The secret part of an unlisted video's link.

PROFILE = SiteProfile(
    domain="vimeo.com",
    own_servers=("vimeocdn.com",),
    sample_link="https://vimeo.com/76979871",
    spellings={
        rf"vimeo\.com/(\d+)/{_HASH}{END}": r"https://vimeo.com/\1/\2",
        rf"vimeo\.com/(\d+){END}(?:.*?&)??h={_HASH}": r"https://vimeo.com/\1/\2",
        rf"vimeo\.com/(?:channels/[\w-]+/|groups/[\w-]+/videos/)?(\d+){END}": r"https://vimeo.com/\1",
    },
    # Vimeo's video pages demand a login, but its player serves most videos without one.
    guest_spellings={
        rf"vimeo\.com/(\d+)/{_HASH}{END}": r"https://player.vimeo.com/video/\1?h=\2",
        rf"vimeo\.com/(\d+){END}": r"https://player.vimeo.com/video/\1",
    },
    refusals={
        r"This (video|album) is protected by a password": Reason.PRIVATE,
        r"This event has not been made avail": Reason.PRIVATE,
        r"Cannot download embed-only video|Because of its privacy settings": Reason.PRIVATE,
        r"This request has been blocked": Reason.BLOCKED,
    },
    extractors=lists("VimeoUser", "VimeoChannel", "VimeoAlbum", "VimeoGroups", "VimeoLikes"),
)
