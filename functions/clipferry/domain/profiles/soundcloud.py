"""SoundCloud."""

from clipferry.domain.profiles.profile import Profile, Traits

PROFILE = Profile(
    domain="soundcloud.com",
    extractors={
        "SoundcloudUser": Traits(is_list=True),
        "SoundcloudSet": Traits(is_list=True),
    },
)
