"""What a link turns out to be, once its site has been asked."""

from clipferry.domain.values import Value


class Post(Value):
    extractor: str
    id: str
    """Tells this video from every other of its extractor. For generic pages it holds the URL."""
    format: str
    """The rendition that a fetch will bring."""
    title: str
    page_url: str
    is_generic: bool
    """No site promises that this id will always mean the same video."""
    duration_seconds: float | None = None
