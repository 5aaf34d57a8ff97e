from clipferry.domain.links.profiles.profile import SiteProfile, lists

PROFILE = SiteProfile(
    domain="soundcloud.com",
    extractors=lists("SoundcloudUser", "SoundcloudSet"),
)
