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
    """An order that allowed more parts would have been given another rendition."""
    has_smaller: bool = False
    """An order that allowed fewer parts would have been given another rendition."""
    failure: Reason | None = None
    """Why it cannot be fetched. NOT_VIDEO for a photo."""


class Post(Value):
    extractor: str
    id: str
    """Tells these items from all others of the extractor. For generic pages it holds the URL."""
    title: str
    """The media's own, like the description and the performer."""
    description: str = ""
    performer: str = ""
    wrapper_title: str = ""
    """The title of a post that only links to or quotes the media."""
    page_url: str
    is_generic: bool
    """No site promises that this id will always mean the same video."""
    is_adult: bool = False
    """The post says so, or anything that it wraps."""
    is_preview: bool = False
    """The site gives only an excerpt, as SoundCloud does of a paid track."""
    is_restricted: bool = False
    """It took the operator's login to see it, and nothing says that it is public."""
    items: tuple[Item, ...]
    """In order. At most MAX_ITEMS of them can be fetched, and at least one."""
    videos_past_limit: int = 0
    broken_profiles: tuple[str, ...] = ()
    """The sites whose extras no longer fit yt-dlp, so that the plain extractor was used."""
