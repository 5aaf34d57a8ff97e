"""What a link turns out to be, once its site has been asked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.specs import Form, Variant
from clipferry.domain.values import Value


class Item(Value):
    """One video or photo, or one sound with no picture."""

    format: str = ""
    """The rendition that a fetch will bring."""
    duration_seconds: float | None = None
    is_reduced: bool = False
    """A better rendition was passed over because it would not fit."""
    is_limited: bool = False
    """A DownloadSpec that allowed more parts would have got a different rendition."""
    has_smaller: bool = False
    """A DownloadSpec that allowed fewer parts would have got a different rendition."""
    is_held_back: bool = False
    """A downloader with more memory or processor time would have got a different rendition."""
    is_photo: bool = False
    has_subtitles: bool = False
    subtitle_language: str = ""
    """The tag of the subtitles that a fetch will bring in place of the media."""
    best_side_pixels: int = 0
    """The shorter side of the best picture that the site offers, or 0 if it does not say."""
    failure: Reason | None = None
    """Why it cannot be fetched. NOT_VIDEO for a picture that is left out."""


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
    author: str = ""
    """Who wrote the outermost post, on a site with photos. Like its text, it is the link's."""
    text: str = ""
    may_be_photo: bool = False
    """It is a plain file that no article led to, so it is a photo if it proves to stand still."""
    is_image_link: bool = False
    """If it holds nothing but photos, they are a bare file's or a gallery's, and no post's."""
    has_soundtrack: bool = False
    """It is a slideshow, whose sound is not among the items."""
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
    """In order. At most MAX_POST_ITEMS of them can be fetched, and at least one."""
    videos_past_limit: int = 0
    broken_profiles: tuple[str, ...] = ()
    """The sites whose add-on code failed with this yt-dlp, so the plain extractor was used."""

    @property
    def has_only_photos(self) -> bool:
        return all(it.is_photo or it.failure is Reason.NOT_VIDEO for it in self.items)


class RestrictedUnavailable(VideoUnavailable):
    """A refusal that tells of a restricted post, such as that it has no sound."""


@contextmanager
def refusing_privately(is_restricted: bool) -> Iterator[None]:
    """Marks what is refused of a restricted post before there is a Post to say that it is one."""
    try:
        yield
    except VideoUnavailable as failure:
        if not is_restricted:
            raise
        raise RestrictedUnavailable(failure.reason, alternatives=failure.alternatives) from None


def takes_photos(variant: Variant) -> bool:
    return variant.clip is None and variant.form in (Form.VIDEO, Form.FILE)


def time_shares(are_photos: Sequence[bool]) -> int:
    """Into how many shares these items' time is cut. Photos are quick, so all of them take one."""
    return max(are_photos.count(False) + any(are_photos), 1)
