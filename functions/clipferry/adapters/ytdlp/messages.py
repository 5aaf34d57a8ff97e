"""What the function and a session's child say to each other, as one line of JSON each.

The child runs on strangers' bytes, so everything that it can say has a bound.
"""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from clipferry.domain.failures import MAX_LANGUAGES_LISTED, Alternative, Reason, VideoUnavailable
from clipferry.domain.links.profiles import PROFILES
from clipferry.domain.links.sites import SiteRule
from clipferry.domain.media.posts import RestrictedUnavailable
from clipferry.domain.media.specs import Clip, Variant
from clipferry.domain.media.titles import MAX_ENTRY_TITLE_UNITS
from clipferry.domain.routes.visits import LoginOutcome, Purpose, RouteChoice
from clipferry.domain.values import Value

MAX_LINE_BYTES = 4 * 1024 * 1024
MAX_STREAMS = 1000  # A YouTube video dubbed into every language has a few hundred.
MAX_ENTRIES = 50  # TikTok allows a post 35. Anything far longer is a playlist.
MAX_NAME_CHARS = 200
MAX_TITLE_CHARS = 1024  # A whole Telegram caption.
MAX_URL_CHARS = 8192  # Common web servers refuse a longer request line.
MAX_ENTRY_URL_CHARS = 2048
MAX_ID_CHARS = 2 * MAX_URL_CHARS
MAX_LOG_LINE_CHARS = 400
MAX_RETRY_AFTER_SECONDS = 24 * 3600
MAX_COVER_BYTES = 10 * 1024 * 1024
MAX_PIECES = 200  # In one stream. Four hours with a break for adverts every five minutes have 96.
MAX_SECONDS = 1e11  # A stream's clock may count from 1970.

LANGUAGE_PATTERN = r"[a-z]{2,12}(-[a-z0-9]{2,8})?"

REFUSALS = (Reason.BLOCKED, Reason.INCOMPLETE, Reason.NOT_FOUND, Reason.REMOVED)
"""A 403, a stream with a fragment or a tail that cannot be had, a 404 and a 410. Another stream
may stand in for one that is refused."""

FINISH_WARM_UP = b"+"
"""The function's word to the server, which answers with the same once it is wholly warm."""
OVER_LIMIT = b"!"
"""The server's last word on the lifeline of a child that took too much time or memory."""

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]
Text = Annotated[str, Field(max_length=MAX_TITLE_CHARS)]
Language = Annotated[str, Field(pattern=f"^{LANGUAGE_PATTERN}$")]
EntryUrl = Annotated[str, Field(pattern=r"^(?i)https?://\S+$", max_length=MAX_ENTRY_URL_CHARS)]
Seconds = Annotated[float, Field(ge=-MAX_SECONDS, le=MAX_SECONDS)]


class Ping(Value):
    """A child that has started says it back."""

    kind: Literal["ping"] = "ping"


class ResolveCommand(Value):
    kind: Literal["resolve"] = "resolve"
    url: str
    rules: tuple[SiteRule, ...]
    folder: Path
    cpu_seconds: float
    memory_bytes: int
    variant: Variant = Variant()
    may_list: bool = False


class WantedStream(Value):
    id: str
    path: Path

    def piece_path(self, number: int) -> Path:
        """The function names the files. The child never gets to."""
        return self.path.with_name(f"{self.path.name}-{number}") if number else self.path


class FetchCommand(Value):
    kind: Literal["fetch"] = "fetch"
    index: int
    streams: tuple[WantedStream, ...]
    clip: Clip | None = None
    """Only this much is needed, by the viewer's clock."""
    cover: Path | None
    max_bytes: int
    max_fragments: int
    cpu_seconds: float


class RouteChosen(Value):
    """Answers a RouteWanted."""

    kind: Literal["route"] = "route"
    choice: RouteChoice


class OfferedStream(Value):
    """One thing that can be downloaded: what yt-dlp calls a format."""

    id: Name
    has_picture: bool
    has_sound: bool
    """True also when the site does not say."""
    is_playable: bool
    """As far as the site tells, it needs no re-encoding."""
    preference: float
    """The extractor lowers it for a copy that is watermarked or damaged."""
    language_preference: float
    """Highest for the original language."""
    shorter_side_pixels: int | None
    sound_kbps: float | None
    size_bytes: int | None
    """Often an estimate."""
    promises_sound: bool = False
    """The site names its sound's codec, or offers it as a sound alone."""
    is_seekable: bool = False
    """A clip of it can be fetched without the rest."""
    is_mirror: bool = False
    """It is a photo's original at another address. Equal sides do not show that."""


class ItemFormats(Value):
    """One of a post's items, with all the ways to get it."""

    duration_seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    streams: list[OfferedStream] = Field(default=[], max_length=MAX_STREAMS)
    """Best first."""
    loops: bool = False
    is_photo: bool = False
    has_subtitles: bool = False
    subtitle_language: Language | None = None
    """With this, its streams are copies of the subtitles in that language, and not its media."""
    failure: Reason | None = None


class Resolved(Value):
    kind: Literal["resolved"] = "resolved"
    extractor: Name
    id: str = Field(min_length=1, max_length=MAX_ID_CHARS)
    title: Text
    description: Text
    performer: Text
    wrapper_title: Text = ""
    author: Text = ""
    text: Text = ""
    may_be_photo: bool = False
    is_image_link: bool = False
    has_soundtrack: bool = False
    page_url: str = Field(pattern=r"^(?i)https?://", max_length=MAX_URL_CHARS)
    is_generic: bool
    is_adult: bool
    is_preview: bool = False
    is_restricted: bool
    items: list[ItemFormats] = Field(min_length=1, max_length=MAX_ENTRIES)
    videos_past_limit: int = Field(ge=0, le=MAX_ENTRIES)
    broken_profiles: tuple[Name, ...] = Field(default=(), max_length=len(PROFILES))


class OfferedAlternative(Value):
    value: EntryUrl | Language
    title: str = Field(max_length=MAX_ENTRY_TITLE_UNITS)


class Failed(Value):
    kind: Literal["failed"] = "failed"
    reason: Reason
    host: str = Field(default="", max_length=MAX_NAME_CHARS)
    """Of the last page that the link led to."""
    has_used_login: bool = False
    is_restricted: bool = False
    retry_after_seconds: float = Field(default=0, ge=0, le=MAX_RETRY_AFTER_SECONDS)
    alternatives: tuple[OfferedAlternative, ...] = Field(
        default=(), max_length=MAX_LANGUAGES_LISTED
    )

    def as_error(self) -> VideoUnavailable:
        kind = RestrictedUnavailable if self.is_restricted else VideoUnavailable
        return kind(
            self.reason,
            host=self.host,
            has_used_login=self.has_used_login,
            retry_after=timedelta(seconds=self.retry_after_seconds),
            alternatives=[Alternative(value=it.value, title=it.title) for it in self.alternatives],
        )


class PieceFacts(Value):
    """The domain's Piece, without its path."""

    section: int = Field(default=0, ge=0, le=2**31)
    start_seconds: Seconds = 0
    clock_seconds: Seconds | None = None
    least_seconds: Seconds = 0
    period_end_seconds: Seconds | None = None


class StreamOutcome(Value):
    """With neither pieces nor a failure, the stream was given up because another failed."""

    pieces: tuple[PieceFacts, ...] = Field(default=(), max_length=MAX_PIECES)
    failure: Failed | None = None


class FetchDone(Value):
    kind: Literal["fetched"] = "fetched"
    streams: tuple[StreamOutcome, ...] = Field(max_length=2)
    """In the command's order."""
    has_cover: bool


class RouteWanted(Value):
    """Comes at any time. The child then waits for a RouteChosen."""

    kind: Literal["route_wanted"] = "route_wanted"
    url: str = Field(max_length=MAX_URL_CHARS)
    purpose: Purpose
    is_adult: bool


class LoginTried(Value):
    """Comes during a resolve, once for each cookie jar that was lent."""

    kind: Literal["login_tried"] = "login_tried"
    outcome: LoginOutcome


class FetchProgress(Value):
    """Comes any number of times before a fetch's answer."""

    kind: Literal["progress"] = "progress"
    done_bytes: int = Field(default=0, ge=0)
    total_bytes: int | None = Field(default=None, gt=0)


class Traffic(Value):
    """Comes at any time, with the use of the network since the last one."""

    kind: Literal["traffic"] = "traffic"
    requests: int = Field(default=0, ge=0)
    size_bytes: int = Field(default=0, ge=0)
    waited_seconds: float = Field(default=0, ge=0, allow_inf_nan=False)
    """How long those bytes took to come. A wait that brought nothing is not in it."""


class Logged(Value):
    """Comes at any time, so that a child that is killed has told how far it got."""

    kind: Literal["logged"] = "logged"
    line: str = Field(max_length=MAX_LOG_LINE_CHARS, repr=False)


ChildCommand = ResolveCommand | FetchCommand | RouteChosen | Ping
ChildReply = (
    Resolved
    | FetchDone
    | Failed
    | FetchProgress
    | Traffic
    | Logged
    | RouteWanted
    | LoginTried
    | Ping
)
COMMANDS: TypeAdapter[ChildCommand] = TypeAdapter(
    Annotated[ChildCommand, Field(discriminator="kind")]
)


def as_line(message: ChildCommand | ChildReply) -> bytes:
    return message.model_dump_json().encode() + b"\n"
