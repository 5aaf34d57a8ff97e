from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, SiteProfile, lists

PROFILE = SiteProfile(
    domain="pinterest.com",
    other_domains=("pin.it",),
    sample_link="https://www.pinterest.com/pin/664281013778109217/",
    spellings={
        r"(?:\w+\.)?pinterest\.com/pin/(?:[\w-]+--)?(\d+)[/?]": r"https://www.pinterest.com/pin/\1/"
    },
    refused_links={rf"(\w+\.)?pinterest\.com/[\w.-]+{END}": Reason.PLAYLIST},
    short_links=r"api\.pinterest\.com/url_shortener/",
    extractors=lists("PinterestCollection"),
)
