"""X, formerly Twitter."""

from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile

_HOST = r"(?:x|twitter)\.com"
_STATUS = rf"{_HOST}/(?:(?:i/web|[^/?]+)/status|statuses)/"
_ID = r"(\d{1,20})(?!\d)"
_ITEM = r"/(?:video|photo)/"
_API = r"Error\(s\) while querying API: "

PROFILE = SiteProfile(
    domain="x.com",
    has_photos=True,
    other_domains=("twitter.com",),
    mirrors=("fxtwitter.com", "fixupx.com", "vxtwitter.com", "fixvx.com", "twittpr.com"),
    sample_link="https://x.com/captainamerica/status/719944021058060289",
    spellings={
        rf"{_STATUS}{_ID}{_ITEM}([1-9])(?!\d)": r"https://x.com/i/status/\1/video/\2",
        rf"{_STATUS}{_ID}(?!{_ITEM}\d)": r"https://x.com/i/status/\1",
    },
    item_suffix=r"/video/\d",
    refused_links={
        # No tweet has such an id, or such an item.
        rf"{_STATUS}(?!{_ID}({_ITEM}[1-9])?\?)": Reason.NOT_FOUND,
        rf"{_HOST}/(?!login\b)\w+(/(media|with_replies|highlights|likes))?{END}": Reason.PLAYLIST,
    },
    login_pages=rf"{_HOST}/(i/flow/)?login\b",
    refusals={
        r"You are not authorized to view this|Sorry, you are not authorized": Reason.PRIVATE,
        r"Twitter API says: .* limits who can view": Reason.PRIVATE,
        r"Twitter API says: Age-restricted|NSFW tweet requires": Reason.AGE,
        r"Twitter API says: .* withheld in": Reason.REGION,
        r"Requested tweet is unavailable|Twitter API says: |(Suspended|Deleted)$": Reason.REMOVED,
        rf"{_API}.*(No status found|does not exist|not found|suspended|deleted)": Reason.REMOVED,
        rf"{_API}(Rate limit|Over ?capacity|Internal|Timeout)": Reason.SITE_BUSY,
        rf"{_API}(Forbidden|Bad guest token|Could not authenticate|Authorization)": Reason.BLOCKED,
        r"Twitter Space not started yet": Reason.LIVE,
        r"Video #\d+ is unavailable": Reason.NOT_FOUND,
        r"Media #\d+ is not a video": Reason.NOT_VIDEO,
    },
    extractors={
        "Twitter": ExtractorTraits(can_quote=True),
        "TwitterShortener": ExtractorTraits(is_shortener=True),
    },
)
