"""Why a link gave no video."""

from enum import StrEnum


class Reason(StrEnum):
    """Stored in jobs and written to logs: add values, never rename one."""

    # Another attempt may work.
    NETWORK = "network"
    SITE_ERROR = "site_error"
    SITE_BUSY = "site_busy"
    INCOMPLETE = "incomplete"
    CRASHED = "crashed"
    # Another attempt would end the same way.
    UNSUPPORTED = "unsupported"
    NOT_VIDEO = "not_video"
    """An article, a photo post or a slideshow."""
    PRIVATE = "private"
    REGION = "region"
    AGE = "age"
    DRM = "drm"
    BARRED = "barred"
    TELEGRAM_LINK = "telegram_link"
    TOO_LONG = "too_long"
    NO_SOUND = "no_sound"
    CLIP_PAST_END = "clip_past_end"
    COOKIES_EXPIRED = "cookies_expired"
    """Blocked, and the operator's cookies for the site no longer work."""
    REMOVED = "removed"
    NOT_FOUND = "not_found"
    BLOCKED = "blocked"
    FORBIDDEN_ADDRESS = "forbidden_address"
    LIVE = "live"
    PLAYLIST = "playlist"
    TOO_LARGE = "too_large"
    TOO_SLOW = "too_slow"
    UNPLAYABLE = "unplayable"
    EXTRACTOR_BROKEN = "extractor_broken"
    UNDELIVERABLE = "undeliverable"
    NO_RIGHTS = "no_rights"
    TOO_MANY_JOBS = "too_many_jobs"

    @property
    def is_transient(self) -> bool:
        return self in _TRANSIENT


_TRANSIENT = frozenset(
    {Reason.NETWORK, Reason.SITE_ERROR, Reason.SITE_BUSY, Reason.INCOMPLETE, Reason.CRASHED}
)


class VideoUnavailable(Exception):
    """An expected failure to get a video. It carries no text from the site, so it can be logged."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.value)
        self.reason = reason
