"""Errors as yt-dlp builds them, with the texts of its extractors and of YouTube's player."""

from io import BytesIO

import pytest
from yt_dlp import YoutubeDL
from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.networking import Response
from yt_dlp.networking.exceptions import HTTPError, IncompleteRead, TransportError
from yt_dlp.utils import DownloadError, ExtractorError, GeoRestrictedError, UnsupportedError

from clipferry.adapters.ytdlp.child.errors import reason_for
from clipferry.domain.failures import Reason

CAPTCHA = "YouTube is requiring a captcha challenge before playback"
COPYRIGHT_BLOCK = "who has blocked it in your country on copyright grounds."


def http_error(status, words="Oops"):
    return HTTPError(Response(BytesIO(), "https://example.com", {}, status=status, reason=words))


def as_reported(error):
    return DownloadError(f"ERROR: {error}", (type(error), error, None))


def failed_request(cause):
    return as_reported(ExtractorError(f"Unable to download webpage: {cause}", cause=cause))


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        (http_error(401), Reason.BLOCKED),
        (http_error(403), Reason.BLOCKED),
        (http_error(404), Reason.NOT_FOUND),
        (http_error(408), Reason.NETWORK),
        (http_error(410), Reason.REMOVED),
        (http_error(418), Reason.UNSUPPORTED),
        (http_error(429), Reason.SITE_BUSY),
        (http_error(500), Reason.SITE_ERROR),
        (http_error(522), Reason.SITE_ERROR),
        (TransportError("timed out"), Reason.NETWORK),
        (IncompleteRead(partial=1, expected=2), Reason.INCOMPLETE),
    ],
)
def test_a_failed_request_is_classed_by_its_type_and_status(cause, reason):
    assert reason_for(failed_request(cause)) is reason


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Private video. Sign in if you've been granted access to this video", Reason.PRIVATE),
        ("Video unavailable. This video is private", Reason.PRIVATE),
        ("Video unavailable. This video has been removed by the uploader", Reason.REMOVED),
        ("Video unavailable. This content isn't available, try again later", Reason.BLOCKED),
        ("Requested tweet is unavailable", Reason.REMOVED),
        ("Sign in to confirm you\u2019re not a bot", Reason.BLOCKED),
        ("Your IP address is blocked from accessing this post", Reason.BLOCKED),
        ("Got HTTP Error 403 caused by Cloudflare anti-bot challenge; try again", Reason.BLOCKED),
        ("This live event is scheduled for tomorrow", Reason.LIVE),
        ("This video is DRM protected", Reason.DRM),
        ("There is no video in this post", Reason.NOT_VIDEO),
        ("No video could be found in this tweet", Reason.NOT_VIDEO),
        ("Media #2 is not a video", Reason.NOT_VIDEO),
        ("No media found", Reason.NOT_VIDEO),
        ("No video formats found!", Reason.NOT_VIDEO),
        ("Video #3 is unavailable", Reason.NOT_FOUND),
        ("Video not available, status code 10204", Reason.REMOVED),
        ("The requested site is known to use DRM protection. It will NOT be", Reason.DRM),
        ("Sign in to confirm your age. This video may be inappropriate", Reason.AGE),
        ("The uploader has not made this video available in your country", Reason.REGION),
        ("Your IP address is unable to access the Reddit API", Reason.BLOCKED),
        ("Instagram sent an empty media response. Check if this post is", Reason.BLOCKED),
        ("Fresh cookies (not necessarily logged in) are needed", Reason.BLOCKED),
        ("This video is only available to Music Premium members", Reason.PRIVATE),
        ("This video is available to this channel's members on level: Fan", Reason.PRIVATE),
        ("This video is not available", Reason.REMOVED),
        ("Video unavailable. This video is not available", Reason.REMOVED),
        (f"This video contains content from SME, {COPYRIGHT_BLOCK}", Reason.REGION),
        (f"Video unavailable. It contains content from SME, {COPYRIGHT_BLOCK}", Reason.REGION),
        (f"Video unavailable. {CAPTCHA}", Reason.BLOCKED),
        (f"Video unavailable. This video is not available. {CAPTCHA}", Reason.BLOCKED),
        ("The page needs to be reloaded.", Reason.EXTRACTOR_BROKEN),
        ("Premieres in 6 hours", Reason.LIVE),
        ("This live event will begin in 2 days.", Reason.LIVE),
        ("This live event has ended.", Reason.LIVE),
        ("Twitter API says: Age-restricted adult content. This content might not be", Reason.AGE),
        ("Twitter API says: This Post is from a suspended account", Reason.REMOVED),
        ("Twitter API says: This Post was deleted by the Post author", Reason.REMOVED),
        (
            "Twitter API says: You\u2019re unable to view this Post because this account owner "
            "limits who can view their Posts",
            Reason.PRIVATE,
        ),
    ],
)
def test_an_extractors_verdict_is_classed_by_its_text(text, reason):
    error = ExtractorError(text, expected=True, ie="site", video_id="1")

    assert reason_for(as_reported(error)) is reason


@pytest.mark.parametrize("method", ["any", "password", "cookies", "session_cookies"])
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Account authentication is required", Reason.BLOCKED),
        ("You are not authorized to view this protected tweet", Reason.PRIVATE),
        ("Sorry, you are not authorized to see this status", Reason.PRIVATE),
        ("NSFW tweet requires authentication", Reason.AGE),
        ("This video is age-restricted and requires authentication", Reason.AGE),
    ],
)
def test_a_demand_for_a_login_is_a_block_unless_it_gives_a_cause(text, reason, method):
    with pytest.raises(ExtractorError) as demand:
        InfoExtractor(YoutubeDL(auto_init=False)).raise_login_required(text, method=method)

    assert reason_for(demand.value) is reason


def test_a_region_lock_is_known_by_its_type():
    assert reason_for(GeoRestrictedError("Video unavailable")) is Reason.REGION


@pytest.mark.parametrize(
    ("text", "status", "reason"),
    [
        ("No video formats found!", 503, Reason.SITE_ERROR),
        ("No video formats found!", 403, Reason.BLOCKED),
        ("No video formats found!", 404, Reason.NOT_VIDEO),
        ("There is no video in this post", 403, Reason.NOT_VIDEO),
    ],
)
def test_a_failed_request_explains_only_a_vague_verdict(text, status, reason):
    error = as_reported(ExtractorError(text, expected=True))

    assert reason_for(error, last_request_error=http_error(status)) is reason


@pytest.mark.parametrize("error", [ExtractorError("Unable to extract title"), TypeError()])
def test_a_surprise_means_a_broken_extractor(error):
    assert reason_for(error) is Reason.EXTRACTOR_BROKEN


@pytest.mark.parametrize("words", ["Private video", "HTTP Error 503", "Sign in to confirm"])
def test_the_words_of_a_link_or_a_site_do_not_sway_the_class(words):
    in_the_id = ExtractorError("Unable to extract title", ie="generic", video_id=words)
    quoted = ExtractorError(f"Site said: {words}", expected=True)

    assert reason_for(as_reported(UnsupportedError(f"https://a.b/{words}"))) is Reason.NOT_VIDEO
    assert reason_for(failed_request(http_error(404, words))) is Reason.NOT_FOUND
    assert reason_for(as_reported(in_the_id)) is Reason.EXTRACTOR_BROKEN
    assert reason_for(as_reported(quoted)) is Reason.UNSUPPORTED
