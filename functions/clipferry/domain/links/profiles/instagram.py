from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile, lists

_POST = r"instagram\.com/(?!share/)(?:[\w.]+/)?(?:p|tv|reels/videos|reels?(?!/audio/))/"
_CODE = r"([\w-]{1,64})(?:/[^?]*)?\?"
# Instagram's page adds `img_index=1` to any carousel that is opened, so that means the whole post.
_LATER_ITEM = r"img_index=(?:[2-9]|\d\d)"

PROFILE = SiteProfile(
    domain="instagram.com",
    has_photos=True,
    other_domains=("instagr.am",),
    mirrors=("ddinstagram.com", "kkinstagram.com", "instagramez.com", "vxinstagram.com"),
    sample_link="https://www.instagram.com/reel/Chunk8-jurw/",
    spellings={
        rf"{_POST}{_CODE}(?:.*?&)??({_LATER_ITEM})(?:&|$)": r"https://www.instagram.com/p/\1/?\2",
        rf"{_POST}{_CODE}": r"https://www.instagram.com/p/\1/",
        rf"instagr\.am/(?:p|tv|reels?)/{_CODE}": r"https://www.instagram.com/p/\1/",
    },
    item_suffix=r"\?img_index=\d+",
    refused_links={
        rf"instagram\.com/(?!share/)[\w.]+/(reels|tagged){END}": Reason.PLAYLIST,
        # Instagram lists no profile or tag for a guest, and asking would only count as a block.
        rf"instagram\.com/(?!challenge\b)[\w.]+{END}": Reason.PLAYLIST,
        r"instagram\.com/(reels/audio|explore/tags)/": Reason.PLAYLIST,
        rf"{_POST}(?![\w-]{{1,64}}[/?])": Reason.NOT_FOUND,  # No post has such a code.
    },
    login_pages=r"instagram\.com/(accounts/login|challenge)[/?]",
    # Instagram may answer a browser with a page that redirects by script.
    headers={r"instagram\.com/share/": {"User-Agent": "curl/8"}},
    refusals={
        r"This content is only available for registered users who follow": Reason.PRIVATE,
        r"Restricted Video": Reason.AGE,
        r"Instagram sent an empty media response": Reason.BLOCKED,
        r"There is no video in this post": Reason.NOT_VIDEO,
    },
    extractors={
        # The extractor passes on Instagram's rulings against guests, whose wording varies.
        "Instagram": ExtractorTraits(
            item_parameter="img_index", corrections={Reason.UNSUPPORTED: Reason.BLOCKED}
        ),
        # Stories are for members, and Instagram answers a guest with 429.
        "InstagramStory": ExtractorTraits(corrections={Reason.SITE_BUSY: Reason.BLOCKED}),
        **lists("InstagramUser", "InstagramTag"),
    },
)
