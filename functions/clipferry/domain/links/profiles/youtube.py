from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import ExtractorTraits, SiteProfile, lists

_ID = r"(?!videoseries|live_stream)([\w-]{11})"
_FIRST_V = rf"watch/?\?(?:.*?[&;])??v={_ID}"  # Of several, yt-dlp takes the first.
_WATCH = r"https://www.youtube.com/watch?v=\1"
_UNAVAILABLE = r"(Video unavailable\. )?"

PROFILE = SiteProfile(
    domain="youtube.com",
    other_domains=("youtu.be", "youtube-nocookie.com"),
    sample_link="https://www.youtube.com/watch?v=jNQXAC9IVRw",
    binds_media_to_address=True,
    # Drop a playlist's id from a video's link, or yt-dlp might fetch the playlist.
    spellings={
        rf"youtube\.com/{_FIRST_V}": _WATCH,
        rf"youtu\.be/{_ID}": _WATCH,
        rf"youtube(?:-nocookie)?\.com/(?:shorts|embed|live|v)/{_ID}": _WATCH,
        rf"youtube\.com/attribution_link\?.*u=(?:/|%2F)watch(?:\?|%3F)v(?:=|%3D){_ID}": _WATCH,
        rf"music\.youtube\.com/{_FIRST_V}": r"https://music.youtube.com/watch?v=\1",
    },
    # The front page and the feeds are a member's own, and YouTube sends a guest to its login.
    refused_links={r"youtube\.com/(feed/|\?(?!(.*&)?(v|list)=))": Reason.PLAYLIST},
    refusals={
        # YouTube says this to a session or an address that it has banned.
        rf"{_UNAVAILABLE}This content isn.t available": Reason.BLOCKED,
        r".*YouTube is requiring a captcha challenge before playback$": Reason.BLOCKED,
        # These two go to a player client that YouTube has stopped serving.
        r"The page needs to be reloaded": Reason.EXTRACTOR_BROKEN,
        rf"{_UNAVAILABLE}[\w ]* not available on this app": Reason.EXTRACTOR_BROKEN,
        rf"{_UNAVAILABLE}(Private video|This video is private)": Reason.PRIVATE,
        rf"{_UNAVAILABLE}This video is only available to Music Premium": Reason.PRIVATE,
        r"Join this channel to get access": Reason.PRIVATE,
        r"This video is available to this channel's members": Reason.PRIVATE,
        r"Sign in to confirm your age": Reason.AGE,
        r"Sign in to confirm|All player responses are invalid": Reason.BLOCKED,
        rf"{_UNAVAILABLE}The uploader has not made this video available in your": Reason.REGION,
        r"(Video unavailable\.|This video contains) .* blocked it in your country": Reason.REGION,
        r"This live event (will begin|is scheduled|has ended)|Premieres in ": Reason.LIVE,
        r"Video unavailable": Reason.REMOVED,
    },
    extractors={
        "Youtube": ExtractorTraits(always_has_video=True),
        **lists("YoutubeTab", "YoutubePlaylist", "YoutubeRecommended", "YoutubeSearchURL"),
    },
)
