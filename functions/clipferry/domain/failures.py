"""Why a link gave no video."""

from collections.abc import Sequence
from datetime import timedelta
from enum import StrEnum

from pydantic import Field

from clipferry.domain.values import Stored, Value

MAX_ENTRIES_LISTED = 10
MAX_LANGUAGES_LISTED = 30


class Reason(StrEnum):
    """Stored in jobs and written to logs: add values, never rename one."""

    # Another attempt may work.
    NETWORK = "network"
    SITE_ERROR = "site_error"
    SITE_BUSY = "site_busy"
    INCOMPLETE = "incomplete"
    CRASHED = "crashed"
    PROXY_FAILED = "proxy_failed"
    """The operator's proxy is dead, hangs or turns our login down."""
    # The link itself is the cause, so a new attempt would fail too.
    UNSUPPORTED = "unsupported"
    NOT_VIDEO = "not_video"
    """An article, a photo post or a slideshow."""
    NOT_FOUND = "not_found"
    UNKNOWN_HOST = "unknown_host"
    """DNS knows no such name, and it is not that of a known video site."""
    PRIVATE = "private"
    REMOVED = "removed"
    REGION = "region"
    AGE = "age"
    DRM = "drm"
    LIVE = "live"
    PLAYLIST = "playlist"
    FORBIDDEN_ADDRESS = "forbidden_address"
    UNPLAYABLE = "unplayable"
    NO_SOUND = "no_sound"
    NO_PICTURE = "no_picture"
    """A GIF was asked of a sound."""
    NO_SUBTITLES = "no_subtitles"
    """There are none in the language that was asked for."""
    SUBTITLES_UNREADABLE = "subtitles_unreadable"
    PHOTO_TOO_LARGE = "photo_too_large"
    """The picture has more bytes or pixels than the limits allow."""
    CLIP_PAST_END = "clip_past_end"
    TOO_LARGE = "too_large"
    TOO_MANY_PARTS = "too_many_parts"
    """It would arrive if its chat allowed more parts."""
    TOO_LONG = "too_long"
    TOO_COMPLEX = "too_complex"
    """Reading it took more memory, processor time or requests than any real video needs."""
    # No retry helps now, but a new site rule, a new yt-dlp or a faster run may at any time.
    BLOCKED = "blocked"
    COOKIES_EXPIRED = "cookies_expired"
    """Blocked, and the operator's cookies for the site no longer work."""
    HOME_OFFLINE = "home_offline"
    """The site needs a home downloader, and none is online."""
    EXTRACTOR_BROKEN = "extractor_broken"
    PROGRAM_FAILED = "program_failed"
    """ffmpeg, ffprobe, QuickJS or yt-dlp cannot start, which no link can have caused."""
    LOW_MEMORY = "low_memory"
    """No way to convert it fits in the downloader's memory."""
    BARRED = "barred"
    TAKEN_DOWN = "taken_down"
    """The operator has barred this one video."""
    TOO_SLOW = "too_slow"
    SITE_TOO_SLOW = "site_too_slow"
    """A resolve ran out of time, or a download fell under the least speed."""
    # The cause lies with this request or its chat, and says nothing about the link.
    OPERATOR_ONLY = "operator_only"
    TELEGRAM_LINK = "telegram_link"
    TOO_MANY_JOBS = "too_many_jobs"
    NO_RIGHTS = "no_rights"
    UNDELIVERABLE = "undeliverable"
    UNCONFIRMED = "unconfirmed"
    """Telegram took the file but never answered, so it may have arrived."""
    STALLED = "stalled"
    ADULT = "adult"
    PHOTOS_OFF = "photos_off"
    IMAGE_LINK = "image_link"
    """A picture's own address was sent in a group, which gets photos only from posts."""
    QUOTA = "quota"
    SHARE_SPENT = "share_spent"
    """The user has had their day's share of bytes or of downloader time."""
    BUDGET = "budget"
    CANCELLED = "cancelled"
    DECLINED = "declined"
    UNANSWERED = "unanswered"

    @property
    def added_in(self) -> int:
        """The first format version that can hold this value."""
        return 2 if self in _ADDED_IN_2 else 1

    @property
    def is_transient(self) -> bool:
        return self in _TRANSIENT

    @property
    def type(self) -> str:
        """Whose fault it is, in few enough values to be a metric's dimension."""
        if self in _OURS:
            return "ours"
        if self in (Reason.BLOCKED, Reason.COOKIES_EXPIRED, Reason.HOME_OFFLINE):
            return "blocked"
        if self is Reason.PROXY_FAILED:
            return "proxy"
        if self is Reason.EXTRACTOR_BROKEN:
            return "extractor_broken"
        return "site" if self.is_transient or self is Reason.SITE_TOO_SLOW else "request"

    @property
    def is_fault(self) -> bool:
        """Whether a good link went undelivered, which counts against the delivered share.

        The rest are bad links, and refusals that a user, a chat or the operator chose.
        """
        return self.type != "request" or self in (Reason.TOO_SLOW, Reason.BUDGET)

    @property
    def depends_on_parts(self) -> bool:
        """Whether a request that allows more parts might have succeeded."""
        return self in (Reason.TOO_LARGE, Reason.TOO_MANY_PARTS, Reason.TOO_SLOW)

    @property
    def is_worth_retrying(self) -> bool:
        """Whether time, the chat's settings or the operator may soon change the answer."""
        return self not in _FINAL

    @property
    def is_lasting(self) -> bool:
        """Whether the failure may be cached for a while and given to later requests."""
        return self not in _TRANSIENT | _MENDABLE


_OURS = frozenset(
    {
        *(Reason.CRASHED, Reason.PROGRAM_FAILED, Reason.LOW_MEMORY, Reason.STALLED),
        *(Reason.UNDELIVERABLE, Reason.UNCONFIRMED),
    }
)
_TRANSIENT = frozenset(
    {
        Reason.NETWORK,
        Reason.SITE_ERROR,
        Reason.SITE_BUSY,
        Reason.INCOMPLETE,
        Reason.CRASHED,
        Reason.PROXY_FAILED,
    }
)
_MENDABLE = frozenset(
    {
        Reason.BLOCKED,
        Reason.COOKIES_EXPIRED,
        Reason.HOME_OFFLINE,
        Reason.EXTRACTOR_BROKEN,
        Reason.PROGRAM_FAILED,
        Reason.LOW_MEMORY,
        Reason.BARRED,
        Reason.TAKEN_DOWN,
        Reason.TOO_SLOW,
        Reason.SITE_TOO_SLOW,
    }
)
_FINAL = frozenset(
    {
        *(Reason.UNSUPPORTED, Reason.NOT_VIDEO, Reason.PLAYLIST, Reason.TELEGRAM_LINK),
        *(Reason.REMOVED, Reason.DRM, Reason.UNPLAYABLE, Reason.FORBIDDEN_ADDRESS),
        *(Reason.REGION, Reason.AGE, Reason.OPERATOR_ONLY, Reason.BARRED, Reason.IMAGE_LINK),
        *(Reason.NO_SOUND, Reason.NO_PICTURE, Reason.NO_SUBTITLES, Reason.CLIP_PAST_END),
        *(Reason.TOO_LARGE, Reason.TOO_MANY_PARTS, Reason.TOO_LONG, Reason.TOO_COMPLEX),
        *(Reason.PHOTO_TOO_LARGE, Reason.SUBTITLES_UNREADABLE, Reason.TAKEN_DOWN),
    }
)
_ADDED_IN_2 = frozenset(
    {
        Reason.PROXY_FAILED,
        Reason.HOME_OFFLINE,
        Reason.TOO_COMPLEX,
        Reason.TOO_MANY_PARTS,
        Reason.SITE_TOO_SLOW,
        Reason.SHARE_SPENT,
        Reason.UNCONFIRMED,
        Reason.NO_PICTURE,
        Reason.NO_SUBTITLES,
        Reason.SUBTITLES_UNREADABLE,
        Reason.PHOTO_TOO_LARGE,
        Reason.PHOTOS_OFF,
        Reason.IMAGE_LINK,
        Reason.PROGRAM_FAILED,
        Reason.LOW_MEMORY,
        Reason.TAKEN_DOWN,
        Reason.UNKNOWN_HOST,
    }
)


class Alternative(Stored):
    """What a user can have instead of what was refused: a playlist's entry, or a language."""

    value: str
    """The entry's link, or the tag of the subtitles' language."""
    title: str = ""


class ProgramError(Value):
    """How a program that we ran has failed."""

    program: str
    exit_status: int | None = None
    """It is None if the program never ran or we stopped it, and negative after a signal."""
    message: str = Field(default="", repr=False)
    """The end of its error output. It can quote the file, so it must not be logged."""


class VideoUnavailable(Exception):
    """An expected failure to get a video. Its message is only the reason, so it can be logged."""

    def __init__(
        self,
        reason: Reason,
        *,
        host: str = "",
        has_used_login: bool = False,
        retry_after: timedelta = timedelta(),
        needed_parts: int = 0,
        alternatives: Sequence[Alternative] = (),
        program_error: ProgramError | None = None,
    ) -> None:
        super().__init__(reason.value)
        self.reason = reason
        self.host = host
        """The host that failed, if known. A short link or a post can lead to another site."""
        self.has_used_login = has_used_login
        self.retry_after = retry_after
        """How long the site has asked us to stay away."""
        self.needed_parts = needed_parts
        """With TOO_MANY_PARTS, a limit on parts under which the video would arrive."""
        self.alternatives = tuple(alternatives)
        """With PLAYLIST, its first entries. With NO_SUBTITLES, the languages that there are."""
        self.program_error = program_error


def most_telling(failures: Sequence[Reason]) -> Reason:
    """Why a whole post failed: a photo says least, and what may pass is worth another attempt."""
    return min(failures, key=lambda reason: (not reason.is_transient, reason is Reason.NOT_VIDEO))
