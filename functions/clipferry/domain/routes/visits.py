"""What a site session asks before it turns to a site, and what it is told."""

from enum import StrEnum
from typing import Self

from pydantic import Field

from clipferry.domain.failures import Reason
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.routes.routes import routes_of
from clipferry.domain.values import Value

MAX_RENEWALS_CHARS = 32 * 1024


class Purpose(StrEnum):
    PAGE = "page"
    """A page that stands for the whole link."""
    ITEM = "item"
    """The page of one among a post's several items."""
    REDIRECT = "redirect"
    """An address to which a site has sent its own extractor."""
    REQUEST = "request"
    """Something that a page needs, such as its media."""


class Visit(Value):
    url: str
    purpose: Purpose = Purpose.PAGE
    is_adult: bool = False
    """A page on the way here was marked as adult."""


class Login(Value):
    jar_index: int
    renewals: str = ""
    """The jar's renewed cookies, encrypted."""


class RouteChoice(Value):
    refusal: Reason | None = None
    """Why the site must not be asked at all."""
    proxy: str | None = None
    is_media_direct: bool = False
    is_slowed: bool = False
    """The site has answered 429, so a download opens only one connection."""
    logins: tuple[Login, ...] = ()
    """In the order in which to try them, should the site refuse a guest."""

    @classmethod
    def first_of(cls, rule: SiteRule) -> Self:
        """The choice when nothing is known of the site's health."""
        logins = tuple(Login(jar_index=index) for index in range(len(rule.jars)))
        return cls(proxy=routes_of(rule)[0].proxy, logins=logins)


class LoginOutcome(Value):
    """What came of lending one cookie jar."""

    site: str
    jar_index: int
    refusal: Reason | None = None
    renewals: str | None = Field(default=None, max_length=MAX_RENEWALS_CHARS)
    """The jar's renewed cookies, encrypted, or None if the stored ones still hold."""
