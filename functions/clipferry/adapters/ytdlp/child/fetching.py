"""Downloads a rendition's streams at the same time. Joining them is left to ffmpeg."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from yt_dlp.networking import Request
from yt_dlp.networking.exceptions import RequestError
from yt_dlp.utils import is_html

from clipferry.adapters.ytdlp.child.client import Client, Info
from clipferry.adapters.ytdlp.child.connections import MAX_CONNECTIONS, Connections
from clipferry.adapters.ytdlp.child.downloaders import is_plain, run_downloader
from clipferry.adapters.ytdlp.child.files import fetch_file
from clipferry.adapters.ytdlp.child.formats import is_sectioned
from clipferry.adapters.ytdlp.child.meter import Meter, Stopped
from clipferry.adapters.ytdlp.child.streams.fetching import fetch_sections
from clipferry.adapters.ytdlp.child.subtitles.fetching import fetch_subtitles
from clipferry.adapters.ytdlp.messages import (
    MAX_COVER_BYTES,
    REFUSALS,
    FetchCommand,
    FetchProgress,
    PieceFacts,
    WantedStream,
)
from clipferry.domain.failures import Reason, VideoUnavailable
from clipferry.domain.media.image_formats import SIGNATURE_BYTES
from clipferry.domain.media.specs import Clip

MAX_COVER_TRIES = 3  # YouTube lists sizes that may not exist.

Outcome = Sequence[PieceFacts] | Exception
"""A stream that was given up for another's failure has no pieces."""


def fetch(
    client: Client, video: Info, command: FetchCommand, report: Callable[[FetchProgress], None]
) -> list[Outcome]:
    """One outcome for each of the command's streams."""
    is_slowed = client.routes.page_choice.is_slowed
    meter = Meter(command, Connections(client, 1 if is_slowed else MAX_CONNECTIONS), report)

    def attempt(wanted: WantedStream) -> Outcome:
        if meter.is_stopped:
            return ()
        try:
            return _fetch_stream(client, _details(video, wanted), wanted, command.clip, meter)
        except Stopped:
            return ()
        except Exception as error:  # noqa: BLE001 - The function is told which stream met it.
            # A stream that runs beside a refused one goes on, to be paired with the substitute.
            is_refusal = isinstance(error, VideoUnavailable) and error.reason in REFUSALS
            meter.is_stopped |= is_slowed or not is_refusal
            return error

    with ThreadPoolExecutor(1 if is_slowed else len(command.streams)) as pool:
        outcomes = list(pool.map(attempt, command.streams))
    if any(map(_is_blocked, outcomes)) and client.routes.stop_direct_media():
        client.write_debug("The media was refused without the proxy, so it goes through it")
        meter.is_stopped = False
        return [
            attempt(wanted) if _is_blocked(outcome) or not outcome else outcome
            for wanted, outcome in zip(command.streams, outcomes, strict=True)
        ]
    return outcomes


def fetch_cover(client: Client, video: Info, path: Path) -> bool:
    """Whether there is one. The sound is worth having without it."""
    for image in reversed((video.get("thumbnails") or [])[-MAX_COVER_TRIES:]):
        headers = image.get("http_headers") or video.get("http_headers")
        try:
            with client.urlopen(Request(image["url"], headers=headers)) as response:
                content = response.read(MAX_COVER_BYTES + 1)
        except (RequestError, VideoUnavailable, ValueError):
            continue
        if 0 < len(content) <= MAX_COVER_BYTES:
            path.write_bytes(content)
            return True
    return False


def _details(video: Info, wanted: WantedStream) -> Info:
    details: Info = next(it for it in video["formats"] if it["format_id"] == wanted.id)
    if video.get("subtitle_language"):  # The video's own keys would say how to fetch its media.
        return details | {"is_subtitles": True}
    stream = video | details
    if stream["is_generic"]:
        # As a browser's player asks. yt-dlp would go on asking for a web page.
        stream["http_headers"] = {**stream["http_headers"], "Accept": "*/*"}
    return stream


def _fetch_stream(
    client: Client, stream: Info, wanted: WantedStream, clip: Clip | None, meter: Meter
) -> Sequence[PieceFacts]:
    if stream.get("is_subtitles"):
        fetch_subtitles(client, stream, wanted.piece_path(0), meter)
        return [PieceFacts()]
    if stream.get("is_photo"):
        return [_fetch_photo(client, stream, wanted.piece_path(0), meter)]
    if is_plain(stream):
        return [fetch_file(client, stream, wanted.piece_path(0), clip, meter)]
    if is_sectioned(stream):
        return fetch_sections(client, stream, wanted, clip, meter)
    run_downloader(client, stream, wanted.piece_path(0), meter)
    return [PieceFacts()]


def _fetch_photo(client: Client, stream: Info, path: Path, meter: Meter) -> PieceFacts:
    facts = fetch_file(client, stream, path, None, meter)
    with path.open("rb") as file:
        if is_html(file.read(SIGNATURE_BYTES)):  # It is an error page, and another copy may do.
            raise VideoUnavailable(Reason.INCOMPLETE)
    return facts


def _is_blocked(outcome: Outcome) -> bool:
    return isinstance(outcome, VideoUnavailable) and outcome.reason is Reason.BLOCKED
