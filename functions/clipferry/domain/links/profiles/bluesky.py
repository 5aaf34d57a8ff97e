from clipferry.domain.failures import Reason
from clipferry.domain.links.profiles.profile import END, ExtractorTraits, SiteProfile

PROFILE = SiteProfile(
    domain="bsky.app",
    has_photos=True,
    mirrors=("fxbsky.app", "bskx.app", "bskyx.app"),
    sample_link="https://bsky.app/profile/bsky.app/post/3l3vgf77uco2g",
    own_servers=("bsky.network", "bsky.social", "plc.directory"),
    spellings={
        r"bsky\.app/(profile/[\w.:%-]+/post/\w+)[/?]": r"https://bsky.app/\1",
    },
    refused_links={rf"bsky\.app/profile/[^/?]+(/(feed|lists)/[^/?]+)?{END}": Reason.PLAYLIST},
    extractors={
        # A post's id is unique only within its author, who can choose it. The API answers 400 for
        # a post that does not exist. An account says which server holds its uploads.
        "Bluesky": ExtractorTraits(
            names_any_server=True,
            has_unique_ids=False,
            corrections={Reason.UNSUPPORTED: Reason.NOT_FOUND},
        )
    },
)
