from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, SiteProfile, lists

_COUNTRIES = (
    "at be ca ch cl co co.at co.in co.kr co.nz co.uk com.au com.bo com.ec com.mx com.pe com.py "
    "com.uy com.vn de dk ec es fr hu id ie in it jp kr mx nl nz pe ph pt ru th tw uk vn"
)

PROFILE = SiteProfile(
    domain="pinterest.com",
    has_photos=True,
    other_domains=("pin.it",),
    mirrors=tuple(f"pinterest.{ending}" for ending in _COUNTRIES.split()),
    sample_link="https://www.pinterest.com/pin/664281013778109217/",
    spellings={
        r"(?:\w+\.)?pinterest\.com/pin/(?:[\w-]+--)?(\d+)[/?]": r"https://www.pinterest.com/pin/\1/"
    },
    refused_links={rf"(\w+\.)?pinterest\.com/[\w.-]+{END}": Reason.PLAYLIST},
    short_links=r"api\.pinterest\.com/url_shortener/",
    extractors=lists("PinterestCollection"),
)
