"""SoundCloud."""

from clipferry.domain.links.profiles.profile import Profile, Traits

PROFILE = Profile(
    domain="soundcloud.com",
    extractors={
        "SoundcloudUser": Traits(is_list=True),
        "SoundcloudSet": Traits(is_list=True),
    },
)
