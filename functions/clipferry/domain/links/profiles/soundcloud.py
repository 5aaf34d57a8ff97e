from clipferry.domain.links.profiles.profile import SiteProfile, lists

PROFILE = SiteProfile(
    domain="soundcloud.com",
    sample_link="https://soundcloud.com/ethmusic/lostin-powers-she-so-heavy",
    extractors=lists(
        "SoundcloudUser", "SoundcloudSet", "SoundcloudRelated", "SoundcloudTrackStation"
    ),
)
