"""Threads. yt-dlp has no extractor for it, but a post's embed page holds a plain video tag."""

from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, SiteProfile

_HOST = r"(threads\.(?:com|net))"

PROFILE = SiteProfile(
    domain="threads.com",
    has_photos=True,
    other_domains=("threads.net",),
    sample_link="https://www.threads.com/@zuck/post/DHV7vTivqWD",
    own_servers=("cdninstagram.com", "fbcdn.net"),
    spellings={
        rf"{_HOST}/(@[\w.]+/post|t)/([\w-]+)(?![\w-]|/embed)": r"https://www.\1/\2/\3/embed"
    },
    refused_links={rf"{_HOST}/@[\w.]+(/(media|replies|reposts))?{END}": Reason.PLAYLIST},
    login_pages=rf"{_HOST}/login\b",
)
