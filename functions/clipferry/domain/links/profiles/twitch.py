from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, SiteProfile, lists

PROFILE = SiteProfile(
    domain="twitch.tv",
    sample_link="https://clips.twitch.tv/FaintLightGullWholeWheat",
    spellings={
        r"(?:clips\.twitch\.tv|twitch\.tv/(?:\w+/)?clip)/(?!embed\b)([\w-]+)" + END: (
            r"https://clips.twitch.tv/\1"
        )
    },
    # yt-dlp takes a channel's page for its live stream, even while it is offline.
    refused_links={rf"twitch\.tv/\w+(/about)?{END}": Reason.PLAYLIST},
    refusals={
        r"This clip is no longer available|Video \d+ does not exist": Reason.REMOVED,
        r"You must be logged into an account that has access to this subscriber": Reason.PRIVATE,
    },
    extractors=lists(
        "TwitchVideos", "TwitchVideosClips", "TwitchVideosCollections", "TwitchCollection"
    ),
)
