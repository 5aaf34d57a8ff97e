"""Turns yt-dlp's errors into reasons: by type, then by HTTP status, and only then by text."""

import re
import socket
from contextlib import suppress

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader
from yt_dlp import utils
from yt_dlp.networking.exceptions import HTTPError, IncompleteRead, RequestError, TransportError

from clipferry.adapters.full_disk import is_from_full_disk
from clipferry.adapters.ytdlp.child.client import GENERIC, Client
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.links.profiles import PROFILES, traits_of
from clipferry.domain.links.sites import video_site

# The first match wins, so a subclass stands before its base.
_BY_TYPE = (
    (MemoryError, Reason.TOO_COMPLEX),
    (ImportError, Reason.PROGRAM_FAILED),  # An extractor is imported when it is first needed.
    (IncompleteRead, Reason.INCOMPLETE),
    (utils.ContentTooShortError, Reason.INCOMPLETE),
    (TransportError, Reason.NETWORK),
    (RequestError, Reason.UNSUPPORTED),  # Never sent: a file: URL, say.
    (utils.UnsupportedError, Reason.NOT_VIDEO),
    (utils.GeoRestrictedError, Reason.REGION),
    (utils.UserNotLive, Reason.LIVE),
)

_BY_STATUS = {
    401: Reason.BLOCKED,
    403: Reason.BLOCKED,
    404: Reason.NOT_FOUND,
    407: Reason.BLOCKED,  # From a site. A proxy's own 407 never gets this far.
    408: Reason.NETWORK,
    410: Reason.REMOVED,
    429: Reason.SITE_BUSY,
    451: Reason.REGION,
}

# Each is matched from the start of the message, where no link, title or quoted answer stands.
_NO_FORMATS = "No video formats found"
_BY_TEXT = (
    *(refusal for profile in PROFILES.values() for refusal in profile.refusals.items()),
    (r"This video is age.restricted", Reason.AGE),
    (r"This video is not available (from your location|in your (country|region))", Reason.REGION),
    (r"Got HTTP Error 403", Reason.BLOCKED),
    (
        r"This (video|broadcast) (has been (removed|deleted)|is (no longer |not |un)avail)",
        Reason.REMOVED,
    ),
    (r"This (video|format) is DRM protected", Reason.DRM),
    (r"The requested site is known to use DRM", Reason.DRM),
    (rf"No video could be found in this|{_NO_FORMATS}", Reason.NOT_VIDEO),
    (r"m3u8 download detected but ffmpeg could not be found", Reason.UNSUPPORTED),
    # yt-dlp ends every demand for a login with one of these hints.
    (r".*for (how to manually pass|tips on effectively exporting \w+) cookies$", Reason.BLOCKED),
    (r".*to provide account credentials$", Reason.BLOCKED),
)

VAGUE_REASONS = (Reason.UNSUPPORTED, Reason.NOT_FOUND, Reason.EXTRACTOR_BROKEN)
"""What an extractor makes of an answer that it did not expect, such as a login page."""


def reason_on_page(client: Client, error: BaseException) -> Reason:
    """The reason for an error, in the light of the page that the client was reading."""
    page = client.page
    reason = reason_for(error, last_request_error=client.last_request_error)
    if page.has_met_login and reason in (*VAGUE_REASONS, Reason.NOT_VIDEO, Reason.SITE_BUSY):
        return Reason.BLOCKED
    if reason is Reason.EXTRACTOR_BROKEN and not _shows_a_changed_site(client):
        return Reason.UNSUPPORTED
    # A known video site's names do exist, so there the fault is the resolver's or the site's.
    if reason is Reason.NETWORK and not video_site(client.routes.page_host):
        cause = _unwrapped(error)
        if _is_unknown_name(
            cause if isinstance(cause, RequestError) else client.last_request_error
        ):
            return Reason.UNKNOWN_HOST
    if isinstance(error, VideoUnavailable):
        return reason
    return traits_of(page.extractor_key).corrections.get(reason, reason)


def _is_unknown_name(error: BaseException | None) -> bool:
    """A resolver that is down says EAI_AGAIN. Each HTTP library wraps the error in its own."""
    while error:
        if isinstance(error, socket.gaierror):
            return error.errno in (socket.EAI_NONAME, socket.EAI_NODATA)
        error = error.__cause__ or error.__context__
    return False


def _shows_a_changed_site(client: Client) -> bool:
    """Anybody can make the generic extractor fail, or another one before its first request.

    Some small sites' extractors report a made-up id as they report a changed site, and those count.
    """
    page = client.page
    is_maintained = client.get_info_extractor(page.extractor_key).working()
    return page.extractor_key != GENERIC and page.requests > 0 and bool(is_maintained)


def reason_for(error: BaseException, *, last_request_error: RequestError | None = None) -> Reason:
    if is_from_full_disk(error):
        return Reason.CRASHED
    error = _unwrapped(error)
    reason = _reason_for(error)
    # An extractor shrugs off a manifest that did not load, and then finds no video.
    if last_request_error and _is_vague(error, reason):
        underlying = _reason_for(last_request_error)
        if underlying.is_transient or underlying is Reason.BLOCKED:
            return underlying
    return reason


def retry_after_seconds(error: RequestError | None) -> float:
    """How long the answer asks us to wait, in seconds or as a date. It is 0 if it does not say."""
    if isinstance(error, HTTPError) and (header := error.response.get_header("Retry-After")):
        with suppress(InvalidHeader, ValueError, OverflowError):
            return Retry().parse_retry_after(header)
    return 0


def _is_vague(error: BaseException, reason: Reason) -> bool:
    found_nothing = isinstance(error, utils.UnsupportedError) or _own_words(error).startswith(
        _NO_FORMATS
    )
    return found_nothing or reason in (Reason.UNSUPPORTED, Reason.EXTRACTOR_BROKEN)


def _reason_for(error: BaseException) -> Reason:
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
    is_expected = isinstance(error, utils.ExtractorError) and error.expected
    return Reason.UNSUPPORTED if is_expected else Reason.EXTRACTOR_BROKEN


def _unwrapped(error: BaseException) -> BaseException:
    if isinstance(error, utils.DownloadError) and error.exc_info and error.exc_info[1]:
        return _unwrapped(error.exc_info[1])
    if isinstance(error, utils.ExtractorError) and isinstance(error.cause, RequestError):
        return _unwrapped(error.cause)
    return error


def _own_words(error: BaseException) -> str:
    """The message without the extractor's name and the video's id, which comes from the link."""
    if isinstance(error, utils.ExtractorError):
        return str(error.orig_msg)
    return str(error).removeprefix("ERROR: ") if isinstance(error, utils.DownloadError) else ""
