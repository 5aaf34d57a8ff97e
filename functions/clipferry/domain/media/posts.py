"""What a link turns out to be, once its site has been asked."""

from clipferry.domain.failures import Reason
from clipferry.domain.values import Value


class Item(Value):
    """One video, or one sound with no picture."""

    format: str = ""
    """The rendition that a fetch will bring."""
    duration_seconds: float | None = None
    is_reduced: bool = False
    """A better rendition was passed over because it would not fit."""
    is_limited: bool = False
    """A DownloadSpec that allowed more parts would have got a different rendition."""
    has_smaller: bool = False
    """A DownloadSpec that allowed fewer parts would have got a different rendition."""
    failure: Reason | None = None
    """Why it cannot be fetched. NOT_VIDEO for a photo."""


class Post(Value):
    extractor: str
    id: str
    """Identifies the media within its extractor. For a generic page it includes the URL."""
    title: str
    """The media's own title, not a wrapping post's. So are the description and the performer."""
    description: str = ""
    performer: str = ""
    wrapper_title: str = ""
    """The title of a post that only links to or quotes the media."""
    page_url: str
    is_generic: bool
    """It is a plain file or page, so its id may come to mean another video."""
    is_adult: bool = False
    """The post, or anything that it links to or quotes, is marked as adult."""
    is_preview: bool = False
    """The site gives only an excerpt, as SoundCloud does of a paid track."""
    is_restricted: bool = False
    """The post was read with the operator's login, and nothing shows that it is public."""
    items: tuple[Item, ...]
    """In order. At most MAX_ITEMS of them can be fetched, and at least one."""
    videos_past_limit: int = 0
    broken_profiles: tuple[str, ...] = ()
    """The sites whose add-on code failed with this yt-dlp, so the plain extractor was used."""
