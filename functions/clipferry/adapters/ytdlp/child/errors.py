"""Turns yt-dlp's errors into reasons: by type, then by HTTP status, and only then by text."""

import re

from yt_dlp.networking.exceptions import HTTPError, IncompleteRead, RequestError, TransportError
from yt_dlp.utils import (
    ContentTooShortError,
    DownloadError,
    ExtractorError,
    GeoRestrictedError,
    UnsupportedError,
    UserNotLive,
)

from clipferry.domain.failures import Reason, VideoUnavailable

# The first match wins, so a subclass stands before its base.
_BY_TYPE = (
    (IncompleteRead, Reason.INCOMPLETE),
    (ContentTooShortError, Reason.INCOMPLETE),
    (TransportError, Reason.NETWORK),
    (RequestError, Reason.UNSUPPORTED),  # Never sent: a file: URL, say.
    (UnsupportedError, Reason.NOT_VIDEO),
    (GeoRestrictedError, Reason.REGION),
    (UserNotLive, Reason.LIVE),
)

_BY_STATUS = {
    401: Reason.BLOCKED,
    403: Reason.BLOCKED,
    404: Reason.NOT_FOUND,
    407: Reason.BLOCKED,  # The operator's proxy wants another login.
    408: Reason.NETWORK,
    410: Reason.REMOVED,
    429: Reason.SITE_BUSY,
    451: Reason.REGION,
}

# Each is matched from the start of the message, where no link, title or quoted answer stands.
_UNAVAILABLE = r"(Video unavailable\. )?"
_NO_FORMATS = "No video formats found"
_BY_TEXT = (
    (rf"{_UNAVAILABLE}This content isn.t available, try again later", Reason.SITE_BUSY),
    (rf"{_UNAVAILABLE}(Private (video|subreddit)|This video is private)", Reason.PRIVATE),
    (r"This user's account is (likely either )?private", Reason.PRIVATE),
    (r"You (do not have permission|are not authorized) to view this", Reason.PRIVATE),
    (r"This content is only available for registered users who follow", Reason.PRIVATE),
    (r"Join this channel to get access|This video is protected by a password", Reason.PRIVATE),
    (r"This video is available to this channel's members|Quarantined subreddit", Reason.PRIVATE),
    (r"This (album is protected by a password|event has not been made avail)", Reason.PRIVATE),
    (rf"{_UNAVAILABLE}This video is only available to Music Premium", Reason.PRIVATE),
    (r"Sorry, you are not authorized to see this status", Reason.PRIVATE),
    (r"Sign in to confirm your age|This video is age.restricted", Reason.AGE),
    (r"Twitter API says: Age-restricted", Reason.AGE),
    (r"Twitter API says: .* limits who can view", Reason.PRIVATE),
    (r"NSFW tweet requires|Restricted Video|This post may not be comfortable", Reason.AGE),
    (rf"{_UNAVAILABLE}The uploader has not made this video available in your", Reason.REGION),
    (r"(Video unavailable\.|This video contains) .* blocked it in your country", Reason.REGION),
    (r"This video is not available (from your location|in your (country|region))", Reason.REGION),
    (r"Sign in to confirm|All player responses are invalid", Reason.BLOCKED),
    (r"Your IP address is (blocked|unable to access)|Fresh cookies ", Reason.BLOCKED),
    (r"Got HTTP Error 403|This request has been blocked", Reason.BLOCKED),
    (r"Instagram sent an empty media response", Reason.BLOCKED),
    (r".*YouTube is requiring a captcha challenge before playback$", Reason.BLOCKED),
    # YouTube's answer to a player client that it has stopped serving.
    (r"The page needs to be reloaded", Reason.EXTRACTOR_BROKEN),
    (r"This live event (will begin|is scheduled|has ended)|Premieres in ", Reason.LIVE),
    (r"Twitter Space not started yet", Reason.LIVE),
    (r"Video unavailable|Video not available, status code", Reason.REMOVED),
    (r"Requested tweet is unavailable|Twitter API says: |Suspended$", Reason.REMOVED),
    (
        r"This (video|broadcast) (has been (removed|deleted)|is (no longer |not |un)avail)",
        Reason.REMOVED,
    ),
    (r"Video #\d+ is unavailable", Reason.NOT_FOUND),
    (r"This (video|format) is DRM protected", Reason.DRM),
    (r"The requested site is known to use DRM", Reason.DRM),
    (r"There is no video in this post|No video could be found in this", Reason.NOT_VIDEO),
    (rf"Media #\d+ is not a video|No media found|{_NO_FORMATS}", Reason.NOT_VIDEO),
    (r"m3u8 download detected but ffmpeg could not be found", Reason.UNSUPPORTED),
    # yt-dlp ends every demand for a login with one of these hints.
    (r".*for (how to manually pass|tips on effectively exporting \w+) cookies$", Reason.BLOCKED),
    (r".*to provide account credentials$", Reason.BLOCKED),
)


def reason_for(error: BaseException, *, last_request_error: RequestError | None = None) -> Reason:
    reason = _reason_for(error)
    # An extractor shrugs off a manifest that did not load, and then finds no video.
    if last_request_error and _is_vague(error, reason):
        underlying = _reason_for(last_request_error)
        if underlying.is_transient or underlying is Reason.BLOCKED:
            return underlying
    return reason


def _is_vague(error: BaseException, reason: Reason) -> bool:
    if cause := _wrapped(error):
        return _is_vague(cause, reason)
    found_nothing = isinstance(error, UnsupportedError) or _own_words(error).startswith(_NO_FORMATS)
    return found_nothing or reason in (Reason.UNSUPPORTED, Reason.EXTRACTOR_BROKEN)


def _reason_for(error: BaseException) -> Reason:
    if cause := _wrapped(error):
        return _reason_for(cause)
    if isinstance(error, VideoUnavailable):
        return error.reason
    if isinstance(error, HTTPError):
        other = Reason.SITE_ERROR if error.status >= 500 else Reason.UNSUPPORTED
        return _BY_STATUS.get(error.status, other)
    for kind, reason in _BY_TYPE:
        if isinstance(error, kind):
            return reason
    for pattern, reason in _BY_TEXT:
        if re.match(pattern, _own_words(error), re.DOTALL):
            return reason
    # An extractor marks as expected what it knows to be no fault of its own.
    is_expected = isinstance(error, ExtractorError) and error.expected
    return Reason.UNSUPPORTED if is_expected else Reason.EXTRACTOR_BROKEN


def _wrapped(error: BaseException) -> BaseException | None:
    cause: BaseException | None = None
    if isinstance(error, DownloadError) and error.exc_info:
        cause = error.exc_info[1]
    elif isinstance(error, ExtractorError) and isinstance(error.cause, RequestError):
        cause = error.cause
    return cause


def _own_words(error: BaseException) -> str:
    """The message without the extractor's name and the video's id, which comes from the link."""
    if isinstance(error, ExtractorError):
        return str(error.orig_msg)
    return str(error).removeprefix("ERROR: ") if isinstance(error, DownloadError) else ""
