from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile

_HOST = r"(?:\w+\.)?reddit\.com"

PROFILE = SiteProfile(
    domain="reddit.com",
    has_photos=True,
    other_domains=("redd.it",),
    mirrors=("rxddit.com", "vxreddit.com"),
    sample_link="https://www.reddit.com/r/aww/comments/90bu6w/",
    spellings={
        rf"{_HOST}/((?:(?:r|user)/[\w-]+/)?comments/\w+)[/?]": r"https://www.reddit.com/\1/",
        # These two redirect to the post's web page, which can be refused where its JSON is not.
        rf"(?:{_HOST}/gallery|redd\.it)/(\w+){END}": r"https://www.reddit.com/comments/\1/",
        rf"{_HOST}/media\?url=https(?::|%3A)(?:/|%2F)+i\.redd\.it(?:/|%2F)([\w.-]+)": (
            r"https://i.redd.it/\1"
        ),
    },
    refused_links={
        rf"{_HOST}/(r|u|user)/[\w+-]+(/(hot|new|top|rising|submitted))?{END}": Reason.PLAYLIST,
    },
    login_pages=rf"{_HOST}/login\b",
    # A request that accepts HTML is redirected to a page about the file.
    headers={r"(i|preview)\.redd\.it/": {"Accept": "*/*"}},
    refusals={
        r"(Private|Quarantined) subreddit": Reason.PRIVATE,
        r"HTTP Error 403 Forbidden; reason given: (gold_only|gated)": Reason.PRIVATE,
        r"HTTP Error 403 Forbidden; reason given: banned": Reason.REMOVED,
        r"HTTP Error 403 Forbidden; reason given|Your IP address is unable to": Reason.BLOCKED,
        r"This video is processing": Reason.SITE_ERROR,
        r"No media found": Reason.NOT_VIDEO,
    },
    extractors={"Reddit": ExtractorTraits(can_quote=True)},
)
