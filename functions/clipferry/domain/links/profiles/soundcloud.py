"""SoundCloud."""

from clipferry.domain.links.profiles.profile import ExtractorTraits, SiteProfile

PROFILE = SiteProfile(
    domain="soundcloud.com",
    extractors={
        "SoundcloudUser": ExtractorTraits(is_list=True),
        "SoundcloudSet": ExtractorTraits(is_list=True),
    },
)
